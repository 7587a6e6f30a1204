"""The exports of a text project that rest on its model."""

import csv
import io
import json

from tests.installation import ok
from tests.text_projects import teach, text_project
from tests.texts import sample_texts


def test_predictions_have_each_rows_text_in_the_order_given(site):
    project = text_project(site, 24, auto_train=False)
    project.add_texts([{"name": "again", "text": sample_texts(1)[0][0]}, {"name": "sum", "text": "=1\n+2"}])
    teach(project, 12)

    def exported(**options):
        job = ok(site.admin.post(f"{project.path}/export/predictions", json=options), 202)
        site.work()
        [name] = site.job(job["id"])["result"]["files"]
        return site.admin.get(f"/jobs/{job['id']}/files/{name}").text

    given = [(row["file_name"], row["text"]) for row in project.export(verbatim=True)]
    records = [json.loads(line) for line in exported(format="jsonl").splitlines()]
    assert [(one["file_name"], one["text"]) for one in records] == given and given[-2][0] == "again"
    assert records[-2]["prediction"] == records[0]["prediction"] == given[0][0].partition("/")[0]
    assert list(csv.DictReader(io.StringIO(exported(), newline="")))[-1]["text"] == "'=1\n+2"

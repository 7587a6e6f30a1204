import hashlib
import io
import json

import openpyxl

from fewlabels_server.exports import rows as exported
from tests.installation import ok, refused
from tests.pictures import picture, pool


def test_a_row_for_each_path_with_only_what_people_decided(site, monkeypatch):
    monkeypatch.setattr(exported, "_IMAGES_PER_CHUNK", 3)
    project = site.project()
    files = [*pool(4), ("z/copy, größer.png", pool(1)[0][1])]
    ids = [result["id"] for result in project.upload(files)]
    ok(project.answer((ids[0], "red"), (ids[1], "none"), (ids[2], "skip")))
    rows = project.export()
    assert list(rows[0]) == ["file_name", "label", "source", "confidence", "sha256"]
    assert [(row["file_name"], row["label"], row["source"]) for row in rows] == [
        ("red/0.png", "red", "person"),
        ("z/copy, größer.png", "red", "person"),
        ("green/1.png", "", "person"),
        ("blue/2.png", "", ""),
        ("red/3.png", "", ""),
    ]
    assert all(row["sha256"] == hashlib.sha256(dict(files)[row["file_name"]]).hexdigest() for row in rows)


def test_names_stay_text_in_spreadsheets_and_headers(site):
    project = site.project(classes=['=1+"1"'], name='a"; b/é')
    [result] = project.upload([("@sum.png", picture(1))])
    ok(project.answer((result["id"], '=1+"1"')))
    [escaped], [verbatim] = project.export(), project.export(verbatim=True)
    assert (escaped["file_name"], escaped["label"]) == ("'@sum.png", '\'=1+"1"')
    assert (verbatim["file_name"], verbatim["label"]) == ("@sum.png", '=1+"1"')
    sheet = openpyxl.load_workbook(io.BytesIO(project.download("xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2][:2]] == [("@sum.png", "s"), ('=1+"1"', "s")]
    disposition = site.admin.get(f"{project.path}/export").headers["content-disposition"]
    assert disposition.startswith('attachment; filename="a_b_-labels.csv"; ') and disposition.isascii()


def test_provenance_says_who_answered_and_how(site):
    project = site.project(images=3)
    [leased] = project.lease(1, annotator := site.annotator("second", project))
    ok(project.answer((leased["id"], "red"), client=annotator))
    other = next(image.name for image in project.images() if image.name != leased["name"])
    ok(project.import_labels(f"{other},blue"))
    records = {r["file_name"]: r for r in map(json.loads, project.download("jsonl").splitlines())}
    answered, imported = records[leased["name"]], records[other]
    assert (answered["annotator"], answered["picked_by"], answered["answer"]) == (
        "second",
        "unranked",
        "class",
    )
    assert answered["answered_at"].endswith("+00:00") and answered["imported_from"] is None
    assert (imported["source"], imported["imported_from"]) == ("import", "labels.csv")
    as_text = [{key: str(value or "") for key, value in record.items()} for record in records.values()]
    assert project.export(provenance=True) == as_text


def test_label_studio_gets_its_own_shape(site):
    project = site.project()
    assert json.loads(project.download("label-studio")) == []
    ids = [result["id"] for result in project.upload([("a b/é.png", picture(1)), *pool(2, 5)])]
    ok(project.answer((ids[0], "red"), (ids[1], "skip")))
    labeled, skipped, untouched = json.loads(project.download("label-studio"))
    assert labeled["data"]["image"] == "/data/local-files/?d=a%20b/%C3%A9.png"
    choice = {"from_name": "choice", "to_name": "image", "type": "choices", "value": {"choices": ["red"]}}
    assert labeled["annotations"] == [{"result": [choice], "was_cancelled": False}]
    assert skipped["annotations"][0]["was_cancelled"] and untouched["annotations"] == []


def test_an_empty_pool_is_a_header_and_other_formats_are_refused(site):
    project = site.project()
    assert site.admin.get(f"{project.path}/export").text == "file_name,label,source,confidence,sha256\r\n"
    assert "csv" in refused(site.admin.get(f"{project.path}/export?format=xml"), 422)

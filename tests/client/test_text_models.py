"""Exporting and predicting texts from the command line, against one real `fewlabels up`."""

import csv
import io
import json
import subprocess

import pytest

from tests.pictures import write_folder
from tests.running import COMMAND, wait_until
from tests.texts import TOPICS, sample_texts

RAIN, SOUP = "Rain and wind,\nthen a storm.", "=Simmer(the soup) with garlic and onion"
TABLE = (
    "id;subject;body\r\n"
    'a/../1;Is it wet out there today;"Rain and wind,\r\nthen a storm."\r\n'
    "2;What shall we do now;\r\n"
    f"3;What is there to eat;{SOUP}\r\n"
)


@pytest.fixture
def project(client):
    created = client.call("POST", "/projects", {"name": "topics", "classes": [*TOPICS], "media": "text"})
    sample, class_ids = sample_texts(30), {named["name"]: named["id"] for named in created["classes"]}
    texts = [{"text": text} for text, _ in sample]
    added = client.call("POST", f"/projects/{created['id']}/texts", {"texts": texts})["results"]
    client.label(
        created["id"],
        {one["id"]: class_ids[name] for one, (_, name) in zip(added, sample[:12], strict=False)},
    )
    wait_until(lambda: (now := client.status(created["id"]))["model_version"] and not now["model_stale"])
    return created["id"]


def test_files_and_tables_get_the_same_answers_with_and_without_the_server(
    running, command, project, tmp_path
):
    def predict(*arguments):
        server = "--url", running.url, "--token", running.token
        done = subprocess.run([*COMMAND, "predict", *arguments, *server], capture_output=True, cwd=tmp_path)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    assert "setfit has no such option" in command("train", "--project", project, "-o", "cutout=true", code=1)
    command("export-model", "model", "--project", project)
    windows = RAIN.replace("\n", "\r\n").encode("utf-16")
    write_folder(
        tmp_path / "new", [("cooking/a.txt", windows), ("blank.txt", b" \n"), ("rows.csv", b"text\nx")]
    )
    (tmp_path / "rows.csv").write_text(TABLE, "utf-8-sig", newline="")

    chances = []
    for source in (("--model", "model"), ("--project", project)):
        code, printed, problems = predict("new", *source, "--json")
        [found] = json.loads(printed)["predictions"]
        assert (code, found["name"], found["label"], found["text"]) == (3, "cooking/a.txt", "weather", RAIN)
        assert "blank.txt: the text is empty" in problems and "rows.csv: it is no .txt file" in problems
        chances.append(found["probabilities"])

        code, printed, problems = predict("rows.csv", *source, "--text-column", "body")
        rows = [(row["file_name"], row["label"], row["text"]) for row in csv.DictReader(io.StringIO(printed))]
        assert rows == [("a/../1", "weather", RAIN), ("3", "cooking", f"'{SOUP}")]
        assert (code, problems) == (3, "2: the text is empty\n")
    assert chances[0] == pytest.approx(chances[1], abs=0.005)

    code, _, problems = predict("rows.csv", "--model", "model", "--text-column", "message")
    assert code == 1 and "as --text-column" in problems and "subject" in problems

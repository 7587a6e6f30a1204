"""Texts through the command, the client and the notebook."""

import pandas
import pytest

import fewlabels
from fewlabels.local.up.pools import Pools
from fewlabels_core.errors import InvalidInput
from fewlabels_core.imports.texts.reading import TableOptions
from fewlabels_core.pool.linked.places import typed_folder
from fewlabels_core.tables import Job, Project, Text
from fewlabels_core.watching.intake import Intake
from tests.installation import backend, site, storage
from tests.pictures import pool, write_folder, zipped
from tests.text_tables import ROWS, loaded, saved
from tests.texts import sample_texts

__all__ = ["backend", "site", "storage"]
LETTERS = [(f"{name}/{at}.txt", text.encode()) for at, (text, name) in enumerate(sample_texts(6))]


def up(site, source, **options):
    """What `fewlabels up` does with it. Returns the project."""
    project_id = Pools(source, [], False, False, **options).load(site.backend)
    site.work("import-table", "import-folder")
    return site.rows(Project, id=project_id)[0]


def test_up_makes_one_project_of_a_table_and_remembers_its_column(site, tmp_path, capsys):
    rows = [["where is my card now", "it is on its way"], ["how do I pay you", "with a card of ours"]]
    (file := tmp_path / "chats.csv").write_bytes(saved("csv", rows, ["question", "answer"]))
    with pytest.raises(InvalidInput, match=r"as --text-column: .*'question'"):
        up(site, file)
    assert site.rows(Project) == []

    project = up(site, file, table=TableOptions("question"))
    assert (project.name, project.is_text, project.pool.image_count) == ("chats.csv", True, 2)
    assert "The texts are those in the column 'question'" in capsys.readouterr().out
    assert up(site, file).id == up(site, file, table=TableOptions("1")).id == project.id
    assert len(site.rows(Job, kind="import-table")) == 1

    file.write_bytes(saved("csv", [*rows, ["one more thing", "yes"]], ["question", "answer"]))
    assert up(site, file).pool.image_count == 3
    other = up(site, file, table=TableOptions("answer"))
    assert (other.name, other.pool.image_count) == ("chats.csv: answer", 3) and other.id != project.id
    with pytest.raises(InvalidInput, match="need a folder"):
        up(site, file, watch=True)


def test_up_copies_a_folder_of_texts_and_leaves_one_of_images_as_it_was(site, tmp_path):
    letters = write_folder(tmp_path / "letters", LETTERS)
    project = up(site, letters, in_place=True)
    assert (project.is_text, project.linked_folder, project.pool.image_count) == (True, None, 6)
    assert up(site, letters).id == project.id and len(site.rows(Text)) == 6

    sidecars = [(name.replace(".png", ".txt"), b"0 0.5 0.5") for name, _ in pool(2)]
    photos = write_folder(tmp_path / "photos", [*pool(2), *sidecars, ("README.txt", b"Birds")])
    assert not up(site, photos).is_text
    with pytest.raises(InvalidInput, match="holds images"):
        up(site, photos, media="text")


def test_a_watched_text_that_grows_replaces_its_first_part(site, tmp_path):
    project = site.project(media="text")
    folder = typed_folder(site.settings, write_folder(tmp_path / "inbox", [("a.txt", b"")]))
    intake = Intake(site.backend, project.id, folder)
    for data, fate in ((b"", "refused"), (b"Dear team,\r\n", "taken"), (b"Dear team,\r\nhello", "taken")):
        (tmp_path / "inbox/a.txt").write_bytes(data)
        assert intake.take({"a.txt": folder.facts("a.txt")}, (), None) == {"a.txt": fate}
    assert [row["text"] for row in project.export()] == ["Dear team,\nhello"]
    assert project.get("refused-files")["total"] == 0


def test_the_command_uploads_tables_and_files_and_says_text(command, tmp_path):
    (tmp_path / "t.xlsx").write_bytes(saved("xlsx", ROWS[:3]))
    said = command("upload", "t.xlsx", "--project", "Desk", "--create", "--label-column", "team", code=3)
    assert (
        "T-3: the text is empty" in said and "2 added, 0 duplicate, 0 ignored, 1 rejected, 2 labeled" in said
    )
    assert command("status", "--project", "Desk").startswith("texts ")
    assert "end the name with .xlsx" in command(
        "export", "o.csv", "--project", "Desk", "--format", "table", code=1
    )
    command("export", "o.xlsx", "--project", "Desk", "--format", "table")
    assert [row["label"] for row in loaded("xlsx", (tmp_path / "o.xlsx").read_bytes())] == [
        "cards",
        "loans",
        None,
    ]

    (tmp_path / "letters.zip").write_bytes(zipped(LETTERS))
    assert command("upload", "letters.zip", "--project", "Letters", "--create", "--json")["added"] == 6


def test_the_client_sends_any_number_of_any_texts(client, monkeypatch):
    monkeypatch.setattr("fewlabels.client.texts._BATCH_TEXTS", 2)
    project_id, long = client.create_project("Any", media="text")["id"], "word, " * 30_000
    given = ["same", {"name": 7, "text": long, "fields": {"a": 1}}, "same", float("nan"), "half \ud83d"]
    results = client.add_texts(project_id, given, fields={"b": "2"})
    assert [one["status"] for one in results] == ["added", "added", "duplicate", "rejected", "rejected"]
    rows = [(row["text"], row["a"], row["b"]) for row in client.export(project_id)]
    assert rows == [("same", "", "2"), (long, "1", "2"), ("same", "", "2")]
    assert client.text(results[1]["id"]) == long
    client.delete_project(project_id)


def test_a_dataframe_of_texts_comes_back_row_for_row_and_gives_a_model(running):
    project = fewlabels.connect(running.url, running.token).project("Frame", media="text")
    texts, names = map(list, zip(*sample_texts(30), strict=True))
    table = pandas.DataFrame(
        {"said": [*texts, texts[0], None], "kind": [*names[:-1], None, None, None], "site": 1},
        range(32, 0, -1),
    )
    with pytest.raises(ValueError, match="with `text=`"):
        project.add(table)
    with pytest.warns(UserWarning, match="the text is empty") as warned:
        assert project.add(table, text="said", label="kind") == {"added": 30, "duplicate": 1, "rejected": 1}
    assert warned[0].filename == __file__
    assert project.add(texts[:2]) == {"duplicate": 2} and "29 of 30 texts labeled" in repr(project)

    assert len({one["name"] for one in project.client.tables(project.id)}) == 2

    back = project.dataframe(table)
    assert back[table.columns].equals(table)
    assert back["label"].fillna("").tolist() == [*names[:-1], "", names[0], ""]
    assert project.dataframe()[["text", "site"]].values.tolist()[:30] == [[text, "1"] for text in texts]
    data = project.dataset()
    assert [(text, data.classes[target]) for text, target in data] == list(
        zip(texts, names[:-1], strict=False)
    )

    with pytest.warns(UserWarning, match="1 texts have no prediction"):
        guesses = project.model().predict(table, text="said")
    assert guesses.index.equals(table.index) and (guesses["label"][:30] == names).mean() > 0.8

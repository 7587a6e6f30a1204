"""A table goes in, and comes out again with its labels."""

import datetime
import io
import json
import zipfile

import openpyxl
import pytest

from fewlabels_core.backups.needs import needed_keys
from fewlabels_core.tables import Image, Text, TextTable
from fewlabels_server.exports import rows as exported
from fewlabels_worker.imports import progress, tables
from tests.installation import ok, on, refused
from tests.text_tables import FORMATS, HEADER, ROWS, loaded, saved

LABELS = {"T-1": "red", "T-2": "green", "T-5": "blue", "T-6": "none"}
EXPECTED = ["red", "green", None, "red", "blue", None, None]
TEXTS = {row[0]: row[1] for row in ROWS if row[1]}


def ids(project):
    return {image.name: image.id for image in project.images()}


def labeled(site, format="csv", **options):
    project = site.project(media="text", **options)
    project.load_table(saved(format), f"tickets.{format}")
    ok(project.answer(*[(ids(project)[name], label) for name, label in LABELS.items()]))
    return project


def answers(project):
    return [(row["file_name"], row["label"], row["answer"]) for row in project.export(provenance=True)]


def test_a_table_goes_in_once_and_its_labels_only_when_asked(site):
    project, data = (
        site.project(media="text"),
        saved("csv", header=["id", "body", "label", "channel", "amount"]),
    )
    result = project.load_table(data, field="batch=May")
    assert [result[status] for status in ("added", "duplicate", "rejected", "labeled")] == [5, 1, 1, 0]
    assert result["problems"] == [{"name": "T-3", "reason": "the text is empty"}] and not project.labels()
    first = ids(project)["T-1"]
    assert ok(site.admin.get(f"/images/{first}"))["fields"] == {
        "channel": "mail",
        "amount": "-12.5",
        "batch": "May",
    }

    ok(project.import_fields("id,channel\nT-1,phone"))
    before = project.export()
    assert project.load_table(data, "copy.csv")["added"] == 0
    assert project.export() == before and before[0]["channel"] == "phone"
    assert [table["name"] for table in project.get("tables")["items"]] == ["tickets.csv"]

    other = site.project(media="text", classes=[])
    result = other.load_table(data, label_column="label")
    assert other.labels() == {"T-2": "loans", "T-6": "cards", "T-7": "loans"}
    assert [one["name"] for one in result["problems"] if "conflict" in one["reason"]] == ["row 2", "row 5"]
    ok(site.admin.post(f"/imports/{result['import_id']}/undo"))
    assert not other.labels()


@on("sqlite")
def test_a_table_that_cannot_go_in_leaves_nothing(site):
    project = site.project(media="text")
    response = project.send_table("question,answer\nwhere is my card,it is on its way")
    assert "'question'" in refused(response, 422) and response.json()["option"] == "text_column"
    assert "no column 'kind'" in refused(project.send_table(saved("csv"), label_column="kind"), 422)
    assert "holds images" in refused(site.project().send_table(saved("csv")), 409)
    assert site.rows(TextTable) == []
    assert "No table" in refused(site.admin.get(f"{project.path}/export?format=table"), 409)


def test_a_token_for_uploads_follows_its_table_and_brings_no_labels(site):
    project = site.project(media="text")
    token, file = project.limited("upload"), {"file": ("t.csv", saved("csv"))}
    job = ok(token.post(f"{project.path}/tables", files=file), 202)
    ok(token.get(f"/jobs/{job['id']}"))
    refused(token.post(f"{project.path}/tables", files=file, data={"label_column": "team"}), 403)
    refused(token.get(f"/jobs/{ok(project.send_table(saved('csv'), label_column='team'))['id']}"), 403)


def test_an_import_gives_way_and_goes_on_where_it_was(site, monkeypatch):
    monkeypatch.setattr(progress, "TURN_SECONDS", 0)
    monkeypatch.setattr(tables, "BATCH_TEXTS", 10)
    monkeypatch.setattr(exported, "_TEXTS_PER_CHUNK", 7)
    project, rows = site.project(media="text"), [[f"text {number % 30}"] for number in range(35)]
    job = ok(project.send_table(saved("csv", rows, ["text"])), 202)
    site.runner.run_job(job["id"])
    assert site.job(job["id"])["state"] == "queued" and len(project.lease(20)) == 10
    site.work("import-table")
    result = site.job(job["id"])["result"]
    assert (result["added"], result["duplicate"], len(site.rows(Text))) == (30, 5, 30)
    assert [(row["file_name"], row["text"]) for row in project.export()] == [
        (f"tickets row {number}", text) for number, [text] in enumerate(rows, start=2)
    ]


@on("sqlite")
@pytest.mark.parametrize("format", FORMATS)
def test_the_table_comes_back_unchanged_with_labels_that_import_again(site, format):
    project = labeled(site, format)
    back = loaded(format, project.download("table", verbatim=True))
    assert list(back[0]) == [*HEADER, "label", "fewlabels_source", "confidence", "sha256"]
    assert [{title: row[title] for title in HEADER} for row in back] == loaded(format, saved(format))
    assert [row["label"] or None for row in back] == EXPECTED
    assert [row["fewlabels_source"] == "person" for row in back] == [
        True,
        True,
        False,
        True,
        True,
        True,
        False,
    ]
    assert project.get("export/contents?format=table")["rows"] == 7

    # Also with the marks against formulas, both as a table and as labels.
    again, data = site.project(media="text"), project.download("table")
    again.load_table(data, f"labeled.{format}")
    assert ok(again.import_labels(data))["problems"] == []
    assert answers(again) == answers(project)
    assert {row["file_name"]: row["text"] for row in again.export(verbatim=True)} == TEXTS

    ok(site.admin.post(f"{project.path}/images/remove", json={"image_ids": [ids(project)["T-1"]]}))
    left = loaded(format, project.download("table"))
    assert [(row["id"], row["label"] or None) for row in left] == [
        (row[0], label) for row, label in zip(ROWS, EXPECTED, strict=True) if label != "red"
    ]


@on("sqlite")
def test_no_spreadsheet_runs_a_text_and_numbers_stay_numbers(site):
    project = labeled(site)
    for format, column in (("table", "body"), ("csv", "text")):
        texts = [row[column] for row in loaded("csv", project.download(format))]
        assert "'" + TEXTS["T-5"] in texts and 'She said "no";\nand then:\n- left\n\'=1+1' in texts
    assert loaded("csv", project.download("table"))[0]["amount"] == "-12.5"
    for data in (project.download("xlsx"), labeled(site, "xlsx").download("table")):
        cells = [cell for row in openpyxl.load_workbook(io.BytesIO(data)).active for cell in row]
        assert [cell.data_type for cell in cells if cell.value == TEXTS["T-5"]] == ["s"]

    project.add_texts([{"name": "essay", "text": "word " * 7000}])
    assert "cut 'essay' short" in refused(site.admin.get(f"{project.path}/export?format=xlsx"), 409)


@on("sqlite")
def test_odd_tables_come_back_whole(site):
    def round_trip(data, name, **options):
        project = site.project(media="text")
        project.load_table(data, name, **options)
        return project.download("table")

    lines = round_trip(
        "Tickets\n\nid;text\n1;Grüße;;note\n;\n2\n".encode("cp1252"), "t.csv", encoding="cp1252"
    )
    *lines, _ = lines.decode().split("\r\n")
    assert lines[:3] == ["\ufeffTickets", "", "id;text;;;label;source;confidence;sha256"]
    assert lines[3].startswith("1;Grüße;;note;;;;") and [line.rstrip(";") for line in lines[4:]] == ["", "2"]
    assert round_trip("a, b\nc\n", "t.txt", header=False).startswith(
        b'text,label,source,confidence,sha256\r\n"a, b",'
    )

    first, broken, half = round_trip(
        '{"text": "a", "n": 1.10}\n{"te\n{"text": "\\ud83d"}', "t.jsonl"
    ).splitlines()
    assert first.startswith(b'{"text": "a", "n": 1.10, "label": null') and broken == b'{"te'
    assert json.loads(half) == {
        "text": "\ud83d",
        "label": None,
        "source": None,
        "confidence": None,
        "sha256": None,
    }

    numbers = '{"text": "a", "n": [12345678901234567890.123456789, 1.10], "m": {"big": 1E+400}'
    assert numbers in round_trip(f"[{numbers}}}]", "t.json").decode()

    book, when = openpyxl.Workbook(), datetime.datetime(2026, 5, 31, 6, 30)
    for row in (["text", "when", "open", "code"], ["hello", when, True, 7]):
        book.active.append(row)
    book.active["D2"].number_format = "000"
    book.save(file := io.BytesIO())
    sheet = openpyxl.load_workbook(io.BytesIO(round_trip(file.getvalue(), "t.xlsx"))).active
    assert [cell.value for cell in sheet[2][:4]] == ["hello", when, True, 7] and sheet[
        "D2"
    ].number_format == "000"


def test_one_of_several_tables_is_chosen_pinned_and_kept(site):
    project = labeled(site)
    project.load_table("text\nanother one", "more.csv")
    assert "'tickets.csv', 'more.csv'" in refused(site.admin.get(f"{project.path}/export?format=table"), 422)
    body = {"name": "v1", "format": "table", "table": "tickets.csv"}
    ok(site.admin.post(f"{project.path}/pinned-exports", json=body), 201)
    project.load_table(saved("csv", [*ROWS, ["T-8", "a new one", "", "", 1]]))
    assert len(loaded("csv", project.download("table", table="tickets.csv"))) == 8
    assert [row["file_name"] for row in project.export()] == [*TEXTS, "more row 2", "T-8"]
    pinned = site.admin.get(f"{project.path}/pinned-exports/v1")
    assert (
        len(loaded("csv", pinned.content)) == 7 and "v1-labeled.csv" in pinned.headers["content-disposition"]
    )

    [table] = site.rows(TextTable, name="more.csv")
    with site.backend.read() as session:
        assert table.blob_key in needed_keys(session.connection())
    site.backend.blobs.put_many({table.blob_key: b"text\nspoilt"})
    assert "Upload it again" in refused(
        site.admin.get(f"{project.path}/export?format=table&table=more.csv"), 404
    )
    project.load_table("text\nanother one", "more.csv")
    assert b"another one" in project.download("table", table=table.id)


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
def test_the_usual_tables_have_each_rows_text_and_fields_and_import_again(site, format):
    project = labeled(site)
    rows = loaded(format, project.download(format, verbatim=True))
    assert [(row["file_name"], row["text"], row["team"] or "") for row in rows] == [
        tuple(row[:3]) for row in ROWS if row[1]
    ]
    again = site.project(media="text")
    again.load_table(saved("csv"))
    assert ok(again.import_labels(project.download(format)))["problems"] == []
    assert answers(again) == answers(project)


@on("sqlite")
@pytest.mark.parametrize("format", ["csv", "table", "label-studio"])
def test_several_labels_import_again_beside_fields_of_ones_and_zeros(site, format):
    project, again = (site.project(media="text", task="multi-label") for _ in range(2))
    for each in (project, again):
        each.load_table("id,text,urgent,answer\n1,first,1,skip\n2,second,0,none\n3,third,1,class")
    said = {"1": [project.classes["red"], project.classes["blue"]], "2": []}
    labels = [{"image_id": ids(project)[name], "class_ids": classes} for name, classes in said.items()]
    ok(site.admin.post(f"{project.path}/labels", json={"labels": labels}))
    data = project.download(format, layout="joined" if format == "label-studio" else "one-hot")
    result = ok(again.import_labels(data, **({"complete": True} if format == "label-studio" else {})))
    assert result["problems"] == [] and answers(again) == answers(project)
    assert again.labels() == {"1": "red|blue"}


@on("sqlite")
def test_a_machine_label_in_a_returned_table_is_not_taken_for_a_persons(site):
    project = site.project(media="text")
    project.load_table("text,label,source\nhello there,old,mail")
    [image] = site.rows(Image)
    ours = "fewlabels_label,fewlabels_source,confidence,sha256"
    data = f"text,label,source,{ours}\nhello there,old,mail,red,model,0.9,{image.sha256}"
    for options in ({}, {"label_column": "fewlabels_label"}, {"file_column": "text"}):
        [problem] = ok(project.import_labels(data, **options))["problems"]
        assert "machine label" in problem["reason"]
    assert ok(project.import_labels(data, label_column="label", create_classes=True))["imported"] == 1
    assert list(project.labels().values()) == ["old"]


@on("sqlite")
def test_labels_and_fields_find_a_text_by_name_by_hash_or_by_itself(site):
    project = site.project(media="text")
    given = {
        "1": "two\nlines",
        "2": "#1 fan",
        "3": "yes",
        "4": "yes ",
        "5": "=A1",
        "6": "1",
        "a/7.txt": "seven",
    }
    project.add_texts([{"name": name, "text": text} for name, text in given.items()])
    seventh = next(image.sha256 for image in project.images() if image.name == "a/7.txt")

    def imported(data, **options):
        result = ok(project.import_labels(data, **options))
        found = project.labels()
        ok(site.admin.post(f"/imports/{result['id']}/undo"))
        return found, [
            (problem["name"], problem["reason"].partition(":")[0]) for problem in result["problems"]
        ]

    # These ids are another table's.
    by_text = (
        'id,text,label\n2,"two\r\nlines",red\n1,#1 fan,green\n3,yes ,blue\n4,\'=A1,red\n5,2,red\n6,1,blue'
    )
    assert imported(by_text) == (
        {"1": "red", "2": "green", "4": "blue", "5": "red", "6": "blue"},
        [("2", "unknown text")],
    )
    assert imported("id,label\n1,red\n3,blue\n9,red") == ({"1": "red", "3": "blue"}, [("9", "unknown text")])
    assert imported("7.txt,red\n2,blue") == ({"a/7.txt": "red", "2": "blue"}, [])
    assert imported("#1 fan,red\nseven,blue") == ({"a/7.txt": "blue", "2": "red"}, [])
    assert imported(f"sha256,label\n{seventh},green") == ({"a/7.txt": "green"}, [])
    assert imported('{"said": "yes ", "label": "red"}\n{"said": "yes", "label": "blue"}')[0] == {
        "3": "blue",
        "4": "red",
    }
    choice = {"result": [{"from_name": "c", "value": {"choices": ["red"]}}]}
    assert imported(json.dumps([{"data": {"review": "seven"}, "annotations": [choice]}]))[0] == {
        "a/7.txt": "red"
    }

    assert ok(project.import_fields("comment,team\n#1 fan,a\nseven,b"))["images"] == 2
    assert {row["file_name"]: row["team"] for row in project.export() if row["team"]} == {
        "2": "a",
        "a/7.txt": "b",
    }


@on("sqlite")
def test_label_studio_and_folders_get_texts_and_images_formats_are_refused(site):
    project = labeled(site)
    project.add_texts([{"name": "../.hidden", "text": "odd name"}])
    ok(project.answer((ids(project)["../.hidden"], "red")))
    task = json.loads(project.download("label-studio"))[0]
    assert task["data"]["text"] == TEXTS["T-1"] and "image" not in task["data"]
    assert task["annotations"][0]["result"][0]["to_name"] == "text"
    with zipfile.ZipFile(io.BytesIO(project.download("folders"))) as folders:
        files = {name: folders.read(name).decode() for name in folders.namelist() if name != "labels.csv"}
    expected = {f"{label}/{name}.txt": TEXTS[name] for name, label in LABELS.items() if label != "none"}
    assert files == expected | {"red/_.hidden.txt": "odd name"}
    assert "export a dataset" in refused(site.admin.get(f"{project.path}/export?format=imagefolder"), 409)
    for format in ("dataset", "table"):
        assert "text" in refused(site.admin.get(f"{site.project().path}/export?format={format}"), 409)


@on("sqlite")
@pytest.mark.slow
def test_exports_load_in_datasets(site, tmp_path):
    import datasets

    def load(*path, **options):
        return datasets.load_dataset(*map(str, path), cache_dir=str(tmp_path / "cache"), **options)

    project = labeled(site)
    for format, builder in (("csv", "csv"), ("jsonl", "json"), ("parquet", "parquet")):
        (file := tmp_path / f"labels.{format}").write_bytes(project.download(format, verbatim=True))
        rows = load(builder, data_files=str(file))["train"]
        assert list(rows["text"]) == list(TEXTS.values()) and rows["label"][0] == "red"

    more = project.add_texts([f"=text {number}" for number in range(20)])
    ok(project.answer(*[(one["id"], "red") for one in more]))
    with zipfile.ZipFile(
        io.BytesIO(project.download("dataset", split="60,20,20", near_copies=False))
    ) as packed:
        packed.extractall(tmp_path / "parts")
    parts = load(tmp_path / "parts")
    found = {row["text"]: (row["label"], row["label_index"]) for part in parts.values() for row in part}
    assert (
        parts.keys() == {"train", "validation", "test"} and sum(map(len, parts.values())) == len(found) == 23
    )
    assert found[TEXTS["T-5"]] == ("blue", 2) and found["=text 7"] == ("red", 0)

    # And a data set's own Parquet file goes in with the names of its classes.
    features = datasets.Features(
        {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["no", "yes"])}
    )
    own = datasets.Dataset.from_dict({"text": ["a", "b", "c"], "label": [1, 0, -1]}, features)
    own.to_parquet(file := tmp_path / "own.parquet")
    other = site.project(media="text", classes=[])
    other.load_table(file.read_bytes(), "own.parquet", label_column="label")
    assert other.labels() == {"own row 1": "yes", "own row 2": "no"}
    (file := tmp_path / "back.parquet").write_bytes(other.download("table"))
    back = load("parquet", data_files=str(file))["train"]
    assert (list(back["label"]), list(back["fewlabels_label"])) == ([1, 0, -1], ["yes", "no", None])

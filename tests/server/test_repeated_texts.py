"""Rows keep their names, labels and fields when texts, tables or the names of files repeat."""

from fewlabels_worker.imports import progress, tables
from tests.installation import ok, on, refused
from tests.text_tables import loaded

PRIZE, LUNCH = "win a big prize now", "see you at lunch today"
SHARED = "id,text,team\n1,thanks a lot,a\n2,thanks a lot,b\n3,another text,c"


def exported(project, column):
    return [(row["file_name"], row[column]) for row in project.export()]


def teams(project):
    return [row.get("team") for row in project.export()]


def undo_last(project):
    last = next(one for one in project.get("field-imports")["items"] if not one["undone_at"])
    ok(project.admin.post(f"/field-imports/{last['id']}/undo"))


@on("sqlite")
def test_a_remark_or_a_label_that_reads_like_a_text_does_not_choose_the_row(site):
    project = site.project(media="text")
    project.load_table(f"id,text\n1,{PRIZE}\n2,{LUNCH}\n3,ok\n4,red\n5,blue")
    for data in (
        "id,label,comment\n1,red,ok\n2,blue,\n",
        "id,label\n1,red\n2,blue",
        "id,kind\n1,red\n2,blue",
        "1,red\n2,blue",
        f"id,body,label\n2,{PRIZE},red\n1,{LUNCH},blue",
    ):
        result = ok(project.import_labels(data))
        assert project.labels() == {"1": "red", "2": "blue"}, data
        ok(site.admin.post(f"/imports/{result['id']}/undo"))
    ok(project.import_fields("id,comment\n1,ok\n2,check again"))
    assert exported(project, "comment")[:3] == [("1", "ok"), ("2", "check again"), ("3", "")]

    for data in ("id,label,comment\n1,red,ok", f"id,body,label\n2,{PRIZE},red\n1,new,blue\n3,newer,red"):
        refused(response := project.import_labels(data), 422)
        assert response.json()["option"] == "file_column"


def test_a_table_without_ids_that_grows_adds_only_its_new_rows(site):
    project = site.project(media="text")
    project.load_table("text,team\none,a\ntwo,b\none,c")
    first = [("tickets row 2", "one"), ("tickets row 3", "two"), ("tickets row 4", "one")]
    grown = "text,team\nnew,d\none,a\ntwo,e\none,c\none,f"
    for data, name in ((grown, "tickets.csv"), (grown, "tickets.csv"), (grown + "\n", "tickets (1).csv")):
        project.load_table(data, name)
        assert exported(project, "text") == [
            *first,
            ("tickets row 2 (2)", "new"),
            ("tickets row 6 (2)", "one"),
        ]
        assert teams(project) == list("aecdf")

    project.load_table("text,team\none,g\nother,h", "june.csv")
    assert exported(project, "team")[5:] == [("june row 2", "g"), ("june row 3", "h")]


def test_a_table_that_comes_again_while_it_loads_doubles_no_row(site, monkeypatch):
    monkeypatch.setattr(progress, "TURN_SECONDS", 0)
    monkeypatch.setattr(tables, "BATCH_TEXTS", 5)
    project, texts = site.project(media="text"), [f"text {number}" for number in range(21)]
    for rows in (texts[1:], texts):
        ok(project.send_table("\n".join(["text", *rows])), 202)
    site.work("import-table")
    assert sorted(row["text"] for row in project.export()) == sorted(texts)


@on("sqlite")
def test_two_files_of_one_name_share_no_row_name_and_neither_hides_the_other(site):
    project = site.project(media="text")
    for data in ("text\none\ntwo", "text\nthree"):
        ok(project.send_table(data, "export.csv"), 202)
    site.work("import-table")
    assert len(dict(exported(project, "text"))) == 3
    for query in ("", "&table=export.csv"):
        response = site.admin.get(f"{project.path}/export?format=table{query}")
        assert "Several tables are named 'export.csv'" in refused(response, 422)
    older = response.json()["choices"][1]["value"]
    assert [row["text"] for row in loaded("csv", project.download("table", table=older))] == ["one", "two"]

    project.load_table("text\nthree\ntwo\none", "export.csv")
    assert len(loaded("csv", project.download("table"))) == len(project.export()) == 3


def test_fields_go_to_the_row_that_they_name_and_can_be_undone(site):
    project = site.project(media="text")
    project.load_table(SHARED)
    for data, expected in (
        ("id,team\n2,z", "azc"),
        ("id,team\n1,y", "ybc"),
        ("id,team\n1,y\n2,z", "yzc"),
        ("id,text,team\n2,thanks a lot,z\n1,thanks a lot,y", "yzc"),
        ("text,team\nthanks a lot,x", "xxc"),
        (project.download("csv").decode(), "abc"),
    ):
        assert ok(project.import_fields(data))["problems"] == []
        assert teams(project) == list(expected), data
        undo_last(project)
        assert teams(project) == list("abc")

    project.load_table(SHARED.replace(",b", ",w"))
    assert teams(project) == list("awc")
    undo_last(project)
    assert teams(project) == list("abc")


def test_a_deleted_field_is_gone_from_every_row_until_that_is_undone(site):
    project = site.project(media="text")
    project.load_table(SHARED)
    deletion = ok(site.admin.post(f"{project.path}/fields/delete", json={"name": "team"}))
    assert teams(project) == [None] * 3
    ok(project.import_fields("id,team\n3,q"))
    assert teams(project) == ["", "", "q"]
    ok(site.admin.post(f"/field-imports/{deletion['id']}/undo"))
    assert teams(project) == list("abq")

"""The first rows of a table, by which its columns are chosen."""

from tests.installation import ok
from tests.text_projects import text_project


def preview(project, table, **options):
    files = {"file": ("tickets.csv", table.encode())}
    return project.admin.post(f"{project.path}/tables/preview", files=files, data=options)


def test_it_shows_what_an_upload_would_take_and_stores_nothing(site):
    project = text_project(site)
    rows = "".join(f'{at},"Line one\nof text {at}",\n' for at in range(9))
    found = ok(preview(project, f"id,text,\n{rows}9,Another text,late\n"))
    assert (found["text_column"], found["name_column"]) == ("text", "id")
    assert [(column["value"], column["title"], column["cells"][-1]) for column in found["columns"]] == [
        ("id", "id", "3"),
        ("text", "text", "Line one of text 3"),
        ("3", "Column 3", ""),
    ]
    assert ok(project.admin.get(f"{project.path}/tables"))["items"] == []
    assert project.images() == []


def test_an_open_choice_of_column_is_left_open_and_a_wrong_one_is_refused(site):
    project = text_project(site)
    table = "question,answer\nWhere is my new card now?,It is on its way to you.\n"
    found = ok(preview(project, table))
    assert found["text_column"] is None and len(found["columns"]) == 2
    assert ok(preview(project, table, text_column="2"))["text_column"] == "answer"
    assert ok(preview(project, table, text_column="body"), 422)["option"] == "text_column"

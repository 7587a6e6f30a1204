import hashlib

from fewlabels_server.exports import service
from tests.installation import ok, refused
from tests.pictures import picture, pool


def test_a_row_for_each_path_with_only_what_people_decided(site, monkeypatch):
    monkeypatch.setattr(service, "_IMAGES_PER_CHUNK", 3)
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
    disposition = site.admin.get(f"{project.path}/export").headers["content-disposition"]
    assert disposition.startswith('attachment; filename="a_b_-labels.csv"; ') and disposition.isascii()


def test_an_empty_pool_is_a_header_and_other_formats_are_refused(site):
    project = site.project()
    assert site.admin.get(f"{project.path}/export").text == "file_name,label,source,confidence,sha256\r\n"
    assert "csv" in refused(site.admin.get(f"{project.path}/export?format=xml"), 422)

"""Texts come in over REST, and as files."""

import json

import pytest

from fewlabels_core.tables import Image, Text, TextName
from fewlabels_server.access.request_limits import _ValueCounter
from tests.installation import ok, on, refused
from tests.pictures import pool, zipped

ARABIC = "\u202bلم تصل بطاقتي بعد\u202c"


def contents(project):
    rows = project.installation.rows(Text, project_id=project.id)
    return [row.content for row in sorted(rows, key=lambda row: row.number)]


def statuses(results):
    return [result["status"] for result in results]


def fields_of(project, image_id):
    return ok(project.admin.get(f"/images/{image_id}"))["fields"]


def test_a_bad_text_is_refused_by_name_and_the_rest_goes_in(site):
    site.settings.max_text_length = 50
    project = site.project(media="text")
    good = ["  kept as it is\r\n", ARABIC, "=1+1", "x" * 50]
    bad = {
        "empty": ("", "is empty"),
        "null": (None, "is empty"),
        "blank": (" \t\n\u00a0\u200b\ufeff", "is empty"),
        "long": ("x" * 51, "51 characters are over the limit of 50"),
        "nul": ("a\0b", "NUL"),
        "half": ("a\ud83d", "lone surrogate"),
    }
    results = project.add_texts([*({"name": n, "text": text} for n, (text, _) in bad.items()), *good])
    assert statuses(results) == ["rejected"] * 6 + ["added"] * 4
    listed = {file["name"]: file["reason"] for file in project.get("refused-files")["items"]}
    assert listed.keys() == bad.keys() and all(cause in listed[name] for name, (_, cause) in bad.items())
    assert contents(project) == good


def test_names_may_be_missing_repeated_or_no_paths(site):
    project = site.project(media="text")
    named = [
        (".net", "a"),
        ("https://example.org/t/1", "b"),
        (7, "c"),
        (7, "d"),
        ("x\0\ud83d", "e"),
        ("f", "a"),
    ]
    texts = [
        *({"name": name, "text": text} for name, text in named),
        "g",
        "g",
        {"name": "n" * 2000, "text": "h"},
    ]
    results = project.add_texts(texts)
    assert statuses(results) == ["added"] * 5 + ["duplicate", "added", "duplicate", "rejected"]
    names = [
        ".net",
        "https://example.org/t/1",
        "7",
        "7",
        "x?",
        "f",
        "text-cd0aa9856147",
        "text-cd0aa9856147-2",
    ]
    assert [result["name"] for result in results[:-1]] == names
    assert results[5]["id"] == results[0]["id"] and len(project.images()) == 6

    assert set(statuses(project.add_texts(texts)[:-1])) == {"duplicate"}
    stored = sorted(site.rows(TextName), key=lambda row: (row.arrival, row.position))
    assert [row.path for row in stored] == names


def test_a_text_has_the_fields_of_its_first_name_and_a_change_can_be_undone(site):
    project = site.project(media="text")
    first, _, bad = project.add_texts(
        [
            {"name": "1", "text": "hello", "fields": {"team": "a", "open": True, "age": 3, "none": None}},
            {"name": "2", "text": "hello", "fields": {"team": "b"}},
            {"name": "3", "text": "other", "fields": {"label": "red"}},
        ],
        domain="mail",
    )
    assert bad["status"] == "rejected" and "cannot be named 'label'" in bad["reason"]
    before = {"team": "a", "open": "true", "age": "3", "domain": "mail"}
    assert fields_of(project, first["id"]) == before

    project.add_texts([{"name": n, "text": "hello", "fields": {"team": t}} for n, t in ("2d", "1c")])
    assert fields_of(project, first["id"])["team"] == "c"
    [change] = project.get("field-imports")["items"]
    ok(site.admin.post(f"/field-imports/{change['id']}/undo"))
    assert fields_of(project, first["id"]) == before


@on("sqlite")
def test_thousands_of_texts_may_be_full_of_commas(site):
    project = site.project(media="text")
    texts = [f'{number}: \\"' + "a, [b], {c}, " * 170 for number in range(2000)]
    assert sum(map(len, texts)) > 4 * 2**20
    assert set(statuses(project.add_texts(texts))) == {"added"}
    assert contents(project) == texts
    many = {"texts": [{"text": "a"}] * 60_000}
    assert "100,000 values" in refused(site.admin.post(f"{project.path}/texts", json=many), 413)


@on("sqlite")
@pytest.mark.parametrize("step", [1, 2, 3, 1000])
def test_values_are_counted_wherever_a_body_is_cut(storage, step):
    body, counter = json.dumps(['\\",[', "\\", {"a,": '"', "b": "\\\\,"}, [1, 2]]).encode(), _ValueCounter()
    assert [counter.after(body[at : at + step]) for at in range(0, len(body), step)][-1] == 8


def test_a_file_gives_the_same_text_however_it_was_saved(site):
    project, text = site.project(media="text"), "Grüße\naus Köln\n"
    saved = [
        text.encode(),
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        text.replace("\n", "\r").encode(),
    ]
    results = project.upload([(f"{at}.TXT", data) for at, data in enumerate(saved)])
    assert statuses(results) == ["added", "duplicate", "duplicate", "duplicate"]
    assert contents(project) == [text] and not list(site.settings.data_dir.glob("**/images/*"))

    [(_, picture)] = pool(1)
    bad = {
        "latin.txt": (text.encode("cp1252"), "save it as UTF-8"),
        "wide.txt": (text.encode("utf-16-le"), "byte order mark"),
        "empty.txt": (b"\xef\xbb\xbf\r\n", "is empty"),
        "a.png": (picture, "it is an image, and this project holds texts"),
        "b.txt": (picture, "it is an image, and this project holds texts"),
        "tickets.csv": (b"text\nhello", "upload it as a table"),
        "huge.txt": (b"a" * 2_000_000, "FEWLABELS_MAX_TEXT_LENGTH"),
    }
    for result in project.upload([(name, data) for name, (data, _) in bad.items()]):
        assert result["status"] == "rejected" and bad[result["name"]][1] in result["reason"]


def test_an_archive_of_texts_is_labeled_by_its_folders(site):
    project = site.project(media="text", classes=[])
    files = [("spam/1.txt", b"win money"), ("ham/20412", b"see you at noon"), (".DS_Store", b"x")]
    form = {"files": {"file": ("a.zip", zipped(files))}, "data": {"labels_from_folders": True}}
    job = ok(site.admin.post(f"{project.path}/archives", **form), 202)
    site.work("import-archive")
    result = site.job(job["id"])["result"]
    assert (result["added"], result["labeled"], result["ignored"]) == (2, 2, 1)
    assert project.labels() == {"spam/1.txt": "spam", "ham/20412": "ham"}


@on("sqlite")
def test_an_image_project_refuses_texts(site):
    project = site.project()
    sent = site.admin.post(f"{project.path}/texts", json={"texts": [{"text": "hello"}]})
    assert "holds images" in refused(sent, 409)
    [result] = project.upload([("a.txt", b"hello")])
    assert "texts need a project of their own" in result["reason"] and site.rows(Image) == []


@on("sqlite")
def test_the_original_is_a_download_that_no_browser_runs(site):
    text = f"<script>alert(1)</script>{ARABIC}"
    [result] = site.project(media="text").add_texts([{"name": 'a/"x".html', "text": text}])
    response = site.admin.get(f"/images/{result['id']}/original")
    assert response.content == text.encode()
    assert response.headers["content-type"] == "text/plain; charset=utf-8"
    assert response.headers["content-disposition"].startswith('attachment; filename="_x_.html.txt"')
    assert response.headers["x-content-type-options"] == "nosniff"

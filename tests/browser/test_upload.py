"""Filling the pool from the page."""

import shutil

from playwright.sync_api import expect

from tests.browser.digits import NAMES, digits, write_digits
from tests.browser.pages import card, drop
from tests.browser.projects import Project


def open_images(page, project):
    page.goto(f"{project.url}/images")
    expect(card(page, "Add images")).to_be_visible()


def test_a_dropped_folder_goes_in_batches_and_bad_files_are_named(page, server, tmp_path):
    project, pool, folder = Project(server, NAMES), digits(230), tmp_path / "scans"
    write_digits(folder / "día 1", pool[:120])
    write_digits(folder / "día 2", pool[119:])
    (folder / "notes.txt").write_text("not a picture")
    (folder / "cut.png").write_bytes(pool[0].png[:200])
    (folder / ".DS_Store").write_bytes(b"\0")
    batches = []
    page.on("request", lambda request: request.method == "POST" and batches.append(request.url))

    open_images(page, project)
    drop(page, folder)
    outcome = card(page, "Upload finished")
    for text in ("230 added", "1 already in the pool", "1 ignored", "2 refused"):
        expect(outcome).to_contain_text(text)
    refused = outcome.get_by_role("list", name="Files to look at").get_by_role("listitem")
    expect(refused.filter(has_text="scans/notes.txt")).to_contain_text("not a readable")
    expect(refused.filter(has_text="scans/cut.png")).to_contain_text("damaged")

    assert len(batches) == 2
    rows = project.export()
    assert {row["file_name"] for row in rows} == {
        path.relative_to(tmp_path).as_posix() for path in folder.glob("*/*.png")
    }
    assert {row["label"] for row in rows} == {""}


def test_a_dropped_archive_is_labeled_by_its_folders_on_request(page, server, tmp_path, expected_errors):
    expected_errors.append("status of 422")
    project, pool = Project(server, []), digits(6, ["zero", "one"])
    for digit in pool:
        write_digits(tmp_path / "sorted" / digit.label, [digit])
    (tmp_path / "sorted" / "one" / "empty.png").touch()
    (tmp_path / "broken.zip").write_text("not an archive")

    open_images(page, project)
    page.get_by_label("Folder names are labels").check()
    drop(page, shutil.make_archive(tmp_path / "sorted", "zip", tmp_path / "sorted"), tmp_path / "broken.zip")
    for text in ("6 added", "6 labeled by folder", "one/empty.png", "broken.zip"):
        expect(card(page, "Upload finished")).to_contain_text(text)
    assert {row["file_name"]: row["label"] for row in project.export()} == {
        f"{digit.label}/{digit.file_name}": digit.label for digit in pool
    }


def test_files_can_be_dropped_on_any_page_of_the_project(page, server, tmp_path):
    project = Project(server, NAMES, digits(1))
    page.goto(project.url)
    expect(page.get_by_role("link", name="Start labeling")).to_be_visible()
    drop(page, *write_digits(tmp_path, digits(3)).iterdir())
    expect(card(page, "Upload finished")).to_contain_text("2 added")
    assert project.get("/status")["images"] == 3


def test_an_upload_outlasts_a_failed_request(page, server, tmp_path, expected_errors):
    expected_errors.append("ERR_FAILED")
    project = Project(server, NAMES)
    open_images(page, project)
    page.route("**/api/v1/projects/*/images", lambda route: route.abort(), times=1)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(list(write_digits(tmp_path, digits(3)).iterdir()))
    expect(card(page, "Upload finished")).to_contain_text("3 added")


def test_an_interrupted_upload_sends_only_what_is_missing(page, server, tmp_path):
    pool, sent = digits(5), []
    project = Project(server, NAMES, pool[:3])
    page.on(
        "response",
        lambda answer: answer.url.endswith("/images") and answer.status == 201 and sent.append(answer),
    )
    open_images(page, project)
    drop(page, write_digits(tmp_path / "scans", pool))
    expect(card(page, "Upload finished")).to_contain_text("3 already in the pool")
    assert [result["status"] for answer in sent for result in answer.json()["results"]] == ["added"] * 2


def test_folder_names_are_offered_as_classes_and_label_nothing(page, server, tmp_path):
    project = Project(server, [])
    for digit in digits(4, ["zero", "one"]):
        write_digits(tmp_path / "sorted" / digit.label, [digit])
    open_images(page, project)
    drop(page, tmp_path / "sorted")
    page.get_by_role("link", name="Start labeling").click()
    page.get_by_role("button", name="Use 2 folder names").click()
    expect(page.get_by_role("group", name="Classes").get_by_role("button")).to_contain_text(["one", "zero"])
    assert project.get("/status")["labeled"] == 0

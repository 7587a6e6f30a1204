"""Importing and exporting labels from the pages."""

import zipfile

from playwright.sync_api import expect

from tests.browser.digits import digits
from tests.browser.pages import card, drop
from tests.browser.projects import Project


def test_a_dropped_table_is_previewed_imported_and_undone(page, server, tmp_path, expected_errors):
    expected_errors.append("status of 422")
    pool = digits(6, ["zero", "one"])
    project = Project(server, ["zero"], pool)
    rows = [f"{digit.file_name};{digit.label};x" for digit in pool]
    (tmp_path / "survey.csv").write_text("\n".join(["photo;class;class", *rows, "lost.png;zero;x"]), "utf-16")
    page.goto(project.url)
    expect(card(page, "Next step")).to_be_visible()
    drop(page, tmp_path / "survey.csv")

    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("alert")).to_contain_text("Several columns")
    dialog.get_by_text("Say how to read the file").click()
    dialog.get_by_label("Label column").fill("2")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("list", name="Rows left out")).to_contain_text("unknown class 'one'")
    dialog.get_by_label("Add classes").check()
    expect(dialog.get_by_role("list", name="Rows left out").get_by_role("listitem")).to_contain_text(
        ["Row 8 · lost.png"]
    )
    expect(dialog).to_contain_text("6 to import")
    assert project.labels() == {}
    dialog.get_by_role("button", name="Import 6 labels").click()
    dialog.get_by_role("button", name="Done").click()
    assert project.labels() == {image_id: digit.label for image_id, digit in project.digits.items()}

    imports = card(page, "Labels you already have")
    imports.get_by_role("button", name="Undo").click()
    dialog.get_by_role("button", name="Undo").click()
    expect(imports).to_contain_text("undone")
    assert project.labels() == {}


def test_an_export_says_what_it_holds_or_why_it_cannot_be_made(page, server, expected_errors):
    expected_errors.append("status of 409")
    project = Project(server, ["zero", "one"], digits(6, ["zero", "one"]))
    page.goto(project.url)
    page.get_by_role("button", name="Export", exact=True).click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Class folders").check()
    expect(dialog.get_by_role("alert")).to_contain_text("No image has a class")
    project.label_truthfully(4)
    dialog.get_by_label("Hugging Face").check()
    expect(dialog).to_contain_text("4 labeled images")
    with page.expect_download() as download:
        dialog.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "Digits-imagefolder.zip"
    assert sum(name.endswith(".png") for name in zipfile.ZipFile(download.value.path()).namelist()) == 4

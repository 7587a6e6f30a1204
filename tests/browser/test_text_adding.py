"""Texts go in on the pages as a table, as files or pasted, and the table comes back with its labels."""

import json

from playwright.sync_api import expect

from tests.browser.pages import Labeling, card, downloaded_rows, drop, open_tab, upload_folder
from tests.browser.text_projects import TextProject
from tests.browser.usability import assert_usable

TICKETS = """\
asked,replied,kind
"Where is my card,
and when does it come?",It is on its way to you,card
I want my money back,We will send it to you today,
"<b>Why</b> was I charged twice?",That was our mistake and we are sorry,fee
"""


def test_a_new_project_takes_a_table_and_gives_it_back_with_labels(admin_page, text_server, tmp_path):
    (table := tmp_path / "tickets.csv").write_text(TICKETS)
    page = admin_page(text_server)
    page.goto(f"{text_server.url}/projects/new")
    page.get_by_label("Project name").fill("Tickets")
    page.get_by_role("radio", name="Texts").check()
    expect(page.get_by_role("group", name="A text has")).to_be_visible()
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/texts")
    open_tab(page, "Overview")
    expect(page.get_by_role("link", name="Add texts")).to_be_visible()

    drop(page, table)
    dialog = page.get_by_role("dialog", name="Add tickets.csv")
    expect(dialog.get_by_role("cell", name="<b>Why</b> was I charged twice?")).to_be_visible()
    expect(dialog.get_by_role("button", name="Add the texts")).to_be_disabled()
    dialog.get_by_role("combobox", name="Texts").select_option("asked")
    dialog.get_by_role("combobox", name="Labels").select_option("kind")
    assert_usable(page)
    dialog.get_by_role("button", name="Add the texts and labels").click()
    expect(card(page, "Upload finished")).to_contain_text("3 added")
    expect(card(page, "Upload finished")).to_contain_text("2 labeled")

    page.get_by_role("link", name="Start labeling").click()
    labeling = Labeling(page)
    expect(labeling.stage).to_contain_text("I want my money back")
    expect(labeling.class_button("fee")).to_be_visible()
    labeling.find("refund", "Shift+Enter")
    labeling.expect_saved()
    open_tab(page, "Overview")
    page.get_by_role("button", name="Export").first.click()
    expect(page.get_by_role("radio", name="Your table")).to_be_checked()
    rows = downloaded_rows(page)
    assert list(rows[0])[:3] == ["asked", "replied", "kind"]
    assert [(row["kind"], row["label"]) for row in rows] == [("card", "card"), ("", "refund"), ("fee", "fee")]


def test_files_and_pasted_texts_join_the_pool(admin_page, text_server, tmp_path):
    project, page = TextProject(text_server), admin_page(text_server)
    (folder := tmp_path / "letters").mkdir()
    for name, text in {"a.txt": "Snow again.\n\nAnd frost.", "b.txt": "Bake it.", "empty.txt": " "}.items():
        (folder / name).write_text(text)
    (tmp_path / "alone.txt").write_text("A goal!")
    (tmp_path / "more.jsonl").write_text(json.dumps({"id": "j1", "text": "Fog."}))
    page.goto(f"{project.url}/images")
    page.wait_for_url("**/texts")
    upload_folder(page, folder)
    expect(card(page, "Upload finished")).to_contain_text("2 added")
    expect(card(page, "Upload finished")).to_contain_text("the text is empty")
    drop(page, tmp_path / "alone.txt")
    expect(card(page, "Upload finished")).to_contain_text("1 added")
    drop(page, tmp_path / "more.jsonl")
    expect(page.get_by_role("combobox", name="Names")).to_have_value("id")
    page.get_by_role("button", name="Add the texts").click()
    expect(card(page, "Upload finished").get_by_role("listitem")).to_contain_text("1 added")

    page.get_by_text("Or paste texts").click()
    page.get_by_label("Texts to add").fill("Dear coach,\nwe won.\n\nBake it.")
    expect(page.get_by_role("button", name="Add 2 texts")).to_be_enabled()
    page.get_by_role("button", name="One a line").click()
    page.get_by_role("button", name="Add 3 texts").click()
    expect(page.locator(".paste-texts")).to_contain_text("1 already in the pool")
    expect(page.get_by_label("Texts to add")).to_be_empty()
    texts = {"Snow again.\n\nAnd frost.", "Bake it.", "A goal!", "Fog.", "Dear coach,", "we won."}
    assert {item["text"] for item in project.items()} == texts

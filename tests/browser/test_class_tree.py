"""Classes in a tree, from the pages. A simulated annotator knows each digit."""

import re

from playwright.sync_api import expect

from tests.browser.digits import digits, write_digits
from tests.browser.pages import (
    card,
    create_project,
    downloaded_rows,
    open_tab,
    start_labeling,
    upload_folder,
)
from tests.browser.projects import Project
from tests.browser.usability import assert_usable
from tests.running import wait_until

PARENTS = {"zero": "round", "eight": "round", "one": "straight", "four": "straight"}


def parents(project):
    classes = project.get()["classes"]
    names = {each["id"]: each["name"] for each in classes}
    return {each["name"]: names[each["parent_id"]] for each in classes if each["parent_id"]}


def test_from_the_upload_to_the_export(admin_page, ranking_server, tmp_path):
    page, pool = admin_page(ranking_server), digits(80, list(PARENTS))
    paths = "\n".join(f"{parent} > {name}" for name, parent in PARENTS.items())
    project_id = create_project(page, ranking_server.url, paths)
    settings = {"auto_train": False, "audit_share": 0.2}
    ranking_server.api.patch(f"/projects/{project_id}", json=settings).raise_for_status()
    upload_folder(page, write_digits(tmp_path / "scans", pool))
    project = Project.existing(ranking_server, project_id, pool)
    assert parents(project) == PARENTS
    project.wait_for_ranking()

    labeling, answers = start_labeling(page, project.url), {}
    expect(page.get_by_role("group", name="round").get_by_role("button")).to_have_count(3)
    keys = {each["name"]: each["key"] for each in project.get()["classes"]}
    for step in range(30):
        name = project.digits[labeling.shown()].label
        name = PARENTS[name] if step < 3 else name
        answers[labeling.press(keys[name])] = name
        if step % 10 == 9:
            labeling.expect_saved()
            project.wait_for_ranking()
    assert project.labels() == answers
    assert_usable(page)

    page.get_by_role("link", name="Refine 3").click()
    expect(page.get_by_text("Refining: 3 left")).to_be_visible()
    kept = labeling.press("Enter")
    for _ in range(2):
        name = project.digits[labeling.shown()].label
        expect(page.get_by_role("button", name="Pick a finer class")).to_contain_text(PARENTS[name])
        expect(page.locator(".class-button > span").first).to_have_text(PARENTS[name])
        assert_usable(page)
        answers[labeling.answer(labeling.class_button(name).click)] = name
    expect(page.get_by_text("Nothing is left for you to refine")).to_be_visible()
    assert project.labels() == answers and answers[kept] in PARENTS.values()

    open_tab(page, "Overview")
    expect(page.get_by_text("1 label is a class with others below it")).to_be_visible()
    expect(page.get_by_role("list", name="Accuracy by level")).to_contain_text(re.compile(r"Level 1.*\d+%"))
    rounds = sum(PARENTS.get(name, name) == "round" for name in answers.values())
    expect(card(page, "Labels per class").get_by_text(f"round{rounds}", exact=True)).to_be_visible()
    errs = card(page, "Where the model errs")
    expect(errs.get_by_role("group", name="Parent class")).to_be_visible()
    assert_usable(page)
    errs.get_by_label("Level").select_option("1")
    expect(errs.get_by_role("rowheader")).to_have_text(["round", "straight"])

    page.get_by_role("button", name="Export", exact=True).click()
    for level, lift in (("", {}), ("1", PARENTS)):
        page.get_by_label("Down to").select_option(level)
        assert {row["file_name"]: row["label"] for row in downloaded_rows(page) if row["label"]} == {
            f"scans/{project.digits[image_id].file_name}": lift.get(name, name)
            for image_id, name in answers.items()
        }

    page.goto(f"{project.url}/finish")
    page.get_by_label("Down to").select_option("1")
    expect(card(page, "Let the model label the rest")).to_contain_text("down to level 1 of the tree count")
    assert_usable(page)
    page.get_by_role("button", name=re.compile("^Start")).click()
    expect(card(page, "Certificate")).to_contain_text("down to level 1")


def test_a_taxonomy_of_thousands_is_imported_searched_and_rearranged(page, server, tmp_path):
    project = Project(server, [], digits(3))
    rows = [f"order {n // 300},family {n // 20},species {n}\n" for n in range(3000)]
    file = tmp_path / "taxonomy.csv"
    file.write_text("order,family,species\n" + "".join(rows) + "Passeriformes,Corvidae,Pica pica\n")
    page.goto(f"{project.url}/settings")
    page.get_by_role("button", name="Add classes").click()
    page.get_by_label("Class file").set_input_files(file)
    expect(page.get_by_role("list", name="Classes in the file")).to_contain_text("family 0 under order 0")
    assert_usable(page)
    page.get_by_role("button", name="Import 3,163 classes").click()
    expect(page.get_by_role("dialog")).to_have_count(0)

    for name in ("Passeriformes", "Corvidae"):
        page.get_by_role("button", name=f"Classes under {name}").click()
    assert_usable(page)
    page.get_by_role("button", name="Describe, merge or delete Corvidae").click()
    options = page.get_by_label("Parent").locator("option")
    expect(options.filter(has_text=re.compile("Corvidae|Pica"))).to_have_count(0)
    page.get_by_label("Parent").select_option(project.class_ids()["order 3"])
    page.get_by_role("button", name="Save").click()
    wait_until(lambda: parents(project)["Corvidae"] == "order 3")

    labeling = start_labeling(page, project.url)
    page.keyboard.type("corv")
    expect(page.get_by_role("option").nth(1)).to_have_text(re.compile("^Pica pica order 3 . Corvidae$"))
    assert_usable(page)
    page.keyboard.press("ArrowDown")
    answers = {labeling.press("Enter"): "Pica pica"}
    labeling.shown()
    answers[labeling.find("corvidae")] = "Corvidae"
    for name in ("order 0", "family 1"):
        page.get_by_role("button", name=re.compile(f"under {name}$")).click()
    assert_usable(page)
    answers[labeling.answer(labeling.class_button("species 25").click)] = "species 25"
    wait_until(lambda: project.labels() == answers)


def test_paths_that_are_refused_leave_no_project_behind(page, server, expected_errors):
    expected_errors.append("/classes/ensure")
    page.goto(f"{server.url}/projects/new")
    page.get_by_label("Project name").fill("Going in circles")
    page.get_by_label("Class names").fill("bird > crow\ncrow > bird")
    assert_usable(page)
    page.get_by_role("button", name="Create project").click()
    expect(page.get_by_role("alert")).to_contain_text("crow")
    assert "Going in circles" not in server.api.get("/projects").text


def test_several_labels_in_a_tree_leave_what_lies_below_a_tick_unknown(page, server):
    project = Project(server, [], digits(1), task="multi-label")
    paths = ["animal > bird > crow", "animal > bird > sparrow", "animal > cat", "road"]
    project.api.post(f"{project.path}/classes/ensure", json={"paths": paths}).raise_for_status()
    labeling = start_labeling(page, project.url)
    for name in ("bird", "road"):
        labeling.class_button(name).click()
    assert labeling.ticked() == {"animal", "bird", "road"}
    assert_usable(page)
    labeling.press("Enter")
    wait_until(project.labels)
    assert [(row["label"], row["unknown"]) for row in project.export()] == [("bird|road", "crow|sparrow")]

    page.goto(f"{project.url}/label/refine")
    labeling.shown()
    labeling.class_button("crow").click()
    labeling.press("Enter")
    wait_until(lambda: [(row["label"], row["unknown"]) for row in project.export()] == [("crow|road", "")])

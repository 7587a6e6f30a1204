"""Several labels an image, from the pages. A simulated annotator knows the shapes that each image shows."""

import re

from playwright.sync_api import expect

from tests.browser.digits import digits, write_digits
from tests.browser.pages import (
    PHONE,
    Labeling,
    card,
    create_account,
    create_project,
    downloaded_rows,
    open_tab,
    start_labeling,
    upload_folder,
)
from tests.browser.projects import Project
from tests.browser.shapes import SHAPES, shapes
from tests.browser.usability import assert_usable
from tests.running import wait_until


def truth(project, image_id):
    return set(project.digits[image_id].label.split("|")) - {""}


def said(project):
    """By image: the classes that it has, and those that are unknown. Without those that have no answer."""
    names = {class_id: name for name, class_id in project.class_ids().items()}
    return {
        image["id"]: tuple({names[each] for each in image[key]} for key in ("class_ids", "unknown_class_ids"))
        for image in project.get("/images?limit=1000")["items"]
        if image["source"] != "open"
    }


def expect_said(project, wanted):
    wait_until(lambda: said(project) == wanted, what=f"the labels {wanted}")


def test_from_the_upload_to_the_export(admin_page, ranking_server, tmp_path):
    page, pool = admin_page(ranking_server), shapes(96)
    project_id = create_project(page, ranking_server.url, ", ".join(SHAPES), "Several classes")
    settings = {"auto_train": False, "audit_share": 0.2}
    ranking_server.api.patch(f"/projects/{project_id}", json=settings).raise_for_status()
    upload_folder(page, write_digits(tmp_path / "drawn", pool))
    project = Project.existing(ranking_server, project_id, pool)
    project.wait_for_ranking()

    labeling, answers, accepted = start_labeling(page, project.url), {}, 0
    for step in range(36):
        wanted, ticked = truth(project, labeling.shown()), labeling.ticked()
        accepted += bool(ticked) and ticked == wanted
        for name in ticked ^ wanted:
            page.keyboard.press(str(SHAPES.index(name) + 1))
        answers[labeling.press("Enter")] = wanted, set()
        if step % 9 == 8:
            labeling.expect_saved()
            project.wait_for_ranking()
    assert accepted > 0 and said(project) == answers
    assert_usable(page)

    open_tab(page, "Grid")
    tiles, confirm = page.locator("[data-tile-id]"), page.get_by_role("button", name="Confirm")
    expect(confirm).to_contain_text("24 answers")
    ticks = dict(tiles.evaluate_all("(all) => all.map((tile) => [tile.dataset.tileId, tile.ariaPressed])"))
    assert "true" in ticks.values()
    unsure, *told = ticks
    for image_id in told:
        if (ticks[image_id] == "true") != ("disc" in truth(project, image_id)):
            page.locator(f"[data-tile-id='{image_id}']").click()
        answers[image_id] = truth(project, image_id) & {"disc"}, {"square", "triangle"}
    tiles.first.click()
    page.get_by_role("button", name=re.compile("Can.t tell")).click()
    assert_usable(page)
    page.keyboard.press("Enter")
    expect_said(project, answers)
    assert unsure not in answers

    # An image gets a class wrongly, and the review takes it away.
    wronged = next(each for each in project.get("/images?limit=1000")["items"] if each["label"] == "square")
    ids = project.class_ids()
    project.answer([{"image_id": wronged["id"], "class_ids": [ids["square"], ids["disc"]]}])
    wait_until(lambda: wronged["id"] in [each["id"] for each in project.get("/review")["items"]])
    open_tab(page, "Review")
    while labeling.shown() != wronged["id"]:
        labeling.press("Space")
    expect(page.get_by_role("button", name="Take away")).to_contain_text("disc")
    assert_usable(page)
    labeling.press("Enter")
    expect_said(project, answers)

    open_tab(page, "Overview")
    expect(card(page, "Estimated accuracy")).to_contain_text(re.compile(r"all its classes.*between \d+%"))
    expect(card(page, "Where the model errs").get_by_role("row").nth(1)).to_contain_text("likely")
    page.get_by_label("Images to classify").set_input_files(tmp_path / "drawn" / pool[7].file_name)
    expect(page.get_by_role("list", name="Predictions")).to_contain_text(" + ")
    assert_usable(page)
    page.get_by_role("button", name="Export", exact=True).click()
    expect(page.get_by_role("radio", name="Class folders")).to_have_count(0)
    page.get_by_label(re.compile("An image.s classes")).select_option("one-hot")
    assert_usable(page)
    rows = {row["file_name"]: [row[name] for name in SHAPES] for row in downloaded_rows(page)}
    for image_id, drawn in project.digits.items():
        has, unknown = answers.get(image_id, ((), SHAPES))
        cells = ["" if name in unknown else str(int(name in has)) for name in SHAPES]
        assert rows[f"drawn/{drawn.file_name}"] == cells

    page.goto(f"{project.url}/finish")
    expect(card(page, "Let the model label the rest")).to_contain_text("wrong if any class is wrong")
    assert_usable(page)


def test_ticks_by_touch_stay_with_their_image_offline_and_through_an_undo(
    admin_page, server, expected_errors
):
    expected_errors.append("ERR_FAILED")
    project = Project(server, SHAPES, shapes(4), task="multi-label")
    page = admin_page(server, **PHONE)
    labeling, confirm = start_labeling(page, project.url), page.get_by_role("button", name="confirm")
    page.route("**/labels", lambda route: route.abort())
    for name in ("disc", "square", "triangle", "square"):
        labeling.class_button(name).tap()
    expect(confirm).to_contain_text("disc + triangle")
    assert_usable(page)
    first = labeling.answer(confirm.tap)
    assert labeling.ticked() == set()
    second = labeling.press("Enter")
    labeling.expect_unsaved(2)

    # They were given before this class was known.
    project.api.post(f"{project.path}/classes", json={"name": "star"}).raise_for_status()
    page.unroute("**/labels")
    page.reload()
    expect_said(project, {first: ({"disc", "triangle"}, {"star"}), second: (set(), {"star"})})
    page.get_by_role("button", name="Undo: disc + triangle").tap()
    labeling.expect_shown(first)
    assert labeling.ticked() == {"disc", "triangle"}
    page.keyboard.type("sta")
    page.keyboard.press("Enter")
    labeling.press("Enter")
    expect_said(project, {first: ({"disc", "triangle", "star"}, set()), second: (set(), {"star"})})


def test_a_project_becomes_multi_label_and_its_labels_are_refined(page, server):
    project = Project(server, ["zero", "one", "two"], digits(2, ["zero", "one"]))
    project.label_truthfully(2)
    page.goto(f"{project.url}/settings")
    page.get_by_role("radio", name="Several classes").click()
    page.get_by_role("radio", name="people picked only the main one").check()
    assert_usable(page)
    page.get_by_role("button", name="Allow several").click()
    expect(page.get_by_role("radio", name="Several classes")).to_be_checked()
    zero, one = project.digits
    expect_said(project, {zero: ({"zero"}, {"one", "two"}), one: ({"one"}, {"zero", "two"})})

    open_tab(page, "Overview")
    page.get_by_role("link", name="Refine them").click()
    labeling = Labeling(page)
    labeling.expect_shown(zero)
    assert labeling.ticked() == {"zero"}
    page.keyboard.press("3")
    assert_usable(page)
    labeling.press("Enter")
    labeling.press("Space")
    expect(page.get_by_text("Nothing is left for you to refine")).to_be_visible()
    expect_said(project, {zero: ({"zero", "two"}, set()), one: ({"one"}, {"zero", "two"})})

    open_tab(page, "Explore")
    for verb, name in (("Add", "one"), ("Take away", "two")):
        page.get_by_role("button", name="Select all").click()
        page.get_by_role("combobox", name="Class", exact=True).fill(name)
        assert_usable(page)
        page.get_by_role("button", name=verb, exact=True).click()
        expect(page.get_by_role("toolbar")).to_have_count(0)
    expect_said(project, {zero: ({"zero", "one"}, set()), one: ({"one"}, {"zero"})})
    page.get_by_role("button", name="Undo").click()
    expect_said(project, {zero: ({"zero", "one", "two"}, set()), one: ({"one"}, {"zero", "two"})})
    page.locator(".tile").last.hover()
    page.locator(".tile").last.get_by_role("button", name="Open").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Unknownzero, two.*not two"))
    assert_usable(page)


def test_a_dispute_is_about_one_class_and_a_note_is_settled_with_ticks(page, new_page, new_name, server):
    project = Project(server, SHAPES, shapes(1), task="multi-label", overlap_share=1)
    for keys in ("12", "1"):
        guest = new_page()
        create_account(guest, project.invitation(), name := new_name("annotator"))
        Labeling(guest).shown()
        guest.keyboard.type(keys)
        image_id = Labeling(guest).press("Enter")
        Labeling(guest).expect_saved()

    page.goto(f"{project.url}/disputes")
    labeling, disputed = Labeling(page), page.get_by_role("list", name="Disputed classes")
    expect(disputed.get_by_role("listitem")).to_have_text(re.compile(rf"square\?Yes: .*No: {name} "))
    assert labeling.ticked() == {"disc"}
    page.keyboard.press("2")
    assert_usable(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nobody disagrees")).to_be_visible()
    expect_said(project, {image_id: ({"disc", "square"}, set())})

    note = {"image_id": image_id, "text": "Is that a triangle?"}
    project.api.post(f"{project.path}/notes", json=note).raise_for_status()
    page.goto(f"{project.url}/notes")
    assert labeling.ticked() == {"disc", "square"}
    page.keyboard.type("13")
    assert_usable(page)
    page.keyboard.press("Enter")
    expect_said(project, {image_id: ({"square", "triangle"}, set())})


def test_an_import_asks_what_an_empty_label_means(page, server, tmp_path):
    project = Project(server, SHAPES, pool := shapes(8), task="multi-label")
    file = tmp_path / "labels.csv"
    file.write_text("file_name,labels\n" + "".join(f"{each.file_name},{each.label}\n" for each in pool))
    page.goto(f"{project.url}/images")
    page.get_by_label("Label file").set_input_files(file)
    expect(page.get_by_role("button", name="Import 7 labels")).to_be_visible()
    page.get_by_label("An empty label means that no class applies").check()
    page.get_by_role("button", name="Import 8 labels").click()
    expect_said(project, {image_id: (truth(project, image_id), set()) for image_id in project.digits})

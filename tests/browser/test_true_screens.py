"""What the pages say about a project is so, for whoever looks and whenever."""

from playwright.sync_api import expect

from tests.browser.digits import digits, write_digits
from tests.browser.pages import PHONE, card, create_account, drop, sign_in, start_labeling
from tests.browser.projects import Project
from tests.running import wait_until

NAMES = ["zero", "one"]


def post(project, path, **options):
    return project.api.post(project.path + path, **options).raise_for_status().json()


def test_every_page_has_the_same_counts_and_follows_them(page, server):
    pool = digits(6, NAMES)
    project = Project(server, NAMES, pool)
    *_, last_but_one, last = project.digits
    project.label_truthfully(2)
    post(
        project,
        "/labels/import",
        files={"file": f"{pool[2].file_name},zero\n{pool[3].file_name},one".encode()},
    )
    post(project, "/labels", json={"labels": [{"image_id": last_but_one, "kind": "none"}]})
    page.goto(project.url)
    for text in ("3 answered by people", "2 imported", "1 without a label"):
        expect(page.get_by_role("main")).to_contain_text(text)

    assert start_labeling(page, project.url).press(".") == last
    expect(page.get_by_text("6 of 6 done")).to_be_visible()
    page.goto(server.url)
    listed = page.get_by_role("listitem").filter(has=page.locator(f"[href='{project.path}']"))
    expect(listed).to_contain_text("6 of 6 done")
    project.add(digits(1, NAMES, start=6))
    expect(listed).to_contain_text("6 of 7 done")

    page.goto(f"{project.url}/models")
    expect(card(page, "Train now")).to_be_visible()
    # It fails, since this server has no encoder.
    post(project, "/train", json={"method": "fixmatch"})
    ended = card(page, "The last training did not finish")
    ended.get_by_role("button", name="Dismiss").click()
    expect(ended).to_have_count(0)
    expect(card(page, "Training")).to_have_count(0)


def test_a_dispute_gets_its_tab_though_overlap_is_off(page, server, new_page, new_name):
    project = Project(server, NAMES, digits(1))
    [image_id], tab = project.digits, page.get_by_role("navigation").get_by_role("link", name="Disputes")
    project.label_truthfully(1)
    page.goto(f"{project.url}/explore")
    expect(card(page, "Results")).to_contain_text("1 image")
    expect(tab).to_have_count(0)
    guest = new_page()
    create_account(guest, project.invitation(), new_name("annotator"))
    vote = {"labels": [{"image_id": image_id, "kind": "none"}]}
    assert guest.request.post(
        f"{server.url}/api/v1{project.path}/labels", data=vote, headers={"Origin": server.url}
    ).ok
    expect(tab).to_be_visible()


def test_refused_files_are_kept_and_fields_are_previewed_and_deleted(
    admin_page, server, tmp_path, expected_errors
):
    expected_errors.append("status of 422")
    pool = digits(3, NAMES)
    project, page = Project(server, NAMES, pool[:2]), admin_page(server, **PHONE)
    page.goto(f"{project.url}/images")
    expect(card(page, "Add images")).to_be_visible()
    cut, broken = tmp_path / pool[2].file_name, tmp_path / "broken.zip"
    cut.write_bytes(pool[2].png[:200])
    broken.write_text("not an archive")
    drop(page, cut, broken)
    expect(card(page, "Upload finished")).to_contain_text("2 refused")
    wait_until(lambda: project.get("/refused-files")["total"] == 2)
    page.reload()
    refused = card(page, "Refused files")
    expect(refused.get_by_role("listitem").filter(has_text=cut.name)).to_contain_text("damaged")
    drop(page, write_digits(tmp_path, pool[2:]) / cut.name)
    expect(refused.get_by_role("listitem")).to_have_count(1)
    expect(refused).to_contain_text("broken.zip")

    rows = [f"{digit.file_name},north,P{at}" for at, digit in enumerate(pool)]
    (tmp_path / "sites.csv").write_text("\n".join(["file,camera,patient", *rows, "lost.png,south,P9"]))
    page.get_by_label("Table of fields").set_input_files(tmp_path / "sites.csv")
    dialog = page.get_by_role("dialog")
    for text in ("New · 3 images · north", "P0, P1, P2", "Row 5 · lost.png"):
        expect(dialog).to_contain_text(text)
    assert project.get()["fields"] == []
    dialog.get_by_label("patient").tap()
    dialog.get_by_role("button", name="Import for 3 images").tap()
    fields = card(page, "Fields").get_by_role("list", name="Fields in use")
    expect(fields.locator("strong")).to_have_text(["camera"])
    fields.get_by_role("button", name="Delete").tap()
    dialog.get_by_role("button", name="Delete").tap()
    expect(card(page, "Fields")).to_contain_text("the deletion of camera")
    assert project.get()["fields"] == []


def test_guidelines_cannot_be_confirmed_before_they_show(page, server):
    project, held = Project(server, NAMES, digits(1), guidelines="Look **twice**"), []
    page.route("**/Markdown-*.js", lambda route: held.append(route))
    page.goto(f"{project.url}/label")
    page.get_by_role("button", name="Guidelines").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("status")).to_have_text("Loading")
    expect(dialog.get_by_role("button", name="Got it")).to_have_count(0)
    wait_until(lambda: page.evaluate("true") and held, what="the request for the script")
    held[0].continue_()
    expect(dialog).to_contain_text("Look twice")
    dialog.get_by_role("button", name="Got it").click()
    expect(dialog).to_have_count(0)


def test_guidelines_are_read_by_each_person_and_the_guide_follows_the_labels(new_page, new_name, server):
    guidelines = "| Shape | Class |\n|---|---|\n| A ring, ~5 to ~8 mm | zero |"
    project = Project(server, NAMES, digits(6, NAMES), guidelines=guidelines)
    project.label_truthfully(3)
    ids, (zero, one) = list(project.digits), (named["id"] for named in project.get()["classes"])
    for named, description, examples in ((zero, "A ring.", [ids[0], ids[2]]), (one, "A stroke.", [ids[1]])):
        body = {"description": description, "example_ids": examples}
        project.api.patch(f"/classes/{named}", json=body).raise_for_status()

    shared, names = new_page(**PHONE), [new_name("annotator") for _ in range(2)]
    for name in names:
        shared.goto("about:blank")  # or the last person's page may still ask for images, and be refused
        shared.context.clear_cookies()
        create_account(shared, project.invitation(), name)
        expect(shared.get_by_role("cell")).to_have_text(["A ring, ~5 to ~8 mm", "zero"])
        with shared.expect_response("**/guidelines/read"):
            shared.get_by_role("button", name="Got it").tap()
    page = new_page()
    page.goto(f"{project.url}/label")
    sign_in(page, names[0])
    page.get_by_role("button", name="Guide", exact=True).click()
    guide = page.get_by_role("dialog")
    expect(guide).to_have_accessible_name("What the classes mean")
    expect(guide.locator("img")).to_have_count(3)

    post(project, "/labels", json={"labels": [{"image_id": ids[0], "kind": "none"}], "via": "gallery"})
    project.api.post(f"/classes/{zero}/merge", json={"into": one}).raise_for_status()
    expect(guide).to_contain_text("A stroke. zero: A ring.")
    expect(guide.locator("img")).to_have_count(2)


def test_a_frame_is_set_apart_by_touch_and_an_answer_goes_to_what_is_shown(admin_page, server):
    project = Project(server, NAMES, digits(3, NAMES), grouping={"by": "field", "field": "burst"})
    rows = [f"{digit.file_name},1" for digit in project.digits.values()]
    post(project, "/fields/import", files={"file": "\n".join(["file,burst", *rows]).encode()})
    wait_until(lambda: project.get("/status")["grouped"] == 3)
    page, ids = admin_page(server, **PHONE), list(project.digits)
    labeling, group = start_labeling(page, project.url), page.get_by_role("group", name="Group")

    def view(number):
        group.get_by_role("button", name=f"Frame {number}", exact=True).tap()

    view(2)
    group.get_by_role("button", name="Set apart", exact=True).tap()
    expect(group.get_by_role("button", name="Frame 3", exact=True)).to_have_attribute("aria-current", "true")
    expect(group).to_contain_text("One key answers 2; 1 set apart")
    view(2)
    expect(group).to_contain_text("answers the 1 set apart")
    page.get_by_role("button", name="Show the file name").tap()
    expect(labeling.stage).to_contain_text(project.digits[ids[1]].file_name)
    page.get_by_role("group", name="Classes").get_by_role("button", name="one").tap()
    expect(group).to_contain_text("One key answers all 2")
    wait_until(lambda: project.labels() == {ids[1]: "one"})
    page.get_by_role("button", name="Undo", exact=True).tap()
    group.get_by_role("button", name="Put back").tap()
    expect(group).to_contain_text("One key answers all 3")
    wait_until(lambda: project.labels() == {})

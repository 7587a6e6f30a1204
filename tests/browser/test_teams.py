"""Overlap, disputes, gold questions, guidelines, accounts and deletion, from the pages."""

from playwright.sync_api import expect

from tests.browser.digits import NAMES, digits
from tests.browser.pages import PASSWORD, Labeling, card, create_account, open_tab, sign_in
from tests.browser.projects import Project
from tests.running import wait_until


def test_two_disagree_and_a_reviewer_settles_it(page, new_page, new_name, server):
    project = Project(server, NAMES, digits(1))
    page.goto(f"{project.url}/settings")
    page.get_by_role("textbox", name="Guidelines").fill("# Rules\n- Look **twice** <b>here</b>")
    open_tab(page, "People")
    card(page, "Checks").get_by_role("button", name="All", exact=True).click()
    wait_until(lambda: project.get()["overlap_share"] == 1 and project.get()["guidelines"])

    guests = {new_name("annotator"): new_page() for _ in range(2)}
    for key, (name, guest) in zip("12", guests.items(), strict=True):
        create_account(guest, project.invitation(), name)
        expect(guest.get_by_role("dialog").get_by_role("listitem")).to_have_text("Look twice <b>here</b>")
        guest.get_by_role("button", name="Got it").click()
        image_id = Labeling(guest).press(key)
        Labeling(guest).expect_saved()
    (first, reviewer), (second, _) = guests.items()
    expect(page.get_by_role("link", name="Settle 1 dispute")).to_be_visible()
    page.get_by_label(f"Role of {first}").select_option("reviewer")

    open_tab(reviewer, "Disputes")
    expect(reviewer.get_by_role("button", name=second)).to_contain_text("one")
    Labeling(reviewer).press("3")
    expect(reviewer.get_by_text("Nobody disagrees")).to_be_visible()
    wait_until(lambda: project.labels() == {image_id: "two"})
    open_tab(reviewer, "People")
    expect(reviewer.get_by_role("row", name=second)).to_contain_text("0% of 1")
    expect(reviewer.get_by_role("button", name="Set aside")).to_have_count(0)

    page.get_by_role("row", name=first).get_by_role("button", name="Set aside").click()
    page.get_by_role("dialog").get_by_role("button", name="Set aside").click()
    wait_until(lambda: project.labels() == {image_id: "one"})
    page.get_by_role("button", name="Restore").click()
    wait_until(lambda: project.labels() == {image_id: "two"})


def test_an_admin_manages_an_account_and_its_owner_changes_the_password(
    page, new_page, new_name, server, expected_errors
):
    expected_errors.append("status of 401")
    name, guest = new_name("annotator"), new_page()
    server.api.post("/users", json={"name": name, "password": "forgotten by now"}).raise_for_status()
    page.goto(f"{server.url}/team")
    page.get_by_role("button", name=f"Manage {name}").click()
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_role("button", name="Reset password").click()
    expect(page.get_by_text("The password is set")).to_be_visible()

    guest.goto(server.url)
    sign_in(guest, name)
    guest.get_by_role("button", name="Account and theme").click()
    guest.get_by_role("button", name="Change password").click()
    guest.get_by_label("Old password").fill(PASSWORD)
    guest.get_by_label("New password").fill("one of my own")
    guest.get_by_role("button", name="Change it").click()
    expect(guest.get_by_role("dialog")).to_have_count(0)

    page.get_by_role("checkbox", name="Disabled").click()
    expect(page.get_by_role("listitem").filter(has_text=name)).to_contain_text("disabled")
    guest.reload()
    sign_in(guest, name, "one of my own")
    expect(guest.get_by_text("This account is disabled")).to_be_visible()


def test_gold_is_chosen_in_the_gallery_and_a_project_is_deleted_by_its_name(page, server, expected_errors):
    expected_errors.append("status of 404")
    project = Project(server, NAMES, digits(2), name="To go")
    project.label_truthfully(2)
    page.goto(f"{project.url}/explore")
    page.locator(".tile-picture").first.click()
    page.get_by_role("button", name="Use as gold").click()
    expect(page.get_by_text("1 gold question added")).to_be_visible()
    open_tab(page, "People")
    page.get_by_role("button", name="Stop asking about").click()
    expect(card(page, "Checks")).to_contain_text("There are none")

    open_tab(page, "Settings")
    page.get_by_role("button", name="Delete the project").click()
    expect(page.get_by_role("button", name="Delete for good")).to_be_disabled()
    page.get_by_label("Type the project").fill("To go")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{server.url}/")
    assert server.api.get(project.path).status_code == 404

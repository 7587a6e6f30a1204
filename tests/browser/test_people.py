"""Invitations, roles, tokens, and several people at once."""

from playwright.sync_api import expect

from fewlabels_server.sessions.throttle import TRIES_PER_NAME
from tests.browser.digits import NAMES, digits
from tests.browser.pages import Labeling, create_account, open_tab, sign_in, start_labeling
from tests.browser.projects import Project
from tests.running import wait_until


def test_an_invited_annotator_can_only_label_their_project(page, new_page, new_name, server, expected_errors):
    expected_errors += ["status of 403", "status of 404"]
    project, other = Project(server, NAMES, digits(3)), Project(server, NAMES, name="Private")
    page.goto(f"{project.url}/people")
    page.get_by_role("button", name="Create a link").click()
    link = page.get_by_label("Invitation link").input_value()
    expect(page.get_by_text("This link works on this computer only")).to_be_visible()

    guest, name = new_page(), new_name("annotator")
    create_account(guest, link, name)
    labeling = Labeling(guest)
    image_id = labeling.press("1")
    labeling.expect_saved()
    assert project.labels() == {image_id: "zero"}
    expect(guest.get_by_role("navigation").get_by_role("link")).to_have_text(["Label", "Grid"])
    expect(guest.get_by_role("button", name="Add classes")).to_have_count(0)

    guest.goto(f"{project.url}/settings")
    expect(guest).to_have_url(f"{project.url}/label")
    guest.goto(f"{server.url}/tokens")
    expect(guest.get_by_role("heading", level=2)).to_have_text(["Digits"])
    guest.goto(f"{other.url}/label")
    expect(guest.get_by_text("Nothing here")).to_be_visible()
    guest.goto(link)
    expect(guest.get_by_text("This link does not work")).to_be_visible()

    page.reload()
    page.get_by_role("button", name=f"Remove {name}").click()
    expect(page.get_by_role("button", name=f"Remove {name}")).to_have_count(0)
    guest.goto(f"{project.url}/label")
    expect(guest.get_by_text("Nothing here")).to_be_visible()


def test_two_people_never_get_the_same_image(page, admin_page, server):
    project = Project(server, NAMES, digits(14))
    first, second = start_labeling(page, project.url), start_labeling(admin_page(server), project.url)
    turns = [(first.press("1"), second.press("2")) for _ in range(4)]
    assert len({image_id for turn in turns for image_id in turn}) == 8

    for _ in range(3):
        first.press("1")
    expect(first.stage).to_contain_text("The rest is taken")
    open_tab(second.page, "Overview")
    for _ in range(3):
        first.press("1")
    expect(first.stage).to_contain_text("Every image has an answer")
    assert sorted(project.labels().values()) == ["one"] * 4 + ["zero"] * 10


def test_signing_out_and_in_keeps_the_address(new_page, new_name, server, expected_errors):
    expected_errors.append("status of 401")
    project, page, name = Project(server, NAMES, digits(3)), new_page(), new_name("annotator")
    create_account(page, project.invitation(), name)
    Labeling(page).shown()
    page.get_by_role("button", name="Account and theme").click()
    page.get_by_role("button", name="Sign out").click()

    sign_in(page, name, "not the password")
    expect(page.get_by_role("alert")).to_contain_text("password")
    sign_in(page, name)
    assert Labeling(page).shown() in project.digits


def test_guesses_from_the_same_address_shut_out_only_new_browsers(
    new_page, new_name, server, expected_errors
):
    expected_errors += ["status of 401", "status of 429"]
    page, stranger, name = new_page(), new_page(), new_name("annotator")
    create_account(page, Project(server, NAMES, digits(3)).invitation(), name)
    page.get_by_role("button", name="Account and theme").click()
    page.get_by_role("button", name="Sign out").click()
    for _ in range(TRIES_PER_NAME):
        assert server.api.post("/session", json={"name": name, "password": "wrong"}).status_code == 401

    stranger.goto(server.url)
    sign_in(stranger, name)
    expect(stranger.get_by_role("alert")).to_contain_text("Try again in")
    sign_in(page, name)
    Labeling(page).shown()


def test_a_token_works_until_it_is_revoked(page, server):
    page.goto(server.url)
    open_tab(page, "Tokens")
    page.get_by_label("Token name").fill("nightly export")
    page.keyboard.press("Enter")
    headers = {"Authorization": f"Bearer {page.get_by_label('New token').input_value()}"}
    assert server.api.get("/projects", headers=headers).status_code == 200

    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No tokens yet.")).to_be_visible()
    assert server.api.get("/projects", headers=headers).status_code == 401


def test_a_withdrawn_link_lets_nobody_in(page, server):
    project = Project(server, NAMES)
    secret = {"secret": project.invitation().partition("#")[2]}
    assert server.api.post("/invitations/preview", json=secret).is_success
    page.goto(f"{project.url}/people")
    page.get_by_role("button", name="Withdraw").click()
    wait_until(lambda: server.api.post("/invitations/preview", json=secret).is_client_error)

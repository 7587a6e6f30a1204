"""A way through every page and dialog by touch, in a project that gives each something to show."""

from collections.abc import Iterator
from dataclasses import dataclass

from playwright.sync_api import Page, expect

from tests.browser.digits import digits
from tests.browser.pages import PASSWORD
from tests.browser.projects import Project
from tests.running import Running, wait_until

CLASSES = ["zero", "one", "four", "seven"]
LONG_NAME = "Pseudopseudohypoparathyroidism_with_calcification"


@dataclass(frozen=True)
class Stop:
    """The link that leads to a page, what shows that it has loaded, and the buttons that show more of it."""

    link: str
    loaded: str
    buttons: tuple[str, ...] = ()


IN_PROJECT = [
    Stop("Overview", ".confusion", ("All pages", "Export")),
    Stop("Label", "[data-image-id]", ("Guidelines", "Note")),
    Stop("Grid", "[data-tile-id]"),
    Stop("Notes (1)", ".notes"),
    Stop("Review", "[data-image-id]"),
    Stop("Disputes", "[data-image-id]"),
    Stop("Explore", ".tile-picture", ("Filters", ".png", "Open 0", "Map")),
    Stop("Finish", "main .card"),
    Stop("Images", "main .card"),
    Stop("Models", ".versions li", ("Recipe",)),
    Stop("People", ".annotators", ("Set aside",)),
    Stop("Connect", ".connect-row", ("Delete",)),
    Stop("Settings", ".region-picker", ("Describe, merge or delete", "Upload vectors")),
]
AT_HOME = [
    Stop("Team", "main li", ("New account", "Manage with")),
    Stop("Tokens", "main .card"),
    Stop("Projects", ".project-card"),
    Stop("New project", "main form"),
]


def furnished_project(server: Running, colleague: str) -> Project:
    project = Project(
        server,
        [*CLASSES, LONG_NAME],
        digits(260, CLASSES),
        name="Handwritten digits from the archive's second shelf",
        auto_train=False,
    )
    return furnish(server, project, CLASSES, colleague)


def furnish(server: Running, project: Project, classes: list[str], colleague: str) -> Project:
    """Its pool is of these classes, and it has one more with LONG_NAME."""

    def post(path, headers=None, **body):
        return server.api.post(path, json=body, headers=headers).raise_for_status().json()

    def answer(image_id, name, headers=None):
        labels = [{"image_id": image_id, "class_id": class_ids[name]}]
        post(f"{project.path}/labels", headers, labels=labels)

    class_ids = {each["name"]: each["id"] for each in project.get()["classes"]}
    project.label_truthfully(60)
    # Several slips, since one that falls into the reserve is never a suspect.
    for image_id, digit in list(project.digits.items())[:55:9]:
        answer(image_id, classes[classes.index(digit.label) - 1])
    project.wait_for_ranking()
    post(f"{project.path}/audits", count=10)
    for item in post(f"{project.path}/queue/lease", count=10)["items"]:
        answer(item["id"], project.digits[item["id"]].label)

    changes = {"overlap_share": 1, "guidelines": "# Rules\n- Look **twice**"}
    server.api.patch(project.path, json=changes).raise_for_status()
    user = post("/users", name=f"with-a-rather-long-name-{colleague}", password=PASSWORD)
    server.api.put(f"{project.path}/members/{user['id']}", json={"role": "annotator"}).raise_for_status()
    token = post(f"/users/{user['id']}/tokens", name="tour")["token"]
    as_colleague = {"Authorization": f"Bearer {token}"}
    for name, headers in ((classes[0], None), (LONG_NAME, as_colleague)):
        [item] = post(f"{project.path}/queue/lease", headers, count=1)["items"]
        answer(item["id"], name, headers)
    post(f"{project.path}/notes", as_colleague, image_id=item["id"], text=LONG_NAME, for_review=True)
    post(f"{project.path}/tokens", name=LONG_NAME, scopes=["upload", "predict"])
    post(f"{project.path}/pinned-exports", name=LONG_NAME)
    project.wait_for_ranking()
    wait_until(lambda: project.get("/review")["items"], what="a suspect label")
    return project


def tour(page: Page, project: Project, stops: list[Stop] = IN_PROJECT) -> Iterator[str]:
    """Yields the name of each page and dialog while it shows. The page must be an admin's, with touch."""
    page.goto(project.url)
    yield from visit(page, stops)
    page.get_by_role("link", name="all projects").tap()
    yield from visit(page, AT_HOME)
    page.get_by_role("button", name="Account and theme").tap()
    page.get_by_role("button", name="Change password").tap()
    yield "Change password"
    page.get_by_role("button", name="Close").tap()
    page.get_by_role("button", name="Account and theme").tap()
    page.get_by_role("button", name="Sign out").tap()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    yield "Sign in"
    page.goto(project.invitation())
    expect(page.get_by_role("button", name="Create account")).to_be_visible()
    yield "Join"


def visit(page: Page, stops: list[Stop]) -> Iterator[str]:
    for stop in stops:
        link = page.get_by_role("link", name=stop.link, exact=True).first
        address = link.evaluate("(link) => link.href")
        link.tap()
        expect(page).to_have_url(address)
        expect(page.locator(stop.loaded).first).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        yield stop.link
        for name in stop.buttons:
            button, dialog = page.get_by_role("button", name=name).first, page.get_by_role("dialog")
            button.tap()
            expect(dialog.locator(".loading")).to_have_count(0)
            yield f"{stop.link}, {name}"
            (dialog.get_by_role("button", name="Close") if dialog.count() else button).tap()
            expect(dialog).to_have_count(0)

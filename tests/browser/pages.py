"""What a person does on the pages, for tests and benchmarks."""

import re

from playwright.sync_api import expect

PASSWORD = "a long enough password"


def create_account(page, link, name):
    page.goto(link)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_role("button", name="Account and theme")).to_be_visible()


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def open_tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def drop(page, *paths):
    """Drag files or folders from the desktop. Events made by a script could not carry folders."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": data})


def start_labeling(page, project):
    page.goto(f"{project.url}/label")
    labeling = Labeling(page)
    labeling.shown()
    return labeling


class Labeling:
    """The labeling page."""

    def __init__(self, page):
        self.page = page
        self.stage = card(page, "Image")
        self.suggestion = page.get_by_role("button", name="Suggestion")
        self.search = page.get_by_role("combobox", name="Find a class")

    def shown(self):
        """The id of the image on screen, once there is one."""
        return self.page.locator("[data-image-id]").get_attribute("data-image-id")

    def expect_shown(self, image_id):
        expect(self.stage).to_have_attribute("data-image-id", image_id)

    def press(self, key):
        """Answer the image on screen with a key, and return its id."""
        return self.answer(lambda: self.page.keyboard.press(key))

    def answer(self, act):
        image_id = self.shown()
        act()
        expect(self.stage).not_to_have_attribute("data-image-id", image_id)
        return image_id

    def find(self, text, key="Enter"):
        """Answer by typing, and return the image's id."""

        def type_and_confirm():
            self.page.keyboard.type(text)
            self.page.keyboard.press(key)

        return self.answer(type_and_confirm)

    def suggested(self):
        self.shown()
        return self.suggestion.get_attribute("title") if self.suggestion.count() else None

    def expect_saved(self):
        expect(self.page.get_by_role("button", name="All saved")).to_be_visible()

    def expect_unsaved(self, count):
        expect(self.page.get_by_role("button", name=re.compile(rf"^{count} unsaved"))).to_be_visible()

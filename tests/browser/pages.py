"""What a person does on the pages, for tests and benchmarks."""

import csv
import re
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from tests.running import wait_until

PASSWORD = "a long enough password"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def create_account(page: Page, link: str | None, name: str) -> None:
    assert link
    page.goto(link)
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_role("button", name="Account and theme")).to_be_visible()


def sign_in(page: Page, name: str, password: str = PASSWORD) -> None:
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def card(page: Page, title: str) -> Locator:
    return page.get_by_role("region", name=title, exact=True)


def drop(page: Page, *paths: Path | str) -> None:
    """Drag files or folders from the desktop. Events made by a script could not carry folders."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}

    def drag(step: str, x: int = 300, y: int = 300) -> None:
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": x, "y": y, "data": data})

    def is_welcome() -> bool:
        drag("dragOver")
        return page.locator('.drop-overlay, [data-hovering="true"]').count() > 0

    drag("dragEnter")
    wait_until(is_welcome, what="the page's answer to the drag")
    # A hand lets go while it moves, so over an element that has seen no `dragover`.
    drag("drop", 20, 20)


def create_project(page: Page, server_url: str, classes: str, task: str = "One class") -> str:
    """Returns its id, once the page asks for images."""
    page.goto(f"{server_url}/projects/new")
    page.get_by_label("Project name").fill("Made on the page")
    page.get_by_role("radio", name=task).check()
    page.get_by_label("Class names").fill(classes)
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/images")
    return page.url.split("/")[-2]


def upload_folder(page: Page, folder: Path) -> None:
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(folder)
    expect(card(page, "Upload finished")).to_be_visible()


def downloaded_rows(page: Page) -> list[dict[str, str]]:
    """Of the CSV that the open export dialog offers."""
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with download.value.path().open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def start_labeling(page: Page, project_url: str) -> "Labeling":
    page.goto(f"{project_url}/label")
    labeling = Labeling(page)
    labeling.shown()
    return labeling


class Labeling:
    """The labeling page."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.stage = page.get_by_role("region", name=re.compile("^(Image|Text)$"))
        self.suggestion = page.get_by_role("button", name="Suggestion")
        self.search = page.get_by_role("combobox", name="Find a class")

    def shown(self) -> str:
        """The id of the image on screen, once there is one."""
        return str(self.page.locator("[data-image-id]").get_attribute("data-image-id"))

    def expect_shown(self, image_id: str) -> None:
        expect(self.stage).to_have_attribute("data-image-id", image_id)

    def press(self, key: str) -> str:
        """Answer the image on screen with a key, and return its id."""
        return self.answer(lambda: self.page.keyboard.press(key))

    def answer(self, act: Callable[[], None]) -> str:
        image_id = self.shown()
        act()
        expect(self.stage).not_to_have_attribute("data-image-id", image_id)
        return image_id

    def find(self, text: str, key: str = "Enter") -> str:
        """Answer by typing, and return the image's id."""

        def type_and_confirm() -> None:
            self.page.keyboard.type(text)
            self.page.keyboard.press(key)

        return self.answer(type_and_confirm)

    def suggested(self) -> str | None:
        self.shown()
        return self.suggestion.get_attribute("title") if self.suggestion.count() else None

    def class_button(self, name: str) -> Locator:
        return self.page.get_by_role("group", name="Classes").get_by_role("button", name=name, exact=True)

    def ticked(self) -> set[str]:
        self.shown()
        return set(self.page.locator('.class-button[aria-pressed="true"] > span').all_text_contents())

    def expect_saved(self) -> None:
        expect(self.page.get_by_role("button", name="All saved")).to_be_visible()

    def expect_unsaved(self, count: int) -> None:
        expect(self.page.get_by_role("button", name=re.compile(rf"^{count} unsaved"))).to_be_visible()

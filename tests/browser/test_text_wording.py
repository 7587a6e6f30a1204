"""No page of a text project speaks of images, and each can be used on a phone."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from tests.browser.projects import Project
from tests.browser.text_projects import CLASSES, TextProject, samples
from tests.browser.tour import IN_PROJECT, LONG_NAME, Stop, furnish, visit
from tests.browser.usability import SIZES, axe_faults, jargon, layout_faults, resize

OF_IMAGES = re.compile(r"[^\n.]*\b(?:image|picture|photo|camera|pixel|frame)s?\b[^\n.]*", re.IGNORECASE)
# Also what waits behind a "why?", in a menu or in a tooltip, and what a screen reader says.
ALL_WORDS = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), words = [document.title];
  while (walker.nextNode()) words.push(walker.currentNode.data);
  for (const name of ["aria-label", "title", "placeholder", "alt"])
    for (const each of document.querySelectorAll(`[${name}]`)) words.push(each.getAttribute(name));
  return words.join("\\n");
}"""
DIFFERENT = {
    "Explore": Stop("Explore", ".tile-picture", ("Filters", "Open ", "Map")),
    "Grid": Stop("Grid", "[data-tile-id]", ("Open ",)),
    "Images": Stop("Texts", "main .card"),
    "Models": Stop("Models", ".versions li", ("Recipe",)),
    "Settings": Stop("Settings", ".strategies", ("Describe, merge or delete", "Upload vectors", "Delete the")),
}
STOPS = [DIFFERENT.get(stop.link, stop) for stop in IN_PROJECT]
LAID_OUT_FOR_TEXTS = ("Label", "Grid", "Review", "Explore", "Explore, Open ", "Texts")


def words_of_images(page):
    return OF_IMAGES.findall(page.evaluate(ALL_WORDS))


def test_the_words_are_noticed_where_they_belong(admin_page, text_server):
    page = admin_page(text_server)
    page.goto(f"{Project(text_server, CLASSES).url}/images")
    expect(page.get_by_role("heading", name="Drop")).to_be_visible()
    assert {"Add images", "Images · fewlabels"} <= set(words_of_images(page))


def test_every_page_speaks_of_texts_and_fits(admin_page, text_server, new_name):
    project = TextProject(text_server, samples(260), [*CLASSES, LONG_NAME])
    furnish(text_server, project, CLASSES, new_name("annotator"))
    [first, second, *_] = project.digits
    examples = {"example_ids": [first], "description": "Food"}
    text_server.api.patch(f"/classes/{project.class_ids()['cooking']}", json=examples).raise_for_status()
    text_server.api.post(f"{project.path}/gold", json={"image_ids": [second]}).raise_for_status()
    page = admin_page(text_server, viewport=SIZES["phone"], has_touch=True)
    page.goto(project.url)
    faults = []
    for place in visit(page, STOPS):
        faults += [f"{place}: {words}" for words in [*words_of_images(page), *jargon(page)]]
        for size in ("laptop", "phone"):
            resize(page, size)
            faults += [f"{place}, {size}: {fault}" for fault in layout_faults(page)]
        if place in LAID_OUT_FOR_TEXTS:
            faults += [f"{place}: {fault}" for fault in axe_faults(page)]
    assert not faults, "\n".join(faults)


def test_so_do_the_empty_pages_of_a_project_with_several_labels(admin_page, text_server):
    project = TextProject(text_server, classes=[], task="multi-label", overlap_share=0.1)
    page = admin_page(text_server, has_touch=True)
    page.goto(project.url)
    stops = [replace(stop, loaded="main", buttons=()) for stop in STOPS if stop.link != "Notes (1)"]
    stops.append(Stop("Label", ".first-classes", ("Keys",)))
    faults = [f"{place}: {words}" for place in visit(page, stops) for words in words_of_images(page)]
    assert not faults, "\n".join(faults)

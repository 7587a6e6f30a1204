"""No page of a text project speaks of images, and each can be used on a phone."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from tests.browser.pages import card, open_tab, start_labeling
from tests.browser.projects import Project
from tests.browser.text_projects import CLASSES, TextProject, samples, taught_project
from tests.browser.tour import IN_PROJECT, LONG_NAME, Stop, furnish, visit
from tests.browser.usability import SIZES, axe_faults, jargon, layout_faults, resize
from tests.running import wait_until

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
    "Label": Stop("Label", "[data-image-id]", ("Guidelines", "Guide", "Note")),
    "Images": Stop("Texts", "main .card"),
    "Settings": Stop(
        "Settings", ".strategies", ("Describe, merge or delete", "Upload vectors", "Delete the")
    ),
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
    _, gold, _, example, *_ = project.digits
    examples = {"example_ids": [example], "description": "Food"}
    text_server.api.patch(f"/classes/{project.class_ids()['cooking']}", json=examples).raise_for_status()
    text_server.api.post(f"{project.path}/gold", json={"image_ids": [gold]}).raise_for_status()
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


def test_so_do_groups_a_tree_and_a_certificate(admin_page, text_server):
    project, page = TextProject(text_server, samples(150)), admin_page(text_server)

    def post(path, **body):
        return text_server.api.post(project.path + path, json=body).raise_for_status().json()

    post("/classes/ensure", paths=["outdoors > football", "outdoors > weather"])
    project.label_truthfully(30)
    project.wait_for_ranking()
    page.goto(f"{project.url}/finish")
    page.get_by_label("Wrong at most").fill("30")
    faults = words_of_images(page)
    page.get_by_role("button", name="Start", exact=True).click()
    certificate, class_ids = card(page, "Certificate"), project.class_ids()
    expect(certificate).to_contain_text("left")
    faults += words_of_images(page)

    def answer_until_certified():
        for item in post("/queue/lease", count=50)["items"]:
            project.answer(
                [{"image_id": item["id"], "class_id": class_ids[project.digits[item["id"]].label]}]
            )
        return project.get("/certificates")["items"][0]["state"] == "certified"

    wait_until(answer_until_certified, what="the certificate")
    expect(certificate).to_contain_text("Texts that arrive later are not covered")
    faults += words_of_images(page)
    open_tab(page, "Overview")
    expect(card(page, "Next step").get_by_role("button", name="Download the labels")).to_be_visible()
    faults += words_of_images(page)
    open_tab(page, "Label")
    expect(page.get_by_role("heading", name="Every text has an answer")).to_be_visible()
    page.goto("about:blank")  # or it would take the new texts one by one

    thread = ["Is it raining?", "It is now."]
    post("/texts", texts=[{"text": text, "fields": {"thread": "7"}} for text in thread])
    grouping = {"grouping": {"by": "field", "field": "thread"}}
    text_server.api.patch(project.path, json=grouping).raise_for_status()
    wait_until(lambda: project.get("/status")["groups"] == 1, what="the group")
    labeling, shown = start_labeling(page, project.url), page.locator(".reading-text")
    expect(page.locator(".filmstrip .snippet")).to_have_text(thread)
    thread.remove(shown.text_content())
    page.keyboard.press("ArrowDown")
    expect(shown).to_have_text(thread[0])
    faults += words_of_images(page) + layout_faults(page)
    labeling.class_button("outdoors").click()
    wait_until(lambda: list(project.labels().values()).count("outdoors") == 2, what="the group's labels")
    assert not faults, "\n".join(faults)


def test_so_do_a_training_and_its_export(admin_page, text_server):
    project, page = taught_project(text_server, 45, 18), admin_page(text_server)
    page.goto(f"{project.url}/models")
    form = card(page, "Train now")
    form.get_by_label("Show every method").check()
    expect(form.get_by_role("option", name="masked-language")).to_be_attached()
    faults = []
    for method in form.get_by_label("Method", exact=True).locator("option").all():
        form.get_by_label("Method", exact=True).select_option(method.get_attribute("value"))
        faults += words_of_images(page)
    form.get_by_label("Method", exact=True).select_option("finetune")
    form.get_by_text("Options").click()
    form.get_by_label("At most this many steps").fill("2")
    form.get_by_label("Use the result").select_option("always")
    form.get_by_role("button", name="Start training").click()
    trained = card(page, "Versions").get_by_role("listitem").filter(has_text="trained network").first
    trained.get_by_role("button", name="Recipe").click()
    faults += words_of_images(page)
    page.keyboard.press("Escape")
    trained.get_by_role("button", name="Export").click()
    expect(page.get_by_role("link", name="Download model.onnx")).to_be_visible()
    assert not faults + words_of_images(page)


def test_so_do_the_empty_pages_of_a_project_with_several_labels(admin_page, text_server):
    project = TextProject(text_server, classes=[], task="multi-label", overlap_share=0.1)
    page = admin_page(text_server, has_touch=True)
    page.goto(project.url)
    stops = [replace(stop, loaded="main", buttons=()) for stop in STOPS if stop.link != "Notes (1)"]
    stops.append(Stop("Label", ".first-classes", ("Keys",)))
    faults = [f"{place}: {words}" for place in visit(page, stops) for words in words_of_images(page)]
    assert not faults, "\n".join(faults)

"""Every page is walked by touch, and must be usable at every size and in both themes."""

from playwright.sync_api import expect

from tests.browser.pages import card
from tests.browser.projects import Project
from tests.browser.tour import furnished_project, tour
from tests.browser.usability import SIZES, axe_faults, jargon, layout_faults, resize
from tests.running import wait_until

FAULTY_PAGE = """<html lang="en"><title>Faulty</title><meta name="color-scheme" content="light dark">
<body style="background: light-dark(white, black)">
<div class="card" style="width: 200px"><p style="width: 900px; color: #222">BALD</p></div>
<span hidden>nats</span><button style="position: absolute">Under</button>
<div style="position: absolute; width: 99px; height: 40px"></div>"""


def test_each_kind_of_fault_is_noticed(new_page):
    page = new_page(viewport=SIZES["phone"])
    page.set_content(FAULTY_PAGE)
    assert [fault.split(" <")[0] for fault in layout_faults(page)] == [
        "the page scrolls sideways",
        "sticks out:",
        "no finger reaches",
    ]
    assert [fault.split(":")[0] for fault in axe_faults(page) if "BALD" in fault] == ["dark color-contrast"]
    assert jargon(page) == {"BALD"}


def test_no_tab_hides_and_a_method_waits_behind_a_why(admin_page, server):
    project = Project(server, ["zero"], name="A name that goes on and on, far beyond what a bar can hold")
    page = admin_page(server, viewport=SIZES["phone"], has_touch=True)
    held = []
    page.route(f"**/api/v1{project.path}", lambda route: route.continue_() if held else held.append(route))
    page.goto(f"{project.url}/settings")
    tabs = page.get_by_role("navigation").get_by_role("link")
    expect(tabs.last).to_be_in_viewport(ratio=0.9)
    # Some tabs come only with the project, and push the others along.
    wait_until(lambda: page.evaluate("true") and held, what="the request for the project")
    held[0].continue_()
    expect(tabs.filter(has_text="Images")).to_be_attached()
    expect(tabs.last).to_be_in_viewport(ratio=0.9)
    expect(tabs.first).not_to_be_in_viewport()
    page.get_by_role("button", name="All pages").tap()
    for size in SIZES:
        resize(page, size)
        for tab in tabs.all():
            expect(tab).to_be_in_viewport(ratio=0.9)

    assert jargon(page) == set()
    card(page, "Queue").get_by_role("button", name="why?").tap()
    assert jargon(page) == {"batchbald", "BALD"}


def test_every_page_fits_passes_axe_and_speaks_plainly(admin_page, ranking_server, new_name):
    project = furnished_project(ranking_server, new_name("annotator"))
    page = admin_page(ranking_server, viewport=SIZES["phone"], has_touch=True)
    faults = []
    for place in tour(page, project):
        faults += [f"{place}: jargon: {word}" for word in jargon(page)]
        for size in ("laptop", "tablet", "phone"):
            resize(page, size)
            found = layout_faults(page) + (axe_faults(page) if size != "tablet" else [])
            faults += [f"{place}, {size}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)

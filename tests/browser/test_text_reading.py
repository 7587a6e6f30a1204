"""A text stays text, can be read whatever it holds, and shows the words behind a suggestion."""

import pytest
from playwright.sync_api import expect

from tests.browser.pages import PHONE, Labeling, card, start_labeling
from tests.browser.text_projects import Sample, TextProject, samples, taught_project
from tests.browser.usability import layout_faults
from tests.running import wait_until

MARKUP = '<img src=x onerror="alert(1)"><b>bold</b> **bold** [link](/team) &amp;\n\n  https://example.org'
ARABIC = "أين بطاقتي؟ لم تصل بعد."
OVERRIDING = "refund \u202egnp.exe"
LONG = "\n".join(f"Line {at} of a long letter." for at in range(6000)) + "\nFarewell, Zoë"
UNBROKEN = "x" * 3000
ODD = [MARKUP, ARABIC, OVERRIDING, LONG, UNBROKEN]
# Where the first and the last letter are drawn.
ENDS = """(element) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), nodes = [];
  while (walker.nextNode()) if (walker.currentNode.length) nodes.push(walker.currentNode);
  return [[nodes[0], 0], [nodes.at(-1), nodes.at(-1).length - 1]].map(([node, at]) => {
    const range = new Range();
    range.setStart(node, at);
    range.setEnd(node, at + 1);
    const { x, y } = range.getBoundingClientRect();
    return [x, y];
  });
}"""


@pytest.fixture
def odd_project(text_server):
    return TextProject(text_server, [Sample(text, "weather") for text in ODD])


def test_odd_texts_are_shown_as_they_are_and_never_hide_the_classes(admin_page, text_server, odd_project):
    page = admin_page(text_server, **PHONE)
    labeling, shown = start_labeling(page, odd_project.url), page.locator(".reading-text")
    for _ in ODD:
        text = odd_project.digits[labeling.shown()].text
        assert shown.text_content() == text
        assert shown.locator(":not(mark)").count() == 0
        assert layout_faults(page) == []
        expect(labeling.class_button("weather")).to_be_in_viewport(ratio=1)
        (first_x, first_y), (last_x, last_y) = shown.evaluate(ENDS)
        if text == ARABIC:
            assert first_x > last_x and first_x > PHONE["viewport"]["width"] * 0.8
        if text in (MARKUP, UNBROKEN):
            assert last_y > first_y
        if text == LONG:
            view = page.get_by_role("group", name="The text")
            page.keyboard.press("PageDown")
            assert view.evaluate("(view) => view.scrollTop / view.clientHeight") == pytest.approx(0.9, 0.1)
        labeling.press("3")
    labeling.expect_saved()
    assert odd_project.labels() == dict.fromkeys(odd_project.digits, "weather")

    # The history is stored without the texts, and an undo fetches its own again.
    page.reload()
    expect(page.get_by_role("list", name="Your answers").get_by_text("Line 0 of a long")).to_be_attached()
    assert page.evaluate("JSON.stringify(sessionStorage).length") < len(LONG) / 10
    page.keyboard.press("Backspace")
    assert odd_project.digits[labeling.shown()].text == shown.text_content()


def test_a_search_marks_its_matches_even_far_into_a_text(admin_page, text_server, odd_project):
    page = admin_page(text_server)
    page.goto(f"{odd_project.url}/explore")
    results = card(page, "Results")
    expect(results.locator(".snippet")).to_have_count(len(ODD))
    assert results.locator(".snippet *").count() == 0
    assert results.locator(".snippet").first.text_content() == " ".join(MARKUP.split())

    page.get_by_role("searchbox", name="Search by words").fill("ZOE")
    expect(results).to_contain_text("1 text")
    expect(results.locator("mark")).to_have_text("Zoë")
    expect(results.locator("mark")).to_be_in_viewport(ratio=1)
    results.get_by_role("button", name="Open ").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("mark")).to_be_in_viewport(ratio=1)
    assert dialog.locator(".reading-text").text_content() == LONG
    expect(dialog).to_contain_text(f"{len(LONG):,} characters")


def test_a_search_by_meaning_puts_the_nearest_text_first(admin_page, text_server):
    project, page = taught_project(text_server, 30, 6), admin_page(text_server)
    wanted = samples(30)[20].text
    page.goto(f"{project.url}/explore")
    expect(page.locator(".snippet").first).to_have_text(samples(1)[0].text)
    page.get_by_role("searchbox", name="Search by meaning").fill(wanted)
    page.keyboard.press("Enter")
    expect(page.locator(".snippet").first).to_have_text(wanted)


def test_highlights_move_no_letter_and_can_be_switched_off(admin_page, text_server):
    project, page = taught_project(text_server, 45, 18), admin_page(text_server)
    held = []
    page.route("**/explanation?*", lambda route: held.append(route))
    labeling, shown = start_labeling(page, project.url), page.locator(".reading-text")

    def asked_about():
        page.evaluate("0")  # lets Playwright deliver its events
        return [route.request.url.split("/")[-2] for route in held]

    first = labeling.shown()
    wait_until(lambda: asked_about() == [first], what="the question about the first text")
    with page.expect_event("requestfailed", lambda request: "explanation" in request.url):
        labeling.press("Enter")
    held[0].abort()
    second = labeling.shown()
    wait_until(lambda: asked_about() == [first, second], what="the question about the second text")
    before = [*shown.evaluate(ENDS), list(shown.bounding_box().values())]
    held[1].continue_()
    expect(shown.locator("mark").first).to_have_css("text-decoration-line", "underline")
    after = [*shown.evaluate(ENDS), list(shown.bounding_box().values())]
    assert after == [pytest.approx(place, abs=0.5) for place in before]
    assert shown.text_content() == project.digits[second].text
    expect(page.locator(".reading-foot")).to_contain_text(labeling.suggested())

    page.get_by_role("button", name="Highlights").click()
    expect(page.locator("mark")).to_have_count(0)
    page.reload()
    expect(page.get_by_role("button", name="Highlights")).to_have_attribute("aria-pressed", "false")


def test_a_spot_check_is_not_explained_and_a_failure_shows_nothing(admin_page, text_server, expected_errors):
    expected_errors.append("/explanation")
    project, page = taught_project(text_server, 90, 18, audit_share=0), admin_page(text_server)
    project.api.post(f"{project.path}/audits", json={"count": 1}).raise_for_status()
    asked = []
    page.route("**/explanation?*", lambda route: (asked.append(route.request.url), route.abort()))
    page.clock.install()
    labeling = start_labeling(page, project.url)
    expect(page.get_by_text("so that your answer measures the model fairly")).to_be_visible()
    page.clock.run_for(2000)
    with page.expect_event("requestfailed", lambda request: "explanation" in request.url):
        labeling.press("1")
    assert [url.split("/")[-2] for url in asked] == [labeling.shown()]
    expect(page.get_by_role("alert")).to_have_count(0)
    labeling.press("Enter")


def test_a_page_of_the_grid_is_confirmed_only_once_all_its_rows_were_in_view(admin_page, text_server):
    project, page = taught_project(text_server, 120, 18), admin_page(text_server, **PHONE)
    before = project.labels()
    page.goto(f"{project.url}/grid")
    rows, button = page.locator("[data-tile-id]"), page.locator(".confirm-page")
    expect(button).to_contain_text("Read on")
    expect(rows.last).not_to_be_in_viewport()
    ids = rows.evaluate_all("(all) => all.map((row) => row.dataset.tileId)")
    assert rows.all_text_contents() == [project.digits[each].text for each in ids]
    suggested = page.get_by_label("Class of the page").input_value()
    [name] = (name for name, class_id in project.class_ids().items() if class_id == suggested)

    for key in ("ArrowDown", "ArrowDown", "Space", "Enter"):
        page.keyboard.press(key)
    expect(button).to_contain_text("Confirm 11 labels")
    expect(rows.last).to_be_in_viewport()
    assert project.labels() == before
    page.keyboard.press("Enter")
    expected = before | dict.fromkeys([ids[0], *ids[2:]], name)
    wait_until(lambda: project.labels() == expected, what="the page's labels")

    Labeling(page).expect_saved()
    page.reload()
    page.get_by_role("button", name="Undo page").tap()
    expect(rows.first).to_have_text(project.digits[ids[0]].text)
    wait_until(lambda: project.labels() == before, what="the undo")


def test_the_model_is_tried_on_a_typed_text(admin_page, text_server):
    project, page = taught_project(text_server, 45, 30), admin_page(text_server)
    known = samples(2)[1]
    page.goto(project.url)
    page.get_by_label("A text to classify").fill(known.text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("list", name="Predictions")).to_contain_text(known.label)
    assert project.get("/status")["images"] == 45

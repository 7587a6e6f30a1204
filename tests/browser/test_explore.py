"""The Explore page, by touch and by typing."""

from datetime import UTC, datetime, timedelta, timezone

from playwright.sync_api import expect

from tests.browser.digits import digits
from tests.browser.pages import PHONE, card
from tests.browser.projects import Project
from tests.pictures import picture


def test_only_what_was_saved_is_reported_and_undo_brings_the_labels_back(admin_page, server, expected_errors):
    expected_errors.extend(["ERR_FAILED", "status of 422"])
    project, page = Project(server, ["zero", "one"], digits(5, ["zero", "one"])), admin_page(server, **PHONE)
    project.label_truthfully(3)
    before, ids = project.labels(), list(project.digits)
    page.goto(f"{project.url}/explore")
    tiles, bar = page.locator(".tile-picture"), page.get_by_role("toolbar")
    said, undo = card(page, "Results").get_by_role("status"), page.get_by_role("button", name="Undo")
    tiles.nth(0).tap()
    tiles.nth(3).tap()
    bar.get_by_role("button", name="Add those between").tap()
    expect(bar).to_contain_text("4 selected")

    def shift(verb):
        project.api.post(f"{project.path}/images/{verb}", json={"image_ids": [ids[3]]}).raise_for_status()

    shift("remove")
    bar.get_by_role("button", name="None of these").tap()
    expect(page.get_by_role("alert")).to_contain_text("could not be saved. One of these has been")
    expect(said).to_be_empty()
    expect(undo).to_have_count(0)
    shift("restore")

    # The server saves it, and its reply is lost.
    page.route("**/labels", lambda route: (route.fetch(), route.abort()), times=1)
    bar.get_by_role("button", name="None of these").tap()
    expect(page.get_by_role("alert")).to_contain_text("may not have been saved")
    bar.get_by_role("button", name="None of these").tap()
    expect(said).to_have_text("4 images labeled “None of these”.")
    assert project.get("/status")["none_of_these"] == 4
    undo.tap()
    expect(said).to_have_text("Undone.")
    assert project.labels() == before and project.get("/status")["none_of_these"] == 0

    page.get_by_role("button", name="Filters").tap()
    page.get_by_role("combobox", name="Source").select_option("Unlabeled")
    expect(tiles).to_have_count(2)


def test_paths_dates_and_any_value_of_a_field_filter_as_they_are_typed(admin_page, server):
    project = Project(server, ["zero"])
    files = [("files", (f"Día {n % 2}/{n}.png", picture(n))) for n in range(203)]
    project.api.post(f"{project.path}/images", files=files).raise_for_status()
    times = ["2026-05-30 23:59:59", "2026-05-31 23:59:59", "2026-06-01 00:00:00"]
    rows = [f"{n}.png,p{n},{times[n] if n < 3 else ''}" for n in range(203)]
    table = "\n".join(["file,plot,captured_at", *rows]).encode()
    project.api.post(f"{project.path}/fields/import", files={"file": table}).raise_for_status()
    # A zone in which today is another day than in UTC.
    added = datetime.fromisoformat(
        project.api.get(f"/images/{project.get('/images')['items'][0]['id']}").json()["added_at"]
    )
    hours = 14 if added.hour >= 11 else -12
    tablet = {"viewport": {"width": 820, "height": 1180}, "has_touch": True, "locale": "en-US"}
    page = admin_page(server, timezone_id=f"Etc/GMT{-hours:+}", **tablet)
    page.goto(f"{project.url}/explore")
    total = card(page, "Results").locator("strong").first

    path = page.get_by_label("Path contains")
    path.press_sequentially("dia 1\\*9.PNG")
    expect(total).to_have_text("20 images")
    expect(path).to_be_focused()
    page.get_by_role("button", name="Field…").tap()
    page.get_by_label("Find a value").fill("P9")
    expect(page.get_by_role("list", name="Values").get_by_role("button")).to_have_count(11)
    page.get_by_role("button", name="p99").tap()
    expect(total).to_have_text("1 image")
    page.get_by_role("button", name="plot: p99").tap()
    path.clear()
    expect(total).to_have_text("203 images")

    start, end = page.get_by_label("Taken from"), page.get_by_label("Taken until")
    start.press_sequentially("05312026")
    expect(total).to_have_text("2 images")
    end.press_sequentially("05312026")
    expect(total).to_have_text("1 image")
    expect(card(page, "Results")).to_contain_text("200 images with no date")
    page.go_back()
    expect(end).to_have_value("")
    expect(start).to_have_value("2026-05-31")
    end.press_sequentially("02302026")
    end.blur()
    expect(page.get_by_role("alert")).to_have_text("Not a date")

    page.get_by_label("Which date").select_option("Added")
    for zone, expected in ((UTC, "0 images"), (timezone(timedelta(hours=hours)), "203 images")):
        day = added.astimezone(zone).date().isoformat()
        # Cleared first, or the start could lie after the end for a moment.
        for end, typed in (("until", ""), ("from", day), ("until", day)):
            page.get_by_label(f"Added {end}").fill(typed)
        page.wait_for_url(lambda url, day=day: url.count(day) == 2)
        expect(total).to_have_text(expected)

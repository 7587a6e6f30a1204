"""What makes a page hard to use: axe's findings, and what sticks out, is covered, or is jargon."""

import re
from pathlib import Path

from playwright.sync_api import Page

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
SIZES = {
    "phone": {"width": 360, "height": 740},
    "tablet": {"width": 820, "height": 1180},
    "laptop": {"width": 1280, "height": 800},
}
JARGON = re.compile(
    r"\b(\w*bald|nats|embed\w*|entropy|posterior|logits?|priors?|intervals?|precision|recall|refit\w*"
    r"|workers?|fixmatch|head|p-values?|e-values?|martingale|calibrat\w+|audit\w*)\b",
    re.IGNORECASE,
)

_RUN_AXE = """async (only) => {
  const rules = only ? { runOnly: only } : { rules: { "target-size": { enabled: true } } };
  const { violations } = await axe.run({ ...rules, preload: false, resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""
_FIND_LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()


def resize(page: Page, size: str) -> None:
    page.set_viewport_size(SIZES[size])
    # Charts and the gallery lay themselves out in the frame after they were measured.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def layout_faults(page: Page) -> list[str]:
    assert page.viewport_size
    return page.evaluate(_FIND_LAYOUT_FAULTS, page.viewport_size["width"])


def axe_faults(page: Page) -> list[str]:
    """The serious and the critical ones, in both themes."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    faults = []
    for theme, only in (("dark", ["color-contrast", "link-in-text-block"]), ("light", None)):
        page.emulate_media(color_scheme=theme)
        faults += [f"{theme} {fault}" for fault in page.evaluate(_RUN_AXE, only)]
    return faults


def assert_usable(page: Page) -> None:
    """On a laptop and on a phone. The page gets its size back."""
    before, faults = page.viewport_size, [f"jargon: {word}" for word in jargon(page)]
    assert before
    for size in ("laptop", "phone"):
        resize(page, size)
        faults += [f"{size}: {fault}" for fault in layout_faults(page)]
    faults += axe_faults(page)
    page.set_viewport_size(before)
    assert not faults, "\n".join(faults)


def jargon(page: Page) -> set[str]:
    """In what can be read without opening a "why?"."""
    return set(JARGON.findall(page.locator("body").inner_text()))

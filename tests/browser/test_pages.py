"""What every page promises, on long names and many families."""

import re
from urllib.parse import urlsplit

import pandas as pd
import pytest

import promptlab as lab
from tests.browser.controls import button, link, listed
from tests.logs import LONG_VERSIONS, long_names

expect = pytest.importorskip("playwright.sync_api").expect

EVERY_NUMBER = """async (selector) => {
  const found = [];
  for (let i = 0; i < document.querySelectorAll(selector).length; i++) {
    const target = document.querySelectorAll(selector)[i];
    const text = target.textContent, before = location.hash;
    if (target.disabled || target.hidden) continue;
    target.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
    while (document.querySelector(".x-list[aria-busy]")) await new Promise((done) => setTimeout(done));
    found.push([text, document.querySelector(".x-status b").textContent]);
    history.replaceState(null, "", before || "#");
    if (target.matches("button")) await followAddress(false);
  }
  return found;
}"""


@pytest.fixture(scope="module")
def long(chromium, review, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "long.csv"
    long_names().to_csv(path, index=False)
    return review(path, "--baseline", LONG_VERSIONS[0], "--candidate", LONG_VERSIONS[1])


def miscounted(page, selector):
    """Click each match that is a number of cases. Gives how many there were, and those that listed another number."""
    clicks = [
        (re.search(r"(?:^|\s)([\d,]+)(?:\scases?|\sflips?)?$", text), status)
        for text, status in page.evaluate(EVERY_NUMBER, selector)
    ]
    clicks = [(found[1], status) for found, status in clicks if found and found[1] != "0"]
    return len(clicks), [(count, status) for count, status in clicks if not status.startswith(f"{count} of ")]


@pytest.mark.parametrize(
    "arguments",
    [
        None,
        (lab.example(), "--baseline", "v7", "--candidate", "v8"),
        (lab.example("summaries.csv"), "--baseline", "v1", "--candidate", "v2"),
        (lab.example("invoices.jsonl"), "--baseline", "ported", "--candidate", "patched"),
        (lab.example("agent.jsonl"), "--baseline", "v1", "--candidate", "v2"),
    ],
    ids=["long", "assistant", "scores", "invoices", "agent"],
)
def test_every_number_that_can_be_clicked_lists_that_many_cases(arguments, long, review, visit):
    page = visit(review(*arguments) if arguments else long)
    for selector in ("a.x-link[href*=show]", ".chart.small .mark-text.role-mark text"):
        clicked, wrong = miscounted(page, selector)
        assert clicked >= 3 and not wrong
    # The explorer's own numbers hold whatever is filtered already.
    for start in page.locator(".tiles a, #families a").all()[:4]:
        start.click()
        listed(page)
        clicked, wrong = miscounted(page, ".x-chip, .x-status .x-end button")
        assert not wrong
    button(page, "Clear filters").click()
    assert miscounted(page, ".x-chip")[0]


def test_back_reload_and_a_copied_address_restore_the_filter_and_the_case(visit, long):
    page = visit(long)
    link(page.locator(".tiles"), "Broke").click()
    broke = listed(page)
    page.get_by_label("Family", exact=True).select_option(index=8)
    page.locator(".x-row").nth(2).click()
    state = listed(page), page.locator(".x-case h3").inner_text()
    assert len(state[0]) < len(broke)

    link(page.locator("nav"), "Method").click()
    copied = visit(long, f"#{urlsplit(page.url).fragment}")
    page.reload()
    for restored in page, copied:
        expect(restored.locator(".x-case h3")).to_have_text(state[1])
        assert listed(restored) == state[0]
    page.go_back()
    expect(page.locator(".x-row .x-id")).to_have_text(broke)
    page.go_back()
    expect(page.locator(".x-status b")).to_have_text("240 cases")


def test_an_id_on_the_first_screen_opens_its_case(visit, long):
    page = visit(long, "#case=nothing+like+it")
    expect(page.locator(".x-list")).to_have_text("No case matches.")
    links = page.locator(".reasons a[href^='#case']")
    assert len(set(links.all_inner_texts())) > 3
    links.last.click()
    expect(page.locator(".x-case h3")).to_have_text(links.last.get_attribute("title"))


def test_long_ids_stay_apart_and_every_family_has_a_row(visit, long):
    page = visit(long)
    assert len(set(listed(page))) == len(listed(page)) == 100
    assert page.locator(".x-id").evaluate_all("ids => ids.every((id) => id.scrollWidth <= id.clientWidth)")
    rows = page.locator("#families tbody tr:visible")
    expect(rows).to_have_count(40)
    page.get_by_label("Show 21 more").click()
    expect(rows).to_have_count(61)


def test_long_versions_as_headings_do_not_print_over_each_other(visit, tmp_path, cli):
    long_names().to_csv("long.csv", index=False)
    assert cli("history", "long.csv", "--out", tmp_path / "history.html").code == 0
    headings = visit(tmp_path / "history.html").locator("#families th")
    assert headings.evaluate_all("all => all.map((one) => one.scrollWidth <= one.clientWidth)") == [True] * 3


def test_nothing_is_off_a_phones_screen(visit, long):
    page = visit(long, width=390)
    edges = page.locator("td:visible, .tiles li, .reasons li").evaluate_all(
        "cells => cells.map((cell) => cell.getBoundingClientRect().right)"
    )
    assert len(edges) > 300 and max(edges) <= 390
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_charts_are_drawn_again_when_the_window_is_resized(visit, long):
    page = visit(long)
    page.set_viewport_size({"width": 390, "height": 900})
    expect(page.locator("#families svg.marks")).to_have_attribute("width", re.compile(r"^3\d\d$"))
    assert page.locator("svg.marks").count() == page.locator("figure.chart").count()


def test_the_dark_theme_is_readable_and_print_stays_light(visit, long):
    contrasts = """() => {
      const light = (colour) => {
        const [r, g, b] = colour.match(/[\\d.]+/g).map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
      };
      const behind = (node) => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
      };
      const written = [...document.querySelectorAll("body :not(svg *, script, option, :disabled, :disabled *)")]
        .filter((node) => node.checkVisibility() && [...node.childNodes].some((part) => part.data?.trim()));
      const ratios = written.map((node) => light(getComputedStyle(node).color) / light(behind(node)));
      return [light(behind(document.body)), Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
    }"""
    page = visit(long)
    for media, scheme, dark in ("screen", "light", False), ("screen", "dark", True), ("print", "dark", False):
        page.emulate_media(media=media, color_scheme=scheme)
        paper, least = page.evaluate(contrasts)
        assert (paper < 0.1) == dark and least >= 4.5


def test_print_has_every_row_and_the_broken_cases_outputs(visit, long):
    page = visit(long)
    broke = int(page.locator(".tiles li", has_text="Broke").locator("b").inner_text())
    page.emulate_media(media="print")
    expect(page.locator(".x-printed:visible")).to_have_count(broke)
    expect(page.locator(".x-printed").first).to_contain_text("Said $30 where $25 was due")
    expect(page.locator("#families tbody tr:visible")).to_have_count(61)


def test_only_white_space_that_was_sent_is_marked(visit, review, tmp_path):
    outputs = {"space": ("Paris", "Paris \n"), "fenced": ('{"a":1,"b":[2]}', '```\n{"a":1,"b":[2]}\n```')}
    rows = [(f"v{new}", case, pair[new], not new) for case, pair in outputs.items() for new in (0, 1)]
    pd.DataFrame(rows, columns=["version", "case_id", "output", "passed"]).to_csv(tmp_path / "log.csv", index=False)
    page = visit(review(tmp_path / "log.csv", "--baseline", "v0", "--candidate", "v1"), "#case=space")
    expect(page.locator(".x-case h3")).to_have_text("space")
    assert page.locator(".x-case ins .x-space").evaluate_all("all => all.map((one) => one.dataset.sign)") == ["·", "↵"]
    page.locator(".x-row", has_text="fenced").click()
    assert not page.locator(".x-case del").count()
    assert "".join(page.locator(".x-case ins").all_text_contents()) == "``````"

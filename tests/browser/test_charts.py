"""Charts as they are drawn: with long names, on a phone, in print, and in the dark."""
# ruff: noqa: E501

import io
import re

import altair as alt
import nbformat
import pandas as pd
import pytest
from matplotlib.image import imread

import promptlab as lab
from tests.view.charts import compared, gallery, long_log, page_of

expect = pytest.importorskip("playwright.sync_api").expect

AWKWARD = [
    "</script><img src=x onerror=alert(1)>",
    "'] + alert(1) + [\"\\",
    "constructor",
    "if",
    "a b",
    "a  b",
    "退货政策" * 20,
]
FAULTS = """(figure) => {
  const frame = figure.querySelector("svg").getBoundingClientRect();
  const texts = [...figure.querySelectorAll("svg text")].filter((text) => text.textContent && text.getAttribute("opacity") !== "0");
  // A slanted label's box is mostly empty, and any text's box is a few pixels larger than its letters.
  const square = texts.filter((text) => !text.getAttribute("transform").includes("rotate(-40"));
  const boxes = new Map(texts.map((text) => [text, text.getBoundingClientRect()]));
  const depth = (a, b) => Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top);
  const outside = (box) => Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
  const repeated = [...figure.querySelectorAll(".role-axis-label"), figure].flatMap((within) => {
    const labels = [...within.querySelectorAll(within === figure ? ".role-legend-label" : "text")];
    return labels.map((label) => label.textContent).filter((label, i, all) => all.indexOf(label) < i);
  });
  return [
    ...(figure.scrollWidth > figure.clientWidth ? ["scrolls"] : []),
    ...repeated.map((label) => `repeated: ${label}`),
    ...texts.filter((text) => outside(boxes.get(text)) > 2).map((text) => `clipped: ${text.textContent}`),
    ...square.flatMap((a, i) =>
      square.slice(0, i).filter((b) => depth(boxes.get(a), boxes.get(b)) > 6).map((b) => `${a.textContent} over ${b.textContent}`)),
  ];
}"""


@pytest.fixture(scope="module")
def charts(tmp_path_factory):
    """The gallery's names, and a page of its charts."""
    made = gallery() | {"awkward": lab.plot.intervals(compared(long_log(AWKWARD)))}
    return list(made), page_of(made.values(), tmp_path_factory.mktemp("charts") / "charts.html")


def faults(page, names):
    found = [figure.evaluate(FAULTS) for figure in page.locator("figure.chart").all()]
    return {name: own for name, own in zip(names, found, strict=True) if own}


def shades(element):
    """How light an element's background is on the screen, from 0 to 1, and how far from that its text gets."""
    lightness = imread(io.BytesIO(element.screenshot()))[..., :3].mean(axis=2)
    background = pd.Series(lightness.ravel()).median()
    return background, abs(lightness - background).max()


def assert_readable(chart, dark):
    for role in ("axis-label", "axis-title", "legend-label", "title-text", "mark"):
        for text in chart.locator(f".role-{role} text:not(:empty, [opacity='0'])").all()[:1]:
            background, contrast = shades(text)
            assert (background < 0.5) == dark and contrast > 0.4, (role, text.text_content())


@pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
def test_names_are_distinct_whole_and_clear_of_each_other_at_any_width(visit, charts):
    names, path = charts
    page = visit(path, width=1280)
    assert not faults(page, names)
    expect(page.locator("figure.chart").nth(names.index("awkward"))).to_contain_text("</script><img")
    assert not faults(visit(path, width=390), names)


def test_charts_are_drawn_again_when_the_window_narrows(visit, charts):
    page = visit(charts[1], width=1280)
    page.set_viewport_size({"width": 390, "height": 900})
    for name in "intervals", "outputs":
        figure = page.locator("figure.chart").nth(charts[0].index(name))
        expect(figure.locator("svg.marks")).to_have_attribute("width", re.compile(r"^3[0-5]\d$"))


def test_each_chart_fits_a_printed_page(visit, charts):
    page = visit(charts[1], width=1280)
    page.emulate_media(media="print")
    boxes = [chart.bounding_box() for chart in page.locator("figure.chart svg.marks").all()]
    a4 = {"width": 186 / 25.4 * 96 + 3, "height": 273 / 25.4 * 96}
    assert len(boxes) == len(charts[0]) and all(box[side] <= a4[side] for box in boxes for side in a4)


def test_charts_follow_the_pages_colours(visit, charts):
    page = visit(charts[1])
    drawn = [page.locator("figure.chart").nth(charts[0].index(name)) for name in ("scores", "thresholds")]
    for dark in False, True:
        page.emulate_media(color_scheme="dark" if dark else "light")
        for chart in drawn:
            assert_readable(chart, dark)
    page.emulate_media(media="print")
    assert_readable(drawn[0], dark=False)


def test_a_click_on_a_mark_lists_its_cases(visit, review):
    page = visit(review(lab.example(), "--baseline", "v7", "--candidate", "v8"))
    page.locator("#transitions svg text", has_text="fixed").click()
    expect(page.locator(".x-row")).to_have_count(9)
    page.locator("#families svg .mark-symbol.role-mark path[aria-label*='handoff']").last.click()
    expect(page.locator(".x-row")).to_have_count(19)


def test_joined_charts_are_drawn_in_a_report(visit, tmp_path):
    diff = compared(long_log(AWKWARD))
    theirs = (
        alt.Chart(pd.DataFrame({"family": AWKWARD[:1], "x": [0.9]})).mark_text(text="mine").encode(x="x", y="family")
    )
    joined = theirs & (lab.plot.transitions(diff) | lab.plot.intervals(diff) + theirs)
    page = visit(page_of([joined], tmp_path / "joined.html"))
    expect(page.locator("svg text", has_text="mine")).to_have_count(2)
    expect(page.locator("svg text", has_text="broke")).to_have_count(1)
    assert not page.locator("img").count()


def test_charts_follow_jupyterlabs_theme_even_when_reopened_or_untrusted(jupyter):
    folder, run_all = jupyter
    cells = [
        "import altair as alt, promptlab as lab\ndiff = lab.compare(lab.example(), baseline='v7', candidate='v8')",
        "lab.show.transitions(diff)",
        "theirs = alt.Chart(lab.rates(lab.example())).mark_bar().encode(x='version', y='rate')\n"
        "theirs | lab.plot.intervals(diff)",
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel)
    nbformat.write(notebook, folder / "charts.ipynb")
    page = run_all("charts")
    drawn = page.locator(".vega-embed svg.marks")

    def assert_all_readable(dark):
        expect(drawn).to_have_count(2)
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        for chart in drawn.all():
            assert_readable(chart, dark)

    assert_all_readable(dark=False)
    page.get_by_role("menuitem", name="Settings", exact=True).click()
    for item in "Theme", "JupyterLab Dark":
        page.locator(".lm-Menu").get_by_text(item, exact=True).click()
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    assert_all_readable(dark=True)

    with page.expect_response(lambda response: response.request.method == "PUT" and "/contents/" in response.url):
        page.keyboard.press("Control+s")
    page.reload()
    assert_all_readable(dark=True)

    # A change made outside Jupyter breaks the notebook's signature.
    saved = nbformat.read(folder / "charts.ipynb", 4)
    saved.cells[0].source += "\n# From a colleague"
    nbformat.write(saved, folder / "charts.ipynb")
    page.reload()
    pictures = page.locator(".jp-RenderedImage img")
    expect(pictures).to_have_count(2)
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    for picture in pictures.all():
        background, contrast = shades(picture)
        assert background > 0.5 and contrast > 0.6

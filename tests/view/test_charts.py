import json
import operator
from itertools import combinations
from pathlib import Path

import altair as alt
import pandas as pd
import pytest
from matplotlib.image import imread
from matplotlib.text import Text

import promptlab as lab
from promptlab.errors import InputError
from promptlab.view.charts.display import VEGA_LITE
from tests.logs import compare, log
from tests.view.charts import FAMILIES, compared, gallery, long_log

THEIRS = alt.Chart(pd.DataFrame({"estimate": [0.5]})).mark_rule().encode(x="estimate")


@pytest.fixture(scope="module")
def diff():
    return compared(long_log())


def shown(chart):
    data, _ = chart._repr_mimebundle_()
    assert set(data) == {VEGA_LITE, "text/plain"}
    return data[VEGA_LITE]


def test_every_chart_is_valid():
    assert all(chart.to_dict(validate=True)["config"] for chart in gallery().values())


@pytest.mark.parametrize("join", [operator.or_, operator.and_, operator.add])
def test_joined_charts_show_offline_in_either_order(diff, join):
    ours = lab.plot.intervals(diff, families=3)
    for left, right in (ours, ours), (ours, THEIRS), (THEIRS, ours):
        spec = shown(join(left, right).properties(title="Mine"))
        assert (spec["title"], spec["config"]["axis"]["labelColor"]) == ("Mine", "currentColor")


def test_a_chart_with_no_part_of_ours_is_left_to_altair(diff):
    lab.plot.transitions(diff)
    assert list((THEIRS | THEIRS)._repr_mimebundle_()) == ["text/html"]


def test_a_chart_keeps_the_width_background_and_configuration_that_it_is_given(diff):
    chart = lab.plot.intervals(diff, families=3)
    assert shown(chart)["usermeta"]["fluid"]
    spec = shown(chart.properties(width=300, background="ivory").configure_axis(labelFontSize=9))
    assert (spec["width"], spec["usermeta"]["fluid"], spec["background"]) == (300, False, "ivory")
    assert spec["config"]["axis"]["labelFontSize"] == 9 and "currentColor" not in json.dumps(spec)


def test_a_saved_picture_is_dark_on_white(diff):
    chart = lab.plot.transitions(diff)
    for picture in chart, chart | lab.plot.intervals(diff, families=3):
        picture.save("chart.png")
        pixels = imread("chart.png")
        assert pixels[0, 0].tolist() == [1, 1, 1, 1] and pixels[..., :3].max(axis=2).min() < 0.25
    chart.save("chart.svg")
    assert ">Unstable<" in Path("chart.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "cells"),
    [
        ("+", "-", [0, 2, 6, 8]),
        ("++", "-", [0, 2, 3, 5, 6, 8]),
        ("+", "--", [0, 1, 2, 6, 7, 8]),
        ("++", "--", range(9)),
    ],
)
def test_only_a_side_with_repeats_can_be_unstable(old, new, cells):
    rows = lab.plot.transitions(compare(log([old] * 4, [new] * 4))).data["values"]
    states = ["Pass", "Unstable", "Fail"]
    assert [3 * states.index(row["row"]) + states.index(row["column"]) for row in rows] == list(cells)
    assert [(row["row"], row["column"], row["cases"]) for row in rows if row["cases"]] == [("Pass", "Fail", 4)]


def test_intervals_show_sixty_families_and_say_when_there_are_more(diff):
    every, some = lab.plot.intervals(diff), lab.plot.intervals(diff, families=7)
    assert {row["family"] for row in every.data["values"]} == {"All cases", *FAMILIES}
    assert len({row["family"] for row in some.data["values"]}) == 8
    assert "The worst" not in every.to_json() and "The worst 7 of 60 families" in some.to_json()
    with pytest.raises(InputError, match="families is the most families to show"):
        lab.plot.intervals(diff, families=0)


def test_versions_that_differ_only_at_the_end_stay_two_series():
    old, new = "x" * 300 + "1", "x" * 300 + "2"
    frame = log(["+"] * 4, ["-"] * 4).replace({"version": {"old": old, "new": new}})
    chart = lab.plot.intervals(lab.compare(frame, baseline=old, candidate=new))
    assert {row["version"] for row in chart.data["values"]} == {old, new}


def test_no_text_on_the_slide_overlaps_or_leaves_the_page(diff):
    figure = lab.plot.summary(diff)
    figure.canvas.draw()
    names = [label.get_text() for label in figure.axes[1].get_yticklabels()]
    assert len(set(names)) == 11 and "The worst 10 of 60 families" in figure.axes[1].get_xlabel()
    ticks = {label for axes in figure.axes for label in axes.get_xticklabels()}
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text() and text not in ticks]
    boxes = {text: text.get_window_extent() for text in texts}
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes.values())
    assert not [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]

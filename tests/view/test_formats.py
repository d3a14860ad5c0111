"""The verdict as text, JSON, Markdown and JUnit, and results in Jupyter."""

import re
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import altair as alt
import pytest
from markdown_it import MarkdownIt

import promptlab as lab
from promptlab.view import verdicts
from promptlab.wording import numbers as figures
from tests.logs import ASSISTANT, DATA, compare, log, write

V8 = (ASSISTANT, "--baseline", "v7", "--candidate", "v8")
HOSTILE = "</script><img src=x onerror=alert(1)> @all #1 [a](b) `|` **b** https://x.example \x1b[2J $\\frac{1$"


def hostile():
    frame = log(
        ["+++"] * 3,
        ["---"] * 3,
        family=HOSTILE,
        error_type=HOSTILE,
        protected=True,
        pin_prompt=lambda v, i: f"{v}\n```\n{HOSTILE}",
    )
    frame = frame.assign(case_id=frame["case_id"] + HOSTILE, version=frame["version"] + HOSTILE)
    return lab.gate(lab.compare(frame, baseline=f"old{HOSTILE}"))


def test_json_keeps_its_contract(cli):
    result = cli("gate", *V8, "--format", "json")
    found = result.json()
    assert (result.code, found["verdict"], found["baseline"], found["candidate"], found["scope"]) == (
        1,
        "block",
        "v7",
        "v8",
        "population",
    )
    assert found["counts"] == {
        "paired": 120,
        "fixed": 9,
        "broke": 4,
        "unstable": 14,
        "unchanged": 93,
        "unscored": 0,
        "added": 0,
    }
    assert found["transitions"]["fail"] == {"pass": 9, "unstable": 2, "fail": 8}
    assert set(found["findings"][0]) == {"rule", "level", "message", "cases"}
    keys = "family cases baseline_rate candidate_rate candidate_lower candidate_upper"
    keys += " delta delta_lower delta_upper p_value p_adjusted"
    assert all(row.keys() >= set(keys.split()) for row in [found["overall"], *found["families"]])
    alone = cli("gate", ASSISTANT, "--candidate", "v9", "--format", "json").json()
    assert (alone["verdict"], alone["baseline"], alone["overall"]["delta"]) == ("pass", None, None)


@pytest.mark.parametrize("format", verdicts.FORMATS)
def test_every_format_gives_the_same_exit_code_and_names_the_policy(cli, format):
    write("promptlab.toml", "")
    log("+++", "+??").to_csv("gaps.csv", index=False)
    for arguments, code in (V8, 1), ((*V8[:-1], "v9"), 0), (("gaps.csv", "--baseline", "old"), 3):
        result = cli("gate", *arguments, "--format", format)
        assert result.code == code and "promptlab.toml" in result.out


def test_junit_fails_on_a_block_and_is_valid_whatever_the_log_holds():
    suite = ElementTree.fromstring(verdicts.junit(hostile()))[0]
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("5", "3", "1")
    assert "<img src=x" in suite[1][0].text


def test_log_text_cannot_add_markup_or_mention_anyone_in_markdown():
    html = MarkdownIt("commonmark").enable("table").render(verdicts.markdown(hostile()))
    prose = re.sub(r"<pre>.*?</pre>", "", html, flags=re.DOTALL)
    assert "onerror" in prose and not re.search(r"<(img|a|code|script)\b|<strong>b<|@\w|#\d|https:/", prose)


def test_markdown_fits_in_a_comment():
    frame = log(
        ["+++"] * 600,
        ["---"] * 600,
        family=lambda v, i: f"{i // 2}" + "@" * 300,
        error_type=lambda v, i: f"{i}" + "語" * 300,
    )
    comment = verdicts.markdown(lab.gate(compare(frame)))
    assert comment.startswith("### BLOCK") and len(comment.encode()) < 65_536


def test_log_text_cannot_steer_a_terminal_or_a_notebook():
    verdict = hostile()
    assert "\x1b" not in verdicts.text(verdict)
    for html in (verdict._repr_html_(), verdict.comparison._repr_html_(), lab.show.pins(verdict.comparison).html()):
        assert "&lt;img src=x" in html and "<img" not in html
    assert "text/html" not in lab.plot.intervals(verdict).properties(title="mine")._repr_mimebundle_()


def test_a_four_column_log_has_only_the_basic_sections():
    diff = compare(log(["++-", "+++"], ["+++", "+++"]))
    names = "card corrected transitions families checks where cases error_types outputs price pins method"
    assert [name for name in names.split() if getattr(lab.show, name)(diff)] == ["transitions", "cases", "method"]


def test_no_difference_says_what_could_have_been_missed(cli):
    assert "could miss a true change of up to 9.6 points" in " ".join(cli("gate", *V8).out.split())


def test_charts_are_valid_and_mark_both_scopes_and_the_thresholds():
    diff = lab.compare(DATA / "router.csv", baseline="v3", candidate="v4", policy=DATA / "router.toml")
    history = lab.history(DATA / "router.csv")
    charts = [
        lab.plot.intervals(diff),
        lab.plot.transitions(diff),
        lab.plot.outputs(diff),
        lab.plot.trends(history),
        lab.plot.case_map(history),
    ]
    assert all(isinstance(chart, alt.LayerChart) and chart.to_dict(validate=True) for chart in charts)
    rows = charts[0].data["values"]
    assert (len(rows), {row["threshold"] for row in rows}) == (5 * 2 * 2, {0.8, 0.78, 0.7, 0.72})


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_the_slide_draws_log_text_as_text(ending):
    figure = lab.plot.summary(hostile())
    figure.savefig(f"slide.{ending}")
    assert figure.texts[0].get_text() == "Block" and Path(f"slide.{ending}").stat().st_size > 5000


def test_rates_in_each_format(cli):
    assert re.search(r"v8 +120 +360 +311 +0 +86.4% +79.1–91.4%", cli("rates", ASSISTANT).out)
    assert len(cli("rates", ASSISTANT, "--by", "family", "--format", "json").json()) == 20
    write("a.csv", "case_id,passed,family\na,1,=cmd()\n")
    assert cli("rates", "a.csv", "--by", "family", "--format", "csv").out.splitlines()[1].startswith("a,'=cmd(),1,")


def test_init_keeps_the_categories_that_pass(cli):
    write("log.csv", "case_id,grade\n1,A\n2,B\n3,C\n")
    write("promptlab.toml", 'passing.grade = ["A", "B"]')
    assert cli("init", "log.csv", "--out", "own.toml").code == 0
    assert tomllib.loads(Path("own.toml").read_text())["passing"] == {"grade": ["A", "B"]}


def test_init_writes_a_policy_that_changes_nothing_and_whose_suggestions_all_work(cli):
    columns = {
        "family": lambda v, i: ['say "hi"', "a.b"][i % 2],
        "check_json": True,
        "cost": 0.1,
        "error_type": "wrong",
    }
    log(["+++"] * 59 + ["+--"], ["+++"] * 60, protected=lambda v, i: i == 0, **columns).to_csv("log.csv", index=False)
    assert cli("init", "log.csv", "--baseline", "old").code == 0
    assert cli("gate", "log.csv", "--baseline", "old").code == 0 and cli("init", "log.csv").code == 2
    chosen = re.sub(r"(?m)^# (?!The|split|calibration)(?=\S.* = )", "", Path("promptlab.toml").read_text())
    assert tomllib.loads(chosen)["thresholds"]["family"].keys() == {'say "hi"', "a.b"}
    write("promptlab.toml", chosen)
    assert cli("gate", "log.csv", "--baseline", "old").code == 0


def test_figures_do_not_round_a_difference_away():
    assert [figures.percent(x) for x in (0.99996, 1, 0.00001, None)] == ["99.99%", "100.0%", "0.01%", "–"]
    assert figures.percent(1 / 2361) == "0.04%"
    assert [figures.points(x) for x in (-0.0002, 0, 0.0667)] == ["−0.02", "0.0", "+6.7"]
    assert [figures.decimal(x, 2, signed=True) for x in (-1.277, 0, 0.00042)] == ["−1.28", "0.00", "+0.0004"]
    assert [figures.amount(x) for x in (0.000123456, 1234.5, 100, -2.5)] == ["0.000123", "1,234", "100", "−2.5"]

"""A page's figures agree with one another, and what says nothing is left out."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from promptlab.wording.phrases import listing
from tests.logs import DATA, LONG_VERSIONS, compare, log, long_names


def test_a_row_adds_up_when_the_versions_have_different_cases():
    frame = log(["+"] * 30 + ["-"] * 10, ["+"] * 32 + ["-"] * 18, family="all", cost=lambda _, i: 1 + 9 * (i >= 40))
    Path("promptlab.toml").write_text("[thresholds]\noverall = 0.6")
    diff = compare(frame)
    assert "75.0% → 80.0%" in repr(lab.show.summary(lab.gate(diff)))
    assert "On all its 50, new has 64.0%." in " ".join(repr(lab.show.summary(lab.gate(diff))).split())
    assert re.search(
        r"All cases +40 +75.0% +80.0% \S+ +\+5.0 .* not met 60% \(on all 50 cases\)", repr(lab.show.families(diff))
    )
    assert re.search(r"Cost +1 +1 +0 ", repr(lab.show.price(diff)))


@pytest.mark.parametrize("named", [[], ["--candidate", "run"]])
def test_the_command_under_method_gives_the_same_verdict(cli, named):
    pd.DataFrame({"case_id": list("abc"), "passed": True, "protected": True}).to_csv("run.csv", index=False)
    diff = lab.compare("run.csv", candidate="run" if named else None)
    [command] = re.findall(r"promptlab review (.*)", repr(lab.show.method(diff)))
    assert cli("gate", *shlex.split(command), "--format", "json").json()["verdict"] == lab.gate(diff).verdict


def test_a_change_deep_in_a_long_prompt_is_shown():
    shown = repr(lab.show.pins(lab.compare(long_names(), baseline=LONG_VERSIONS[0], candidate=LONG_VERSIONS[1])))
    assert "-Never promise." in shown and "+Always promise." in shown
    assert re.search(r"…\S.*Never promise\. +….*Always promise\.", shown)


def test_at_one_attempt_nothing_is_unstable_and_the_warning_is_given_once():
    diff = compare(log(["+"] * 30, ["-"] * 2 + ["+"] * 28))
    page = lab.show.summary(lab.gate(diff)).html() + lab.show.transitions(diff).html()
    assert "Unstable" not in page and len(re.findall("too few attempts|fewer than three", page)) == 1


def test_free_text_that_is_now_and_then_the_same_has_no_agreement():
    diff = compare(log(["+"] * 100, ["+"] * 100, output=lambda version, i: f"{version * (i > 0)} answer number {i}"))
    assert not lab.show.outputs(diff)


def test_spellings_are_under_method_and_not_on_the_first_screen():
    diff = compare(log(["+"], ["+"]).rename(columns={"case_id": "Test ID"}))
    assert "Test ID" not in repr(lab.show.summary(lab.gate(diff)))
    assert "'Test ID' as case_id" in repr(lab.show.method(diff))


def test_a_list_of_long_ids_keeps_what_tells_them_apart():
    ids = [f"{'tests/integration/' * 6}test_{n}[a]" for n in range(3)]
    assert [re.search(r"\d\[a]$", name)[0] for name in listing(ids).split(", ")] == ["0[a]", "1[a]", "2[a]"]
    assert listing(ids[:1]).endswith("test_0[a]")


def said(section):
    return " ".join(repr(section).split())


def test_missing_cases_are_reported_once():
    verdict = lab.gate(compare(log(["+"] * 40, ["+"] * 20 + ["?"] * 20)))
    assert {"unscored_cases", "unscored_attempts"} <= {finding.rule for finding in verdict.findings}
    shown = said(lab.show.summary(verdict))
    assert "has no verdict for 20" in shown and "are missing or unscored" not in shown


def test_a_small_p_beside_no_clear_change_is_explained():
    diff = lab.compare(DATA / "router.csv", baseline="v1", candidate="v2")
    assert "has p = 0.0156, but is not called clear, because its interval includes 0" in said(lab.show.overview(diff))


def rivals(**passes):
    """Of 100 cases, each version passes the first so many."""
    rows = [(name, case, case < count) for name, count in passes.items() for case in range(100)]
    return pd.DataFrame(rows, columns=["model", "case_id", "passed"])


def test_a_history_says_what_changed_and_allows_for_the_number_of_rivals():
    history = lab.history(rivals(a=50, b=56, c=80, d=20, e=50))
    first_screen = said(lab.show.history(history))
    assert first_screen.startswith("Compared with a: c is better; d is worse; b and e are not clearly different.")
    assert history.overall.loc[1, ["p_value", "p_adjusted"]].tolist() == pytest.approx([2 / 2**6, 4 / 2**6])
    assert "as version" not in first_screen and "'model' as version" in said(lab.show.history_method(history))


def test_a_history_of_releases_speaks_of_the_latest(cli):
    rivals(a=50, b=80).to_csv("runs.csv", index=False)
    cli("accept", "runs.csv", "--candidate", "a")
    alone = said(lab.show.history(lab.history()))
    assert alone.startswith("a is the only release so far.") and "Broke" not in alone
    cli("accept", "runs.csv", "--candidate", "b")
    assert said(lab.show.history(lab.history())).startswith("The latest release, b, is better than a (+30.0 points).")


def test_a_version_that_passes_next_to_nothing_is_no_bargain():
    frame = rivals(dear=90, fair=60, useless=2)
    shown = said(
        lab.show.ranking(lab.rank(frame.assign(cost=frame["model"].map({"dear": 9, "fair": 3, "useless": 1}))))
    )
    assert "If cost matters more, fair gets 60.0%" in shown and "useless" not in shown


def test_a_table_too_wide_for_the_terminal_is_cut_between_its_columns(monkeypatch):
    section = lab.show.families(lab.compare(DATA / "assistant.csv", baseline="v7", candidate="v8"))
    piped = repr(section)
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = repr(section)
    assert max(map(len, shown.splitlines())) <= 60 < max(map(len, piped.splitlines()))
    assert set(shown.split()) == set(piped.split()) and shown.count("All cases") > 1


@pytest.mark.parametrize(("versions", "signs"), [(3, {"0–0.2", "0.8–1"}), (20, {""})])
def test_a_case_map_writes_only_what_fits_its_cells(versions, signs):
    rows = [(f"v{i}", case, 0.01 * case + 0.85 * (i % 2)) for i in range(versions) for case in range(12)]
    chart = lab.plot.case_map(lab.history(pd.DataFrame(rows, columns=["version", "case_id", "score"])))
    assert {cell["sign"] for cell in chart.data["values"]} == signs

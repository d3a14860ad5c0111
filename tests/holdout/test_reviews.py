import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import ASSISTANT, DATA, ROOT, write
from tests.reviews import decision, protected_breaks

STORED = ROOT / "tests/fixtures/stored/reviews-1.csv"
"""Constructed: it overturns the fix of OA-019 and confirms the break of OA-010."""
EXAMPLE = (ASSISTANT, "--baseline", "v7", "--candidate", "v8")


def compare(logs=ASSISTANT, reviews=STORED, **options):
    return lab.compare(logs, baseline="v7", candidate="v8", reviews=reviews, **options)


def edited(name, **cells):
    table = pd.read_csv(STORED, dtype=str).iloc[1:].assign(**cells)
    return write(name, table.to_csv(index=False))


def test_an_exported_file_changes_the_counts_and_says_who_read_what():
    diff = compare()
    assert (diff.counts["fixed"], diff.counts["broke"]) == (8, 4)
    assert list(diff.notes) == [
        f"{STORED}: 2 flips of v7 → v8 read by reviewer-a; 1 verdict overturned: OA-019 in v8 (pass → fail)."
    ]
    attempts = diff.attempts(["OA-019"]).query("version == 'v8'")
    assert not attempts["passed"].any() and list(attempts["before_review"]) == ["pass"] * 3


def test_the_policy_can_name_the_file(cli):
    shutil.copy(STORED, "read.csv")
    write("promptlab.toml", 'reviews = "read.csv"')
    result = cli("gate", ASSISTANT, "--baseline", "v7", "--candidate", "v8", "--format", "json", "--no-text")
    assert result.json()["counts"]["fixed"] == 8


@pytest.mark.parametrize("column", ["output", "input", "expected"])
def test_a_review_does_not_hold_for_another_run(column):
    frame = lab.load(ASSISTANT)
    frame.loc[frame["case_id"] == "OA-019", column] += " More."
    diff = compare(frame)
    assert diff.counts["fixed"] == 9
    assert "1 review no longer matches an output" in diff.notes[-1]


def test_a_log_without_outputs_takes_no_review():
    diff = compare(lab.load(ASSISTANT).drop(columns="output"))
    assert diff.counts["fixed"] == 9 and "2 reviews no longer match" in diff.notes[-1]


@pytest.mark.parametrize("text", [True, False])
def test_applying_twice_changes_nothing_more(text):
    diff = compare(lab.load(ASSISTANT, reviews=STORED, text=text))
    assert (diff.counts, diff.notes) == (compare().counts, compare().notes)


def test_rows_keep_their_order_and_shards_agree():
    plain = lab.load(ASSISTANT)
    keys = ["version", "case_id", "repeat"]
    assert lab.load(ASSISTANT, reviews=STORED)[keys].equals(plain[keys])
    for version, rows in plain.groupby("version"):
        write(f"runs/{version}.csv", rows.to_csv(index=False))
    with ThreadPoolExecutor(2) as pool:
        assert compare("runs", executor=pool).counts == compare().counts
        write("runs/v9.csv", plain[plain["version"] == "v9"].drop(columns="input").to_csv(index=False))
        assert compare("runs", executor=pool).counts == compare().counts


def test_reviews_of_sealed_cases_stay_sealed():
    split = DATA / "assistant-split.csv"
    held = pd.read_csv(split).query("split == 'held_out'")["case_id"].iloc[0]
    diff = compare([ASSISTANT, DATA / "assistant-held-out.csv"], edited("r.csv", case_id=held), split=split)
    assert held not in str(lab.show.cases(diff).html()) and "review" not in " ".join(diff.notes[1:])


def test_a_folder_joins_reviewers_and_a_dispute_is_inconclusive():
    edited("all/a.csv")
    edited("all/b.csv", reviewer="reviewer-b")
    assert "1 flip of v7 → v8 read by reviewer-a, reviewer-b; 1 verdict" in compare(reviews="all").notes[0]
    edited("all/b.csv", verdict="pass", reviewed_at="2099-01-01T00:00:00.000Z")
    assert compare(reviews="all").counts["fixed"] == 9
    edited("all/b.csv", verdict="pass", reviewer="reviewer-b")
    verdict = lab.gate(compare(reviews="all"))
    [dispute] = [finding for finding in verdict.findings if finding.rule == "reviews_disagree"]
    assert (dispute.level, dispute.cases, verdict.comparison.counts["fixed"]) == ("inconclusive", ["OA-019"], 9)
    assert "reviewer-a says fail, reviewer-b says pass" in dispute.message


def test_several_paths_all_apply(cli):
    stored = pd.read_csv(STORED, dtype=str)
    write("a.csv", stored.iloc[:1].to_csv(index=False))
    edited("more/b.csv", reviewer="reviewer-b")
    said = "2 flips of v7 → v8 read by reviewer-a, reviewer-b; 1 verdict overturned"
    diff = compare(reviews=["a.csv", "more"])
    assert said in diff.notes[0] and "--reviews a.csv --reviews more" in lab.show.method(diff).html()
    assert said in cli("gate", *EXAMPLE, "--reviews", "a.csv", "--reviews", "more").out
    write("rules/promptlab.toml", 'reviews = ["../a.csv", "../more"]')
    assert said in cli("gate", *EXAMPLE, "--policy", "rules/promptlab.toml").out
    with pytest.raises(lab.InputError, match="a list of paths"):
        compare(reviews=stored)


def test_a_held_out_case_that_the_log_lacks_is_sealed_too():
    split = DATA / "assistant-split.csv"
    held = pd.read_csv(split).query("split == 'held_out'")["case_id"].iloc[0]
    sheet = edited("r.csv", case_id=held)
    assert held not in lab.show.cases(compare(reviews=sheet, split=split)).html()
    frame = lab.load([ASSISTANT, DATA / "assistant-held-out.csv"], split=split)
    assert held not in lab.show.cases(compare(frame, sheet)).html()


def test_notes_and_added_columns_are_text():
    sheet = edited("r.csv", note="a private note", ticket="a private ticket")
    assert lab.show.cases(compare(reviews=sheet)).html().count("a private") == 2
    assert "a private" not in lab.show.cases(compare(reviews=sheet, text=False)).html()


def test_flips_are_those_of_this_comparison_whatever_the_sheet_says():
    sheet = edited("r.csv", change="unchanged", comparison="v1 → v2")
    assert "1 flip of v7 → v8 read" in compare(reviews=sheet).notes[0]
    other = lab.compare(ASSISTANT, baseline="v7", candidate="v9", reviews=STORED)
    assert "0 flips of v7 → v9 and 2 other cases read" in other.notes[0]


def overturning(frame, *names, verdict="pass"):
    """A sheet in which each of `names` decides one case of the version `new`."""
    rows = [decision(frame, case, name, verdict) for case, name in zip(["c0", "c1"], names, strict=False)]
    return write("r.csv", pd.DataFrame(rows).to_csv(index=False))


def gate(frame, **options):
    return lab.gate(lab.compare(frame, baseline="old", candidate="new", **options))


@pytest.mark.parametrize("form", ["text", "markdown", "json", "junit"])
def test_a_block_that_review_lifted_is_never_a_plain_pass(cli, form):
    frame = protected_breaks()
    frame.to_csv("log.csv", index=False)
    sheet = overturning(frame, "Ann", "Bo")
    result = cli("gate", "log.csv", "--baseline", "old", "--candidate", "new", "--reviews", sheet, "--format", form)
    assert result.code == 0 and "warn" in result.out.lower()
    assert "The verdict was Block before the review by Ann and Bo" in result.out
    assert "2 protected cases broke" in result.out


@pytest.mark.parametrize("text", [True, False])
def test_the_first_line_says_who_changed_the_verdict_and_from_what(text):
    frame = protected_breaks()
    verdict = gate(frame, reviews=overturning(frame, "Ann", "Bo"), text=text)
    assert (verdict.verdict, verdict.turned.before, verdict.turned.reviewers) == ("warn", "block", ("Ann", "Bo"))
    assert "Review by Ann and Bo changed the verdict from Block." in lab.show.summary(verdict).html()
    assert gate(frame, reviews=overturning(frame, "Ann")).turned is None


def test_a_review_that_stops_a_release_says_so():
    frame = protected_breaks().assign(passed=True)
    verdict = gate(frame, reviews=overturning(frame, "Ann", verdict="fail"))
    assert (verdict.verdict, verdict.turned.before) == ("block", "pass")


@pytest.mark.parametrize("names", [("", ""), ("Ann", "")])
def test_an_overturn_with_no_name_counts_and_lifts_no_block(names):
    frame = protected_breaks()
    verdict = gate(frame, reviews=overturning(frame, *names))
    assert (verdict.verdict, verdict.findings[0].rule, verdict.comparison.broke) == ("block", "review_unnamed", [])
    assert "c1 in new (fail → pass)" in verdict.findings[0].message
    assert "an unnamed reviewer" in verdict.comparison.notes[0]


def test_a_sheet_with_no_reviewer_column_opens():
    write("r.csv", pd.read_csv(STORED, dtype=str)[["version", "case_id", "fingerprint", "verdict"]].to_csv(index=False))
    assert compare(reviews="r.csv").counts["fixed"] == 8


def test_a_loaded_frame_does_not_hide_its_reviews():
    frame = protected_breaks()
    sheet = overturning(frame, "Ann", "Bo")
    loaded = lab.load(frame, reviews=sheet)
    assert gate(loaded).turned.reviewers == ("Ann", "Bo")
    assert gate([rows for _, rows in loaded.groupby("version")]).turned.before == "block"
    loaded.to_csv("saved.csv", index=False)
    assert (gate("saved.csv").verdict, gate("saved.csv").turned.before) == ("warn", "block")
    assert "Ann and Bo may have changed" in gate(loaded.drop(columns="before_review")).findings[0].message


@pytest.mark.parametrize("text", [True, False])
def test_a_table_without_text_does_not_hide_its_reviews(cli, text):
    frame = protected_breaks()
    frame.to_csv("log.csv", index=False)
    cli("convert", "log.csv", "--reviews", overturning(frame, "Ann", "Bo"), "--no-text", "--out", "bare.csv")
    cli("convert", "bare.csv", "--no-text", "--out", "again.parquet")
    for table in "bare.csv", "again.parquet", lab.load(frame, reviews="r.csv", text=False):
        verdict = gate(table, text=text)
        assert (verdict.verdict, verdict.turned.before) == ("warn", "block")
    unsigned = lab.load(frame, reviews=overturning(frame, "Ann", ""), text=False)
    assert gate(unsigned, text=text).verdict == "block"
    assert "private" not in lab.load(frame.assign(before_review="private"), text=False).to_csv()


def test_review_is_weighed_against_an_accepted_release():
    frame = protected_breaks().assign(input="Why?")
    sheet = overturning(frame, "Ann", "Bo")
    lab.accept(frame.query("version == 'old'"))
    verdict = lab.gate(lab.compare(frame.query("version == 'new'"), reviews=sheet))
    assert (verdict.verdict, verdict.turned.before) == ("warn", "block")


def test_a_held_out_verdict_says_that_review_cleared_the_protected_cases():
    frame = protected_breaks()
    sheet = overturning(frame, "Ann", "Bo")
    write("split.csv", "case_id,split\n" + "".join(f"c{i},{'dev' if i < 20 else 'held_out'}\n" for i in range(100)))
    verdict = gate(frame, reviews=sheet, split="split.csv", held_out=True)
    assert (verdict.verdict, verdict.turned.before) == ("warn", "block")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"verdict": "maybe"}, "line 2: verdict is 'maybe'"),
        ({"verdict": ""}, "line 2 has no verdict"),
        ({"fingerprint": ""}, "line 2 has no fingerprint"),
        ({"format": "reviews-2"}, "format is 'reviews-2'.*Upgrade"),
    ],
)
def test_a_bad_row_is_named(cells, message):
    with pytest.raises(lab.InputError, match=message):
        compare(reviews=edited("r.csv", **cells))


def test_a_file_that_is_not_reviews_is_refused():
    with pytest.raises(lab.InputError, match="fingerprint, verdict"):
        compare(reviews=ASSISTANT)
    with pytest.raises(lab.InputError, match=r"absent\.csv"):
        compare(reviews="absent.csv")


def test_overturning_a_protected_break_outweighs_the_check_that_failed():
    frame = protected_breaks()
    frame["check_tone"] = frame["passed"]
    reviews = pd.DataFrame([decision(frame, case, "reviewer-a", "pass") for case in frame["case_id"].unique()[:2]])
    reviews.to_csv("reviews.csv", index=False)
    verdict = lab.gate(lab.compare(frame, baseline="old", reviews="reviews.csv"))
    assert (verdict.turned.before, verdict.verdict) == ("block", "warn")


def divided():
    """The last 20 cases are held out by the log's own column, and the candidate fails c99."""
    frame = protected_breaks()
    frame["passed"] = (frame["version"] == "old") | (frame["case_id"] != "c99")
    return frame.assign(split=["held_out" if int(case[1:]) >= 80 else "dev" for case in frame["case_id"]])


def of_both_sides(frame):
    rows = [decision(frame, case, "Ann", "pass", note=f"note on {case}") for case in ("c5", "c99")]
    return write("r.csv", pd.DataFrame(rows).to_csv(index=False))


def test_a_review_of_a_releases_held_out_case_is_sealed_beside_a_log_that_lacks_it():
    frame = divided()
    gate(frame, held_out=True)
    lab.accept(frame, baseline="old")
    dev_only = frame.query("version == 'new' and split == 'dev'").drop(columns="split")
    page = lab.show.cases(lab.compare(dev_only, reviews=of_both_sides(frame))).html()
    assert "note on c5" in page and "note on c99" not in page


@pytest.mark.parametrize("held_out", [False, True])
def test_a_page_says_when_its_export_cannot_replace_the_reviews(held_out):
    frame = divided()
    sheet = of_both_sides(frame)
    assert "lacks 1 review" in lab.show.cases(gate(frame, reviews=sheet, held_out=held_out).comparison).html()
    assert "page lacks" not in lab.show.cases(gate(frame.drop(columns="split"), reviews=sheet).comparison).html()


def test_a_release_keeps_the_reviews_of_both_sides():
    frame = divided()
    sheet = of_both_sides(frame)
    gate(frame, held_out=True)
    lab.accept(frame, baseline="old", reviews=sheet)
    worse = frame.query("version == 'new'").assign(version="next")
    assert lab.compare(worse, held_out=True).broke == ["c99"]


def test_the_ledger_says_who_cleared_a_release():
    frame = protected_breaks()
    entry = lab.accept(frame, baseline="old", reviews=overturning(frame, "Ann", "Bo"))
    assert (entry.verdict, entry.reason) == ("warn", "Review by Ann and Bo changed the verdict from Block.")


def test_an_overturn_with_no_name_is_not_stored(cli):
    frame = protected_breaks()
    frame.to_csv("log.csv", index=False)
    sheet = overturning(frame, "Ann", "")
    for command in ("convert", "--out", "tidy.csv"), ("accept", "--baseline", "old", "--reason", "Urgent"):
        result = cli(*command, "log.csv", "--reviews", sheet)
        assert result.code == 2 and "nobody signed 1 verdict overturned: c1" in result.err
    assert sorted(path.name for path in Path().iterdir()) == ["log.csv", "r.csv"]


def test_a_reviewed_copy_of_held_out_results_is_no_second_scoring():
    frame = divided()
    loaded = lab.load(frame, held_out=True, reviews=of_both_sides(frame))
    loaded.to_csv("saved.csv", index=False)
    assert gate(loaded).comparison.broke == gate("saved.csv", held_out=True).comparison.broke == []
    assert len(lab.ledger().entries) == 2

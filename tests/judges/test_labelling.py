"""Labelling: what is drawn, what stays hidden, how it is saved, and how it comes back."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from promptlab.judges.label_store import LabelStore

RUN = lab.example("judge-run.csv")
STORED = Path(__file__).parents[1] / "fixtures/stored"


def data_in(page):
    found = re.search(r'<div class="x-host">\s*<script type="application/json">(.*?)</script>', page, re.DOTALL)
    return json.loads(found[1])


def give(labeller, place, label, seen=""):
    """Send what the page sends, and give the kernel's refusal, if any."""
    replies = []
    labeller.send = replies.append
    message = {"label_id": labeller._data["ids"][place], "label": label, "sample": "random", "seen": seen}
    labeller._answer(None, message, None)
    return replies[0]["error"]


def secret_log(cases=30, **columns):
    rows = [
        {"version": f"SECRET-{side}", "case_id": f"SECRET-{n}", "input": f"ask {n}", "output": f"{word} {n}"}
        for n in range(cases)
        for side, word in (("a", "old"), ("b", "new"))
    ]
    log = pd.DataFrame(rows).assign(reason="SECRET reason", family="SECRET family", **columns)
    log.to_csv("SECRET.csv", index=False)
    return log


@pytest.mark.parametrize(
    ("columns", "kind", "choices"),
    [
        ({"passed": [True, False] * 30}, "binary", ["pass", "fail"]),
        ({"score": [2, 4.4321, 5] * 20}, "rating", ["1", "2", "3", "4", "5"]),
        ({"preference": "SECRET-a"}, "pairwise", ["1", "2", "tie"]),
    ],
)
def test_the_kind_follows_the_log_and_nothing_tells_of_a_version_or_a_verdict(cli, columns, kind, choices):
    secret_log(**columns)
    assert cli("label", "SECRET.csv", "--out", "page.html").code == 0
    page, labeller = Path("page.html").read_text(), lab.label("SECRET.csv")
    assert not re.search("SECRET|4321", page + json.dumps(labeller.get_state()) + repr(labeller))
    assert (data_in(page)["labels"], data_in(page)["choices"]) == (kind, choices)
    assert data_in(page)["texts"] == labeller._data["texts"]


def test_the_draw_depends_on_neither_the_verdicts_nor_the_order_of_rows():
    log = secret_log(passed=[True, False] * 30)
    other = log.assign(passed=~log["passed"])[::-1]
    assert lab.label(log, rows=20)._data["ids"] == lab.label(other)._data["ids"][:20]


def test_ratings_come_case_by_case_so_that_both_versions_are_labelled():
    texts = lab.label(secret_log(score=[2, 4, 5] * 20), rows=20)._data["texts"]
    assert [text["input"] for text in texts[::2]] == [text["input"] for text in texts[1::2]]
    assert {text["output"][:3] for text in texts[::2]} == {"old", "new"}


def test_an_output_that_is_a_class_is_not_shown():
    log = secret_log().assign(output=["spam", "ham"] * 30, expected="ham")
    data = lab.label(log, classes=["spam", "ham"])._data
    assert {name for text in data["texts"] for name in text} == {"input"}


def test_sealed_cases_are_not_drawn():
    log = secret_log(passed=True, split=["dev"] * 20 + ["held_out"] * 40)
    assert {text["input"] for text in lab.label(log)._data["texts"]} == {f"ask {n}" for n in range(10)}


def test_the_page_says_what_did_not_fit_and_replaces_only_its_own(cli):
    secret_log(150, passed=True).assign(output="x" * 19_000).to_csv("long.csv", index=False)
    for _ in range(2):
        assert re.search(r"first 2\d\d of the 300", cli("label", "long.csv", "--out", "page.html").out)
    Path("page.html").write_text("mine")
    assert cli("label", "long.csv", "--out", "page.html").code == 2
    assert cli("label", "long.csv", "--no-text").code == 2


def test_people_and_tabs_share_a_file_and_it_calibrates():
    ann, tab, bob = (lab.label(RUN, human=name) for name in ("ann", "ann", "bob"))
    for place in range(6):
        assert not give(ann, place, "pass") and not give(bob, place + 3, "fail")
    assert "that label was kept" in give(tab, 0, "fail")
    assert not give(tab, 1, "", seen="pass") and not give(tab, 4, "", seen="pass")
    assert lab.label(RUN, human="ann").labels["ann"].tolist() == ["pass"] * 4
    result = lab.calibrate(ann.file, human=["ann", "bob"], log=RUN)
    assert len(result.labels) == 8 and set(result.labels["label:sample"]) == {"random"}


def test_writers_at_the_same_time_lose_nothing():
    store = LabelStore(Path("labels.csv"), "human", ("-1", "1"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.save(f"O{n}", "-1", "random", ""), range(20)))
    assert store.read() == {f"O{n}": {"label": "-1", "sample": "random"} for n in range(20)}


@pytest.mark.parametrize("content", ["case_id,human\na,pass\n", "label_id,human\nO1,4\n"])
def test_another_kind_of_file_is_left_alone(content):
    Path("labels.csv").write_text(content)
    with pytest.raises(lab.InputError, match="another save_to="):
        lab.label(RUN)
    assert Path("labels.csv").read_text() == content


@pytest.mark.parametrize("preference", [["SECRET-b"] * 2, [None, "candidate"], ["SECRET-b", None]])
def test_shuffled_sides_are_mapped_back(preference):
    log = secret_log(preference=preference * 30)
    labeller = lab.label(log)
    new_first = [text["output_1"].startswith("new") for text in labeller._data["texts"]]
    assert 8 < sum(new_first) < 22
    for place, is_first in enumerate(new_first):
        prefers_new = place >= 5
        give(labeller, place, "1" if is_first == prefers_new else "2")
    result = lab.calibrate(labeller.file, judge="preference", log=log)
    wrong = result.disagreements
    assert (len(result.labels), len(wrong)) == (30, 5)
    assert set(wrong["input"]) == {text["input"] for text in labeller._data["texts"][:5]}
    assert wrong["output_1"].str.startswith("old").all() and wrong["output_2"].str.startswith("new").all()
    hidden = lab.calibrate(labeller.file, judge="preference", log=log, text=False)
    assert not re.search(r"(old|new) \d", hidden.labels.to_csv() + lab.show.disagreements(hidden).html())


def test_a_sheet_of_format_1_still_matches():
    result = lab.calibrate(STORED / "sheet-1.csv", log=RUN)
    assert sorted(result.labels["output"]) == sorted(pd.read_csv(STORED / "sheet-1.csv")["output"])


def test_reviews_are_labels_that_were_picked():
    reviews = pd.read_csv(STORED / "reviews-1.csv")
    for log in lab.example(), None:
        result = lab.calibrate(STORED / "reviews-1.csv", log=log)
        assert sorted(result.labels["case_id"]) == sorted(reviews["case_id"])
        assert set(result.labels["label:sample"]) == {"picked"} and "picked" in result.problem


def test_a_blind_label_stands_over_a_review_of_the_same_output():
    reviewed = lab.calibrate(STORED / "reviews-1.csv", log=lab.example()).labels
    blind = reviewed[["label_id"]][:1].assign(human=~reviewed["truth"][:1], sample="random")
    labels = lab.calibrate([STORED / "reviews-1.csv", blind], log=lab.example()).labels.set_index("label_id")
    own = labels.loc[blind["label_id"].iloc[0]]
    assert (own["truth"], own["label:sample"]) == (blind["human"].iloc[0], "random")


def test_files_may_overlap_unless_one_column_has_two_labels():
    names = pd.DataFrame({"label_id": lab.label(RUN, rows=9)._data["ids"]})
    passes, failures = names.assign(ann="pass"), names.assign(bob="fail")
    assert len(lab.calibrate([passes, passes, failures], human=["ann", "bob"], log=RUN).labels) == 9
    with pytest.raises(lab.InputError, match="labelled twice, differently"):
        lab.calibrate([passes, names.assign(ann="fail")], human="ann", log=RUN)


@pytest.mark.parametrize("first_tab", [{"Read me": ["Label each row."]}, {"case_id": ["a"], "input": ["b"]}])
def test_labels_on_a_workbooks_second_tab(first_tab):
    with pd.ExcelWriter("labels.xlsx") as book:
        pd.DataFrame(first_tab).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame({"judge": [1, 0, 1], "Human": [1, 0, 0]}).to_excel(book, sheet_name="Labels", index=False)
    assert lab.calibrate("labels.xlsx").tpr == 0.5


def test_every_disagreement_is_in_the_page_whole_and_none_is_held_out():
    labels = pd.DataFrame({"case_id": [f"c{n}" for n in range(400)], "judge": [1, 0] * 200, "human": [0, 1] * 200})
    labels = labels.assign(output="word " * 400 + labels["case_id"], reason="why", split=["dev"] * 300 + ["test"] * 100)
    data = data_in(lab.show.disagreements(lab.calibrate(labels)).html())
    assert {text["output"] for text in data["texts"]} == set(labels["output"][:300])
    assert {name: len(places) for name, places in data["flags"].items()} == {
        "missed failures": 150,
        "false alarms": 150,
    }


def test_choices_that_do_not_say_which_version_is_first_are_refused():
    log = secret_log(preference="SECRET-b")
    labels = pd.DataFrame({"case_id": log["case_id"].unique(), "human": ["1", "2", "tie"] * 10})
    with pytest.raises(lab.InputError, match="Add the columns version_1 and version_2"):
        lab.calibrate(labels, log=log)


def test_a_refused_draw_spends_no_scoring():
    log = secret_log(passed=True, split=["dev"] * 20 + ["held_out"] * 40)
    with pytest.raises(lab.InputError, match="classes"):
        lab.label(log, kind="class", held_out=True, ledger="ledger.jsonl")
    assert not Path("ledger.jsonl").exists()
    assert len(lab.label(log, held_out=True, ledger="ledger.jsonl")._data["ids"]) == 40
    assert len(lab.ledger(ledger="ledger.jsonl").entries) == 2


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"passed": [True, False] * 30}, ["--human", "ann"]),
        ({"score_tone": [2, 4, 5] * 20}, []),
        ({"preference": ["SECRET-a"] * 30 + ["SECRET-b"] * 30}, []),
        ({"output": ["spam", "ham"] * 30, "expected": ["ham", "ham", "spam", "spam"] * 15}, ["--kind", "class"]),
    ],
)
def test_the_command_that_the_page_comes_with_runs(cli, columns, options):
    secret_log(**columns)
    _, *command = cli("label", "SECRET.csv", *options, "--out", "page.html").out.splitlines()[-1].split()
    data = data_in(Path("page.html").read_text())
    labels = {"label_id": data["ids"][:20], data["human"]: data["choices"][:2] * 10, "sample": "random"}
    pd.DataFrame(labels).to_csv(data["file"], index=False)
    result = cli(*command, "--format", "json").json()
    assert (result["kind"], result["labels"], result["missing"]) == (data["labels"], 20, 0)


def test_a_sheet_for_more_choices_has_the_pairs_that_are_left(cli):
    secret_log(preference="SECRET-b")
    labeller = lab.label("SECRET.csv")
    for place in range(10):
        give(labeller, place, "1")
    assert cli("calibrate", labeller.file, "--log", "SECRET.csv", "--sheet", "more.csv").code == 0
    assert pd.read_csv("more.csv")["label_id"].tolist() == labeller._data["ids"][10:]

import json
import re

import pytest

from promptlab.errors import InputError
from promptlab.policy import find_policy
from promptlab.record import revise


def prompt(*known):
    return f"[system]\nYou know {' '.join(known)}\n[user]\n{{{{ input }}}}"


@pytest.fixture
def drafts(project, mock):
    """The model answers a case rightly if its prompt names it. c0 is protected and c5 is held out."""
    project.cases(6)
    project.write("prompt.txt", prompt("0", "1"))
    project.write("split.csv", "case_id,split\nc5,held_out\n")
    project.write("promptlab.toml", 'split = "split.csv"\nprotected = ["c0"]\n[change]\nvaries = ["model"]\n')
    project.setup(more='[reviser]\nmodel = "reviser"')

    def drafts(*texts):
        left = list(texts)

        def answer(body):
            if body["model"] == "reviser":
                return left.pop(0)
            system, user = (message["content"] for message in body["messages"])
            return "yes" if re.search(r"\d", user)[0] in system else "no"

        mock.answer = answer
        return list(revise(project.suite, rounds=len(texts)))

    return drafts


def test_only_a_draft_that_improves_and_is_not_blocked_is_kept(drafts, project, mock):
    blocked, level, better, best = drafts(
        prompt("1", "2", "3", "4"), prompt("1", "0"), prompt("0", "1", "2"), prompt("0", "1", "2", "4")
    )
    assert blocked.outcome.startswith("rejected (block)")
    assert level.outcome == "rejected: 0.0 points on v1"
    assert (better.outcome, best.outcome) == ("kept: +20.0 points on v1", "kept: +40.0 points on v1")
    assert (blocked.prompt, level.prompt) == (None, None)
    assert best.prompt.read_text().strip() == prompt("0", "1", "2", "4")
    assert [(patch.name, patch.cases) for patch in find_policy(best.prompt.with_suffix(".toml")).change.patches] == [
        ("v1-draft-3", ("c2", "c3", "c4")),
        ("v1-draft-4", ("c3", "c4")),
    ]
    assert len(project.rows(best.prompt.with_suffix(".jsonl"))) == 5
    assert "question 5" not in json.dumps(mock.requests)


def test_held_out_failures_already_in_the_log_are_not_shown(drafts, project, mock):
    mock.script("no")
    project.run(held_out=True)
    mock.requests.clear()
    drafts("unusable")
    assert "question 4" in json.dumps(mock.requests[-1])
    assert "question 5" not in json.dumps(mock.requests)


@pytest.mark.parametrize(
    "text",
    [
        prompt("{{ expected }}"),
        prompt("{{ case_id }}"),
        "{{ input | plain }}",
        "{{ input }} {% ",
        "Sure!",
        prompt("0", "1"),
        {"content": prompt("2"), "finish_reason": "length"},
        (500, {}, ""),
    ],
)
def test_an_unusable_draft_costs_no_run(drafts, mock, text):
    [draft] = drafts(text)
    assert draft.outcome.startswith("not run")
    assert len(mock.requests) == 6


def test_revising_again_overwrites_nothing_and_stops_when_nothing_fails(drafts):
    [first] = drafts(prompt("0", "1", "2"))
    [second] = drafts(prompt(*"01234"), "never asked for")
    assert (first.name, second.name) == ("v1-draft-1", "v1-draft-2")
    assert first.prompt.read_text().strip() == prompt("0", "1", "2")


def test_a_reviser_is_needed(project):
    with pytest.raises(InputError, match=r"\[reviser\]"):
        list(revise(project.suite))

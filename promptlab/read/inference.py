"""The grades that a column's values give it, or deny it, whatever its header says."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from promptlab.errors import Ambiguous
from promptlab.read import sql
from promptlab.read.categories import Passing, ways_to_pass
from promptlab.read.class_scores import unname_class_scores
from promptlab.read.directions import (
    SIZES,
    known_direction,
    names_count,
    names_size,
    names_step,
    names_success,
    vocabulary,
)
from promptlab.read.draft import Contents, Draft
from promptlab.read.last_resort import ask_about_other_flags, last_resort
from promptlab.read.names import IDS, names_expected, names_output, names_truth, names_whole_answer, numbers_attempts
from promptlab.read.preference_codes import ask_about_codes, ask_about_weighted_preference
from promptlab.read.roles import JOIN, PLAIN, distinct_keys, locate, role_of, words_of
from promptlab.read.running import running_scores
from promptlab.read.wide import name_wide_layout
from promptlab.read.wide_layout import Versions, Wide
from promptlab.schema import CHECK, SCORE, SIDES, TIE, is_grade, kind_of, normal, score_column

_SETTINGS = vocabulary("temp temperature k top_k top_p max_tokens chunk_size chunk_overlap year")
_ROW_NUMBERS = vocabulary("index unnamed_0 index_level_0")
"""What pandas calls a frame's index when it saves one."""


@dataclass(frozen=True)
class Roles:
    named: dict[str, str]
    """Role → header, where the header or the user said so."""
    inferred: dict[str, str] = field(default_factory=dict)
    """Role → header, for grades that only their values gave away. These columns also stay as they are."""
    undirected: frozenset[str] = frozenset()
    """The inferred scores of which nothing says which way is better."""
    versions: Versions = field(default_factory=dict)
    """In a wide table, each version's own columns."""
    categories: Mapping[str, Passing] = field(default_factory=dict)
    """For each verdict that is made from a column of categories, those that pass. For a preference, its codes."""
    metric: str | None = None
    """In a long table, the column that names each row's metric."""
    of_metric: Mapping[str, str] = field(default_factory=dict)
    """In a long table, the metric whose rows hold each grade."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """The output and the expected answer, where only their being often equal gave them away."""
    shown: Mapping[str, str] = field(default_factory=dict)
    """The output and the expected answer, where they decide nothing and were guessed. These columns also stay."""
    tallies: frozenset[str] = frozenset()
    """What would have been scores, were they not running tallies."""

    @property
    def grade_headers(self) -> list[str]:
        """The columns that hold a grade, whether it was named, inferred or is one version's own."""
        played = (pair for own in (self.named, self.inferred, *self.versions.values()) for pair in own.items())
        return [header for role, header in played if is_grade(role)]


def infer(draft: Draft, categories: Mapping[str, Passing], may_be_wide: bool) -> Roles:
    """The roles of a table, given those that its headers have named."""
    named = draft.named
    ask_about_codes(draft)
    ask_about_weighted_preference(draft)
    wide = name_wide_layout(draft) if may_be_wide else Wide()
    if wide.versions:
        shared = {role: header for role, header in named.items() if not is_grade(role)}
        return Roles(shared, undirected=wide.undirected, versions=wide.versions, categories=categories)

    ungraded = not draft.grades
    by_match = ungraded and {"output", "expected"} <= named.keys()
    inferred = _grades(draft, any_number=ungraded and not by_match)
    tallies = running_scores(draft, inferred)
    draft.notes += [f"{draft.label}: {what}, so it is no score." for what in tallies.values()]
    inferred = {role: header for role, header in inferred.items() if role not in {*tallies, *draft.settings.tallies}}
    undirected = frozenset(
        role
        for role, header in inferred.items()
        if kind_of(role) == "score" and role not in draft.settings.scores and not draft.direction(header)
    )
    checks = [header for role, header in inferred.items() if role.startswith(CHECK)]
    has_verdict = not all(map(names_step, checks))
    has_score = any(kind_of(role) == "score" and role not in undirected for role in inferred)
    answers: dict[str, str] = {}
    if ungraded and has_verdict:
        ask_about_other_flags(draft, checks)
    elif ungraded:
        shown = draft.settings.answers
        is_shown = shown and all(locate(header, draft.table.headers) for header in shown.values())
        answers = dict(shown) if is_shown else last_resort(draft, has_score)
        named |= answers

    def is_no_grade(header: str) -> bool:
        """Beside a verdict, a number is a grade only if its name says so. Beside a score, a count is none."""
        is_count = _is_count(header, draft.peek(header))
        is_named = _named_as_a_score(header) or _is_listed_check(header)
        return not is_named and (has_verdict or (is_count and (has_score or bool(answers))))

    left_out = {PLAIN.sub(r"\1", header) for header in answers.values()} | draft.set_aside
    left_out.update(filter(is_no_grade, (inferred[role] for role in undirected)))
    inferred = {role: header for role, header in inferred.items() if header not in left_out}
    undirected = undirected.intersection(inferred)
    inferred = _headline_first(draft, inferred)
    return Roles(named, inferred, undirected, categories=categories, answers=answers, tallies=frozenset(tallies))


def name_nested_scores(draft: Draft) -> None:
    """Name a score for each field of a `score` or `scores` object, and for each header such as `scores.fluency`.

    Then take back the roles of columns that are only named like a grade.
    """
    named, chosen = draft.named, draft.settings.columns
    names: dict[str, str] = {}
    for header in draft.table.headers:
        is_score = header == named.get("score")
        if header in chosen.values() and not is_score:
            continue
        fields = draft.cells.fields_of(header) if is_score or normal(header) == "scores" else []
        if fields and is_score:
            del named["score"]
        names |= {path: path.removeprefix(f"{header}.") for path in fields}
        if not fields and normal(header).startswith("scores_"):
            names[header] = re.sub(r"(?i)^[\W_]*scores[\W_]*", "", header)
    keys = distinct_keys(names.values())
    for path, name in names.items():
        if path not in named.values() and draft.is_open(score_column(keys[name])):
            named[score_column(keys[name])] = path

    unname_class_scores(draft)
    unsure = {role: header for role, header in named.items() if role.startswith(SCORE) and role not in draft.settled}
    sample = draft.sample(unsure.values())
    for role, header in unsure.items():
        # Such as `score_reason`. With even one number among them, the other cells are faults to report.
        if sample[header].filled and not sample[header].numbers:
            del named[role]
            draft.set_aside.add(header)
    scores = draft.sample(header for role, header in named.items() if kind_of(role) == "score")
    for header, found in draft.whole([header for header in scores if not scores[header].filled]).items():
        if not found.filled:
            _note_blank(draft, header)
    _ask_about_worded_score(draft)
    if "preference" in named and "preference" not in draft.settled and not _is_preference(draft):
        draft.set_aside.add(named.pop("preference"))


def _ask_about_worded_score(draft: Draft) -> None:
    """A `score` may hold only words, such as good and bad."""
    header = draft.named.get("score")
    if header and "score" not in draft.settled and not draft.peek(header).numbers:
        choices = ways_to_pass(draft, [header])
        if choices:
            raise Ambiguous(f"{draft.label}: {header!r} holds words, and no numbers.", choices)


def _grades(draft: Draft, any_number: bool) -> dict[str, str]:
    """Role → header, for the columns with no role that hold grades. With `any_number`, most numeric ones do."""

    def grade_of(header: str, key: str, found: Contents) -> str | None:
        name = draft.settings.common_names.get(header, key)
        declared = score_column(name) in draft.settings.scores
        is_success = found.all_verdicts and names_success(header) and not declared and not verdict_chosen
        if is_success or found.pass_words == found.filled > 0:
            return CHECK + normal(name)
        is_other = header in (*of_the_key, *answers) or _describes_run(header, found)
        is_taken = any_number and not is_other
        named_so = known_direction(header) or (ungraded and normal(header).endswith("_score"))
        named_so = named_so or (found.all_verdicts and _is_listed_check(header))
        if declared or (named_so and found.mostly_numbers) or (is_taken and found.all_numbers):
            return score_column(name)
        return None

    ungraded = not draft.grades
    of_the_key = [part for role in ("case_id", "version") for part in draft.named.get(role, "").split(JOIN)]
    answers = _pair_of_answers(draft.table.headers)
    verdict_chosen = "passed" in draft.settled and not any_number
    # The first rows can rule a column out. It takes all of them to rule it in.
    sample = draft.sample([*draft.free, *(draft.nested_grades if ungraded else ())])
    possible = [header for header, found in sample.items() if grade_of(header, header, found) or not found.filled]
    keys = distinct_keys(possible)
    inferred: dict[str, str] = {}
    for header, found in draft.whole(possible).items():
        grade = grade_of(header, keys[header], found)
        if grade and draft.is_open(grade) and found.filled:
            inferred.setdefault(grade, header)
        elif not found.filled and _named_as_a_score(header):
            _note_blank(draft, header)
    return inferred


def _is_listed_check(path: str) -> bool:
    """An object of checks may have faults, such as `timed_out`, beside merits. A key that is no plain name is text."""
    return bool(re.fullmatch("checks[.][a-z_]+", path))


def _note_blank(draft: Draft, header: str) -> None:
    draft.notes.append(f"{draft.label}: {header!r} is blank on every row, so it grades nothing.")


def _describes_run(header: str, found: Contents) -> bool:
    """Whether a column of numbers is a setting, an id, a time or a size, none of which grades an answer."""
    is_size = names_size(header) and not found.all_verdicts
    return is_size or numbers_attempts(header) or found.all_times or normal(header) in _SETTINGS | _ROW_NUMBERS


def _pair_of_answers(headers: Sequence[str]) -> set[str]:
    """Headers such as `gold_answer` and `predicted_answer`, if there are both. Alone, one may be a grade."""
    whole = [header for header in headers if "answer" in words_of(header) and names_whole_answer(header)]
    outputs, truths = set(filter(names_output, whole)), set(filter(names_truth, whole))
    return outputs | truths if outputs and truths else set()


def could_grade(header: str, found: Contents) -> bool:
    """Whether a column of numbers with no role might be a grade all the same, as a count or an answer is not."""
    is_other = names_output(header) or names_expected(header) or words_of(header) & (IDS | SIZES)
    return found.mostly_numbers and not (is_other or _describes_run(header, found) or _is_count(header, found))


def _is_count(header: str, found: Contents) -> bool:
    return not found.fractions and found.least >= 0 and (names_count(header) or found.most > 100)


def _headline_first(draft: Draft, inferred: Mapping[str, str]) -> dict[str, str]:
    """The first score is the headline. Beside their F1, precision and recall each tell only half."""
    words = {role: words_of(header) for role, header in inferred.items()}
    halves = {"precision", "recall"} if any("f1" in own for own in words.values()) else set()

    def place(role: str) -> tuple[bool, ...]:
        return not draft.direction(inferred[role]), bool(words[role] & halves), "score" not in words[role]

    return {role: inferred[role] for role in sorted(inferred, key=place)}


def _named_as_a_score(header: str) -> bool:
    return bool(known_direction(header)) or normal(header).endswith("_score") or normal(header).startswith(SCORE)


def _is_preference(draft: Draft) -> bool:
    """Beside another grade, `preference` may as well be a customer's.

    It is a judge's if it ever names a side, or could do so: where the other version is in another file or the ledger,
    it has no more than two values.
    """
    named = draft.named
    others = [role for role in named if role != "preference"] + [role_of(header) for header in draft.free]
    if not any(is_grade(role) or role == "expected" for role in others):
        return True
    one_version = "version" not in named or draft.distinct(named["version"]) == 1
    if one_version and draft.distinct(named["preference"]) <= 2:
        return True
    choice = draft.parsed(named["preference"], "choice")
    known = f"{choice} IN ({sql.texts([*SIDES, TIE, draft.table.name])})"
    if "version" in named:
        known += f" OR {choice} IN (SELECT {draft.parsed(named['version'], 'label')} FROM raw)"
    return draft.any_row(known)

"""A table with each version's results on one row, such as `old_f1`, `new_f1`, `old_answer` and `new_answer`.

Each such header is a version's name and a measure's. The measure's may be empty, as in `v7` and `v8`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from promptlab.errors import Ambiguous, Choice, InputError
from promptlab.read.categories import as_checks
from promptlab.read.directions import known_direction, names_grade, names_size, names_step, names_success
from promptlab.read.draft import Draft
from promptlab.read.names import could_be_a_version, names_expected, names_output, names_truth
from promptlab.read.roles import HEADERS, role_of, words_of
from promptlab.read.wide_answers import answer_columns, name_for_matching, names_right_answer, right_answer
from promptlab.read.wide_peers import note_possible_peers, peers_of
from promptlab.read.wide_roles import chosen_measures, role_of_measure
from promptlab.schema import CHECK, MEASURES, SCORE, SECONDS, SIDES, is_grade, kind_of, normal, score_column
from promptlab.wording.phrases import listing

Versions = dict[str, dict[str, str]]
"""Version → role → header."""
_OF_A_FACT = {"is", "has", "should", "expected", "used", "count", "flag"}
"""Words of a column of true and false that states a fact, and so is no version's."""


@dataclass(frozen=True)
class Wide:
    versions: Versions = field(default_factory=dict)
    undirected: frozenset[str] = frozenset()
    """The scores of which nothing says which way is better."""

    @property
    def grades(self) -> set[str]:
        return {role for own in self.versions.values() for role in own if is_grade(role)}

    @property
    def headers(self) -> set[str]:
        return {header for own in self.versions.values() for header in own.values()}


def name_wide_layout(draft: Draft) -> Wide:
    """Each version's columns, which it sets aside. Where they are graded by exact match, it names the right answer."""
    sides = [side for side in draft.settings.sides if side and side != draft.table.name]
    has_sides = len(sides) == 2 and "version" not in draft.named and not draft.settings.several_files
    may_be_wide = HEADERS in draft.settings.columns.values() or not is_of_one_version(draft)
    wide = _by_headers(draft, sides if has_sides else [])
    of_answers = _of_answers(draft, sides) if may_be_wide and not _is_settled(wide) else Wide()
    if of_answers.versions and wide.headers <= of_answers.headers:
        wide, draft.has_bare_answers = of_answers, True
    if draft.settings.columns.get("output") == HEADERS and not draft.has_bare_answers:
        raise InputError(
            f"{draft.label} has no columns of answers that often give the right one. "
            "Name the right answer's column with --column expected=NAME."
        )
    draft.set_aside.update(wide.headers)

    outputs = {name: own["output"] for name, own in wide.versions.items() if "output" in own}
    is_matched = outputs and (draft.has_bare_answers or not wide.grades)
    truth = right_answer(draft, outputs.values()) if is_matched else None
    if truth is None:
        return wide
    outputs = name_for_matching(draft, outputs, truth)
    return replace(wide, versions={name: own | {"output": outputs[name]} for name, own in wide.versions.items()})


def _of_answers(draft: Draft, sides: Sequence[str]) -> Wide:
    """The layout in which bare columns are answers. Empty if it would pass over a grade, such as one in words."""
    found = answer_columns(draft, sides)
    if not found:
        return Wide()
    wide = _layout(draft, found, are_answers=True)
    read = {header for own in wide.versions.values() for role, header in own.items() if is_grade(role)}
    passes_over_grade = any(names_grade(name) and not names_right_answer(name) for name in {*draft.free} - read)
    return Wide() if passes_over_grade else wide


def _is_settled(wide: Wide) -> bool:
    """Whether the headers say which columns are the answers or the verdicts, or what grades the outputs."""
    has_outputs = any("output" in own for own in wide.versions.values())
    return any(
        names_output(name) or names_success(name) or (has_outputs and names_grade(name)) for name in wide.headers
    )


def _by_headers(draft: Draft, sides: Sequence[str]) -> Wide:
    """The versions `sides`, if the headers have their names, or else those that the headers show."""
    asked = draft.settings.columns.get("version") == HEADERS
    shown = max(_layouts(draft, asked), key=_merit, default=Wide()) if asked or not is_of_one_version(draft) else Wide()
    if sides:
        named = shown if shown.versions.keys() >= set(sides) else _layout(draft, sides)
        if named.versions:
            return named
    if not asked and _are_fields(draft, shown):
        return Wide()
    if shown.versions and not asked and not _are_versions(shown):
        sample = draft.sample(header for header in _headers(draft) if header in shown.headers)
        verdicts = [header for header, found in sample.items() if found.mostly_verdicts]
        others = [header for header in draft.free if header not in verdicts and names_success(header)]
        # A verdict of another kind shows that these are checks too.
        if len(verdicts) < 2 or any(draft.peek(header).mostly_verdicts for header in others):
            return Wide()
        raise _checks_or_versions(draft, verdicts)
    if not asked:
        note_possible_peers(draft, shown.versions)
    return shown


def is_of_one_version(draft: Draft) -> bool:
    """Whether a row names its version, or has one output or one cost."""
    return not draft.is_open("version") or bool(draft.named.keys() & {"output", "error", SECONDS, *MEASURES})


def _headers(draft: Draft) -> list[str]:
    """Those that may be a version's own. `score_v1` has a role by its name, and may still be."""
    graded = [header for role, header in draft.grades.items() if role not in draft.settled]
    return [*graded, *draft.leaves]


def _layouts(draft: Draft, asked: bool) -> Iterator[Wide]:
    """For each measure that starts or ends several headers, the layout in which the rest of each is a version."""
    of_the_row = [header for role, header in draft.named.items() if not role.startswith(SCORE)]
    sample = draft.sample(header for header in _headers(draft) if header not in of_the_row)
    names: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    results = [header for header, found in sample.items() if found.mostly_numbers or names_output(header)]
    for header in (header for header in results if not (names_size(header) or names_right_answer(header))):
        words = normal(header).split("_")
        is_verdict = sample[header].numbers == sample[header].verdicts
        names["whole", f"{is_verdict} {sorted(filter(names_success, words))}"][header] = header
        for cut in range(1, len(words)):
            start, end = "_".join(words[:cut]), "_".join(words[cut:])
            names["start", start][end] = names["end", end][start] = header

    tried = set()
    for (place, measure), found in names.items():
        if place != "whole" and could_be_a_version(measure):
            continue
        own = [name for name in found if could_be_a_version(name) or not _is_measure(name)]
        if len(own) < 2 or frozenset(own) in tried:
            continue
        tried.add(frozenset(own))
        wide = _layout(draft, own)
        if [kind_of(grade) for grade in wide.grades] == ["verdict"]:
            # A lone verdict gives its version the whole header as a name.
            [grade] = wide.grades
            yield Wide({roles[grade]: roles for roles in wide.versions.values() if grade in roles})
        elif wide.versions:
            likely = [name for name, roles in wide.versions.items() if _is_version(name, roles)]
            if 2 <= len(likely) < len(own):
                # A bare header may name anything about the case, and a baseline and a candidate are all there are.
                is_open = asked or (place != "whole" and set(likely) != set(SIDES))
                peers = peers_of(draft, wide.versions, likely) if is_open else []
                wide = _layout(draft, likely)
                if peers:
                    wide = _with_peers(draft, wide, [name for name in own if name in (*likely, *peers)])
            if wide.versions and (asked or len(likely) >= 2):
                yield wide


def _with_peers(draft: Draft, narrow: Wide, names: Sequence[str]) -> Wide:
    """The layout of all `names`, unless the further ones would change how the `narrow` one's versions are graded."""
    wide = _layout(draft, names)
    is_same = wide.undirected == narrow.undirected and wide.versions | narrow.versions == wide.versions
    return wide if is_same or not narrow.versions else narrow


def _is_measure(name: str) -> bool:
    """Whether a name says what was measured, and so not which version."""
    return bool(is_grade(normal(name)) or known_direction(name) or words_of(name) & _OF_A_FACT)


def _merit(wide: Wide) -> tuple[bool, int, int, bool, int]:
    """The best is of what look like versions, and explains the most columns with the fewest and shortest names.

    A column counts twice if its header shares a measure's name with another.
    """
    is_bare = wide.versions.keys() >= wide.headers
    columns = len(wide.headers) * (1 if is_bare else 2)
    # Nothing else says where a name such as `zero_shot` ends, so it ends where a verdict's name starts.
    finds_verdict = "passed" in wide.grades and not any(map(could_be_a_version, wide.versions))
    return _are_versions(wide), columns, -len(wide.versions), finds_verdict, -sum(map(len, wide.versions))


def _are_fields(draft: Draft, wide: Wide) -> bool:
    """Whether the names have their own right answers, as in `true_city` and `true_date`. Versions would share one."""
    truths = [words_of(header) for header in draft.table.headers if names_truth(header)]
    common = set.intersection(*map(words_of, wide.versions or [""]))
    fields = [name for name in wide.versions if any(words_of(name) - common <= truth for truth in truths)]
    return len(fields) > 1 and not any(map(could_be_a_version, fields))


def _are_versions(wide: Wide) -> bool:
    return any(_is_version(name, own) for name, own in wide.versions.items())


def _is_version(name: str, own: Collection[str]) -> bool:
    """Whether it is named like one, or has both an output and a grade."""
    return could_be_a_version(name) or ("output" in own and any(map(is_grade, own)) and not name.isdecimal())


def _layout(draft: Draft, names: Sequence[str], are_answers: bool = False) -> Wide:
    """The columns that differ only in which of `names` they have. Empty unless they hold all the row's grades.

    `are_answers` says that a column with nothing but one of `names` for a header is that version's output.
    """
    spelled = {normal(name): name for name in names}
    measures: dict[str, dict[str, str]] = defaultdict(dict)
    for header in _headers(draft):
        name, measure = _parted(header, spelled)
        if name:
            measures[measure][spelled[name]] = header

    # A version that had no outage may have no column for one.
    measures = {measure: own for measure, own in measures.items() if len(own) > 1 or role_of(measure) == "error"}
    roles = {measure: role_of_measure(draft, measure, own.values()) for measure, own in measures.items()}
    if are_answers:
        roles[""] = "output", True
    verdicts = [measure for measure, (role, _) in roles.items() if role == "passed" and measure]
    if len(verdicts) > 1:
        # Only one can be the verdict. Of `success` and `correct`, neither may be passed over.
        main = chosen_measures(draft).get("passed", "passed")
        roles |= {measure: (CHECK + measure, True) for measure in verdicts if measure != main}
    # A flag such as `valid` or `parse_ok` is no verdict beside a real grade.
    checks = [name for name, (role, _) in roles.items() if role == CHECK + name]
    weak = [name for name in checks if names_step(name) or not names_success(name)]
    if any(is_grade(role) and is_directed for name, (role, is_directed) in roles.items() if name not in weak):
        roles |= {name: (score_column(name), True) for name in weak}
    is_graded = any(role in ("passed", "score") or role.startswith(CHECK) for role, _ in roles.values())
    versions: Versions = defaultdict(dict)
    undirected = set()
    for measure, (role, is_directed) in roles.items():
        # Beside a verdict, a number is a grade only if its name says so.
        if is_graded and not is_directed and measure and not names_grade(measure):
            role, is_directed = measure, True
        if role and (role not in draft.named or is_grade(role)):
            for name, header in measures[measure].items():
                versions[name].setdefault(role, header)
            if not is_directed:
                undirected.add(role)
    graded = [name for name in names if any(map(is_grade, versions[name]))]
    expected = list(filter(names_expected, draft.table.headers))
    has_grade = any(names_grade(header) for header in draft.free if header not in expected)
    if are_answers or (expected and not (graded or has_grade)):
        graded = [name for name in names if "output" in versions[name]]
    wide = Wide({name: versions[name] for name in graded}, frozenset(undirected))
    of_the_row = set(draft.grades.values()) - wide.headers
    return Wide() if of_the_row or len(graded) < 2 else wide


def _parted(header: str, names: Collection[str]) -> tuple[str, str]:
    """The longest of `names` that a header has, and the rest of it."""
    words = normal(header).split("_")
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if (name := "_".join(words[start : start + length])) in names:
                return name, "_".join(words[:start] + words[start + length :])
    return "", ""


def _checks_or_versions(draft: Draft, verdicts: Sequence[str]) -> Ambiguous:
    sample = draft.sample(verdicts)
    # A column of true and false is a check by itself only if its name says that true is good.
    is_plain = any(names_success(header) or sample[header].pass_words for header in verdicts)
    checks = {"version": ""} if is_plain else as_checks(verdicts)
    return Ambiguous(
        f"{draft.label}: the columns {listing(verdicts)} all hold verdicts.",
        [Choice("they are checks on one version", checks), Choice("each is a version", {"version": HEADERS})],
    )

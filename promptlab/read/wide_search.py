"""Which words of a table's headers are its versions' names, where the user gave none."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from promptlab.read.directions import known_direction, names_size, names_success
from promptlab.read.draft import Draft
from promptlab.read.names import could_be_a_version, names_output
from promptlab.read.roles import mentions, words_of
from promptlab.read.wide_answers import names_right_answer
from promptlab.read.wide_layout import Wide, layout_of, measures_of, own_headers
from promptlab.read.wide_peers import may_be_a_rival, peers_of
from promptlab.read.wide_roles import chosen_measures
from promptlab.schema import SCORE, SIDES, is_grade, kind_of, normal

_OF_A_FACT = {"is", "has", "should", "expected", "used", "count", "flag"}
"""Words of a column of true and false that states a fact, and so is no version's."""
_FEWEST_SHARED = 3


def best_layout(draft: Draft, asked: bool) -> Wide:
    """Part of a grid is no layout of its own, as `qwen_lines` and `qwen_rouge` would be beside `codegen`'s."""
    layouts = list(_layouts(draft, asked))
    grids = [wide for wide in layouts if _is_grid(draft, wide)]
    # Where no name is like a version's, as with `context_f1` and `answer_f1`, a grid may as well be of one version.
    likely = [wide for wide in layouts if asked or are_versions(wide) or wide not in grids]
    whole = [wide for wide in likely if not any(_cuts_across(wide, grid) for grid in grids)]
    return max(whole, key=_merit, default=Wide())


def are_versions(wide: Wide) -> bool:
    return any(_is_version(name, own) for name, own in wide.versions.items())


def _layouts(draft: Draft, asked: bool) -> Iterator[Wide]:
    """For each measure that starts or ends several headers, the layout in which the rest of each is a version."""
    of_the_row = [header for role, header in draft.named.items() if not role.startswith(SCORE)]
    sample = draft.sample(header for header in own_headers(draft) if header not in of_the_row)
    names: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    verdict = chosen_measures(draft).get("passed")
    results = [
        header
        for header, found in sample.items()
        if found.mostly_numbers or names_output(header) or (verdict and mentions(header, verdict))
    ]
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
        wide = layout_of(draft, own)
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
                wide = layout_of(draft, likely)
                if peers:
                    wide = _with_peers(draft, wide, [name for name in own if name in (*likely, *peers)])
            if wide.versions and (asked or len(likely) >= 2 or _is_grid(draft, wide)):
                yield wide


def _with_peers(draft: Draft, narrow: Wide, names: Sequence[str]) -> Wide:
    """The layout of all `names`, unless the further ones would change how the `narrow` one's versions are graded."""
    wide = layout_of(draft, names)
    is_same = wide.undirected == narrow.undirected and wide.versions | narrow.versions == wide.versions
    return wide if is_same or not narrow.versions else narrow


def _is_grid(draft: Draft, wide: Wide) -> bool:
    """Whether its names share so many measures that they need not all be named like versions."""
    names = list(wide.versions)
    of_all = [measure for measure, own in measures_of(draft, names).items() if len(own) == len(names)]
    are_rivals = all(could_be_a_version(name) or may_be_a_rival(name) for name in names)
    return are_rivals and sum(not could_be_a_version(measure) for measure in of_all) >= _FEWEST_SHARED


def _cuts_across(wide: Wide, grid: Wide) -> bool:
    """Whether `wide` has only some of the grid's columns, and takes their measures for its versions' names."""
    likely = [name for name, own in wide.versions.items() if _is_version(name, own)]
    plain = [name for name in likely if not any(mentions(name, own) and name != own for own in grid.versions)]
    return wide.headers < grid.headers and bool(likely) and len(plain) < 2


def _merit(wide: Wide) -> tuple[bool, int, int, bool, int]:
    """The best is of what look like versions, and explains the most columns with the fewest and shortest names.

    A column counts twice if its header shares a measure's name with another.
    """
    is_bare = wide.versions.keys() >= wide.headers
    columns = len(wide.headers) * (1 if is_bare else 2)
    # Nothing else says where a name such as `zero_shot` ends, so it ends where a verdict's name starts.
    finds_verdict = "passed" in wide.grades and not any(map(could_be_a_version, wide.versions))
    return are_versions(wide), columns, -len(wide.versions), finds_verdict, -sum(map(len, wide.versions))


def _is_measure(name: str) -> bool:
    """Whether a name says what was measured, and so not which version."""
    return bool(is_grade(normal(name)) or known_direction(name) or words_of(name) & _OF_A_FACT)


def _is_version(name: str, own: Collection[str]) -> bool:
    """Whether it is named like one, or has both an output and a grade."""
    return could_be_a_version(name) or ("output" in own and any(map(is_grade, own)) and not name.isdecimal())

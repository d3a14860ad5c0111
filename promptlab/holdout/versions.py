"""Which versions are compared: as they were named, or where the log leaves no doubt."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from promptlab.errors import Ambiguous, Choice, InputError, completed, unknown
from promptlab.metrics.sums import Sums
from promptlab.read.names import could_be_a_version
from promptlab.read.roles import words_of
from promptlab.schema import SIDES
from promptlab.wording.phrases import listing, naturally

Origins = Sequence[tuple[str, int]]
"""Pairs of a version and the place of its path among those given."""

_EARLIER = {"old", "older", "before", "base", "baseline", "previous", "prev", "main", "master", "control", "original"}
_LATER = {"new", "newer", "after", "candidate", "latest", "current", "head", "branch", "next", "treatment"}


@dataclass(frozen=True)
class Asked:
    """What the user named. None leaves the choice to the log and the ledger."""

    baseline: str | None = None
    candidate: str | None = None
    rerun: str | None = None
    metric: str | None = None

    @property
    def named(self) -> list[str]:
        return [version for version in (self.baseline, self.candidate, self.rerun) if version is not None]


def choose_versions(sums: Sums, asked: Asked, accepted: bool, release_named: bool = False) -> tuple[str | None, str]:
    """The baseline and the candidate.

    `accepted` says that a stored release can stand in for the baseline, and `release_named` that the user chose one.
    """
    account = sums.account
    hidden = set(account.hidden_versions).difference(sums.versions)
    versions = sorted({*sums.versions, *hidden})
    _check_named(asked.named, versions, sums)

    rest = [version for version in versions if version not in asked.named]
    if release_named and asked.candidate is None and len(rest) > 1:
        choices = [Choice(f"{version} is the candidate", candidate=version) for version in rest[-5:]]
        raise Ambiguous(_say_which(versions), choices)
    baseline, candidate = _sides(versions, account.origins, asked, account.files)
    others = [version for version in rest if version != candidate]
    # A preference is against the other version, and so is one of two paths, whatever the ledger has.
    is_pair = len(others) == 1 and ("count:preference" in sums.cases or _by_path([candidate, *others], account.origins))
    if baseline is None and is_pair and not release_named:
        baseline = others[0]
    if asked.rerun is not None and baseline is None and not accepted:
        choices = [_against(version, candidate) for version in _across(candidate, others, account.origins, min)[:5]]
        raise Ambiguous(_say_which(versions), choices) if choices else InputError(_say_which(versions))

    out_of_sight = sorted(hidden.intersection([baseline, candidate, asked.rerun]))
    if out_of_sight:
        side = "held-out" if account.held_out else "dev"
        raise InputError(
            f"Version {out_of_sight[0]!r} has no {side} case. Check its log against the split, and --held-out."
        )
    return baseline, candidate


def many_versions(sums: Sums, wanted: Sequence[str], baseline: str | None) -> list[str]:
    """Those `wanted`, or all in the order of their paths and then their names. A baseline in the log is among them."""
    first_path = dict(sorted(sums.account.origins, reverse=True))
    known = sorted(sums.versions, key=lambda version: (first_path.get(version, 0), naturally(version)))
    if not known:
        raise InputError("The log has no case on this side of the split. Check it against the split, and --held-out.")
    names = chosen_from(known, wanted, "The held-out part of the log" if sums.account.held_out else "The log")
    return [baseline, *names] if baseline in known and baseline not in names else names


def chosen_from(known: Sequence[str], wanted: Sequence[str], where: str) -> list[str]:
    """Each of `wanted` once, or all that are `known`."""
    lacking = [version for version in wanted if version not in known]
    if lacking:
        raise unknown("version", lacking[0], known, where)
    return list(dict.fromkeys(wanted or known))


@contextmanager
def asking_for_sides(asked: Asked) -> Iterator[None]:
    """Add to a question about a log's columns the one about its versions, which would otherwise come next."""

    def attempt(choice: Choice) -> Choice:
        versions = sorted({version for version, _ in choice.origins})
        if versions:
            if asked.candidate is not None and asked.candidate not in versions:
                raise unknown("version", asked.candidate, versions, "The log")
            sides = replace(asked, baseline=choice.baseline or asked.baseline)
            _sides(versions, choice.origins, replace(sides, candidate=choice.candidate or asked.candidate), ())
        return choice

    try:
        yield
    except Ambiguous as question:
        raise completed(question, attempt) from None


def _sides(versions: Sequence[str], origins: Origins, asked: Asked, files: Sequence[str]) -> tuple[str | None, str]:
    """The sides that were named, and those that follow from there being no others."""
    rest = sorted((version for version in versions if version not in asked.named), key=naturally)
    if asked.candidate is not None:
        return asked.baseline, asked.candidate
    if len(rest) == 1:
        return asked.baseline, rest[0]
    if not rest:
        raise InputError(_say_which(versions))
    if asked.baseline is not None:
        candidates = _across(asked.baseline, rest, origins, max)
        raise Ambiguous(_say_which(versions), [_against(asked.baseline, version) for version in candidates[-5:]])
    if rest == list(SIDES):
        return SIDES

    in_order = _by_path(rest, origins)
    if in_order is None:
        raise Ambiguous(_say_which(versions), _comparisons(rest, origins))
    first, second = in_order
    if _backwards(first, second) or (len(files) == 2 and _backwards(*map(os.path.relpath, files))):
        problem = f"The first path is the baseline, but the names suggest that {first} came after {second}."
        raise Ambiguous(problem, [_against(second, first), _against(first, second)])
    return first, second


def _comparisons(versions: Sequence[str], origins: Origins) -> list[Choice]:
    """Those to offer. Of several paths, the first has the baseline and the last the candidate."""
    if len({origin for version, origin in origins if version in versions}) < 2 or len(versions) == 2:
        likely = list(filter(could_be_a_version, versions))
        earlier, later = sorted((likely if len(likely) > 1 else versions)[-2:], key=_lateness)
        return [_against(earlier, later), _against(later, earlier)]
    return [
        _against(baseline, candidate)
        for baseline in _across(None, versions, origins, min)[-2:]
        for candidate in _across(baseline, versions, origins, max)[-6:]
    ]


def _across(side: str | None, versions: Sequence[str], origins: Origins, end: Callable[[set[int]], int]) -> list[str]:
    """The other `versions` of the path at one `end`, among the paths that do not hold `side` if there are any."""
    others = [version for version in versions if version != side]
    paths = {origin for version, origin in origins if version in others}
    paths = paths - {origin for version, origin in origins if version == side} or paths
    return [version for version in others if not paths or (version, end(paths)) in origins]


def _against(baseline: str, candidate: str) -> Choice:
    return Choice(f"{candidate} is to replace {baseline}", baseline=baseline, candidate=candidate)


def _say_which(versions: Sequence[str]) -> str:
    return f"The log has the versions {listing(versions, 20)}. Say which to compare, as baseline and candidate."


def _check_named(named: list[str], versions: list[str], sums: Sums) -> None:
    files = sums.account.files
    for version in named:
        if version not in versions:
            error = unknown("version", version, versions, files[0] if len(files) == 1 else "The log")
            if Path(version).suffix and os.path.isfile(version):
                raise InputError(
                    f"{error.message} A file goes among the logs, and is then called {Path(version).stem!r}."
                )
            raise error
    if len(set(named)) < len(named):
        raise InputError(f"Baseline, candidate and rerun must differ, but they are {listing(named)}.")
    if len(versions) == 1 and not named and len({origin for _, origin in sums.account.origins}) > 1:
        raise InputError(
            f"Every path given holds version {versions[0]!r}. If they are parts of one run, say so with --candidate; "
            "if they are two runs, name them: old=PATH new=PATH."
        )


def _by_path(versions: Sequence[str], origins: Origins) -> tuple[str, str] | None:
    """Two versions in the order of their paths, if each has one of its own."""
    by_path = sorted((origin, version) for version, origin in origins if version in versions)
    if len(versions) == len(by_path) == len(dict(by_path)) == 2:
        return by_path[0][1], by_path[1][1]
    return None


def _lateness(name: str) -> int:
    """1 for a name such as `new`, -1 for one such as `old`, and otherwise 0."""
    words = words_of(name)
    return bool(words & _LATER) - bool(words & _EARLIER)


def _backwards(first: str, second: str) -> bool:
    """Whether a shell would sort two names so, and their words or their numbers say the opposite."""
    if first.lower() > second.lower():
        return False
    only_first, only_second = words_of(first) - words_of(second), words_of(second) - words_of(first)
    if only_first & _LATER and only_second & _EARLIER:
        return True
    differ_in_numbers = re.sub(r"\d+", "0", first) == re.sub(r"\d+", "0", second)
    return differ_in_numbers and naturally(first) > naturally(second)

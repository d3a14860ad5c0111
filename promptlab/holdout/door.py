"""The one door. Every verb opens its log here, and gets only rows that are not sealed, with reviews applied."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from promptlab.errors import InputError
from promptlab.holdout.admitted import Admitted
from promptlab.holdout.baselines import restore_beside
from promptlab.holdout.disguising import disguised_policy, real_asked, with_checks, with_policy
from promptlab.holdout.ledger import Entry, read_ledger, remembered
from promptlab.holdout.roster import AttemptRoster, CaseRoster, attempt_roster, case_roster
from promptlab.holdout.scorings import is_recorded, recorded_rows, version_scoring
from promptlab.holdout.sealing import Sealed, cases_of, seal
from promptlab.holdout.splits import Split, split_in_force
from promptlab.holdout.versions import Asked, choose_versions, many_versions
from promptlab.metrics.catalogue import check_names, headline_of, metrics_of
from promptlab.metrics.reduction import summed
from promptlab.metrics.sums import Sums
from promptlab.policy import Policy
from promptlab.read.cluster import Workers
from promptlab.read.discretion import hiding_names
from promptlab.read.disguise import Disguise, surveying
from promptlab.read.log import Log, open_log
from promptlab.read.reviews import apply_reviews, undo_reviews
from promptlab.read.split_marks import split_column
from promptlab.schema import BEFORE, composed
from promptlab.wording.phrases import plural

if TYPE_CHECKING:
    import pyarrow as pa

    from promptlab.read.sources import Logs


def open_door(
    logs: Logs,
    policy: Policy,
    *,
    held_out: bool = False,
    override: str | None = None,
    text: bool = True,
    executor: Workers | None = None,
    sides: tuple[str | None, str | None] = (None, None),
    graded: bool = True,
) -> Door:
    """`sides` are the baseline and the candidate, where they were named. A list of cases is not `graded`."""
    log = open_log(logs, replace(policy.reading, sides=sides, graded=graded), executor)
    if log.known.held_out and not held_out:
        # A frame that was loaded with held_out=True holds nothing else.
        held_out = bool(Door(log, policy).split.source)
    return Door(log, policy, held_out, override, text)


def _survey(log: Log) -> pa.Table:
    return log.query(surveying(log.columns))


@dataclass(frozen=True)
class Door:
    _source: Log
    policy: Policy
    held_out: bool = False
    override: str | None = None
    text: bool = True
    _undivided: bool = False
    """Whether a scan has shown that the log holds no case out by its own column."""

    def __post_init__(self) -> None:
        if self.override is not None and not self.held_out:
            raise InputError("--override is for a second held-out scoring. Give --held-out too, or leave it out.")

    def shown(self, versions: Sequence[str] | None = None) -> Log:
        """The log that results may be made from. Held-out scorings of `versions`, or of all, are recorded first."""
        disguise = self.disguise
        if disguise is None:
            return self._opened(versions)
        with hiding_names(disguise):
            log = self._opened(versions and [disguise.real(name) for name in versions])
        return log.without_text(disguise)

    @cached_property
    def disguise(self) -> Disguise | None:
        """Without text: the names to hide, on both sides of the split and in the policy and the ledger."""
        if self.text:
            return None
        survey, account = self._source.gather(_survey)
        releases = [entry.name for entry in self._accepted]
        disguise = with_policy(Disguise.of(survey, account.from_text), self.policy)
        disguise = with_checks(disguise, self._source.columns, account.named_by_keys)
        return disguise.including("version", releases).including("case_id", remembered(self._entries))

    @property
    def shown_policy(self) -> Policy:
        """The policy, with cases and families called as they are in what the door lets out."""
        return disguised_policy(self.policy, self.disguise)

    @property
    def columns(self) -> list[str]:
        """The names of the log's columns."""
        return self._source.columns

    @cached_property
    def split(self) -> Split:
        """The policy's split, and the log's own."""
        divided = self.policy.split or split_column(self._source.columns)
        return split_in_force(self.policy, cases_of(self._source) if divided else None)

    def attempts(self) -> AttemptRoster:
        """The attempts on both sides of the split, with no results and no text. Nothing is recorded."""
        return attempt_roster(self._source, self.split)

    def cases(self, columns: Sequence[str] = ()) -> CaseRoster:
        """The cases on both sides of the split, with those of `columns` that describe them. Nothing is recorded."""
        return case_roster(self._source, self.policy, self.split, columns)

    def dev(self) -> Door:
        """The door to the same log's dev cases."""
        return replace(self, held_out=False, override=None)

    def admit(self, asked: Asked, portable: bool = False) -> Admitted:
        """The versions to compare. `portable` takes fingerprints of the inputs that any later release matches.

        Whatever can be refused is refused before a held-out scoring is recorded.
        """
        disguise = self.disguise
        # Splits, reviews, releases and the ledger have the real names, so the disguise is put on last.
        with hiding_names(disguise):
            door, log, own, portable = self._scanned(portable)
            admitted = door._admit(real_asked(asked, disguise) if disguise else asked, log, own, portable)
        return admitted.without_text(disguise) if disguise else admitted

    def admit_many(
        self, versions: Sequence[str], asked: Asked, vet: Callable[[Sums, Sequence[str]], None] | None = None
    ) -> tuple[Admitted, list[str]]:
        """`versions`, or all, and their names in order. Any of them can be the candidate against `asked.baseline`.

        `vet` may refuse them before their held-out scorings are recorded, which is done for all or for none.
        """
        disguise = self.disguise
        with hiding_names(disguise):
            if disguise:
                versions, asked = [disguise.real(name) for name in versions], real_asked(asked, disguise)
            door, log, own, portable = self._scanned(portable=False)
            names = many_versions(own, versions, asked.baseline)
            headline_of(metrics_of(own.of(*names), self.policy), asked.metric)
            if vet:
                vet(own, names)
            rivals = [name for name in names if name != asked.baseline]
            if asked.baseline is not None and rivals:
                admitted = door._admit(replace(asked, candidate=rivals[0]), log, own, portable, also=names)
            else:
                log = self._opened(names, own) if self.held_out else log
                admitted = Admitted(asked.baseline, names[0], log, summed(log) if self.held_out else own)
        if disguise:
            admitted, names = admitted.without_text(disguise), [disguise.name("version", name) for name in names]
        return admitted, names if admitted.baseline is None else list(dict.fromkeys([admitted.baseline, *names]))

    def _scanned(self, portable: bool) -> tuple[Door, Log, Sums, bool]:
        """This door with what the scan showed, the log on its side of the split, its sums, and if they are portable."""
        portable = portable or self.held_out or bool(self._accepted)
        if not (self.policy.split or self.policy.review_paths or self.held_out):
            # Most logs have no split. The scan that sums one also shows that, which spares it a pass to find out.
            whole = summed(self._source, portable=portable)
            if "set_aside" not in whole.cases or not whole.cases["set_aside"].any():
                door = replace(self, _undivided=True)
                return door, door._sealed.log, whole, portable
        # The ledger fingerprints a run's own results, before any review.
        log = self._sealed.log if self.held_out else self._opened()
        return self, log, summed(log, portable=portable), portable

    def _admit(self, asked: Asked, log: Log, own: Sums, portable: bool, also: Sequence[str] = ()) -> Admitted:
        """As `admit`, given the log on this side of the split and its `own` sums. It lets out `also` with the two."""
        releases = []
        if asked.baseline not in own.versions:
            releases = [entry for entry in self._accepted if asked.baseline in (None, entry.name)]
        named = replace(asked, baseline=None) if releases else asked
        baseline, candidate = choose_versions(own, named, accepted=bool(releases), release_named=named != asked)
        release = releases[-1] if releases and baseline is None else None
        stored = None
        if release:
            baseline = f"{release.name} (accepted)" if release.name in own.versions else release.name
            stored = self._restored(release, baseline)
            if self.held_out and stored.cases.empty:
                if release.name != candidate:
                    raise InputError(
                        f"The accepted release {release.name!r} has no held-out results, so nothing was scored. "
                        "Pass its log too, as the baseline."
                    )
                baseline = stored = release = None  # The release itself is having its one scoring.

        sums = own.plus(stored)
        check_names(self.policy, sums, self._sealed.families_outside, self._sealed.outside)
        headline_of(metrics_of(sums, self.policy), asked.metric)
        if not self.held_out:
            return Admitted(baseline, candidate, log, sums, release, remembered(self._entries))

        dev = self._dev_side(baseline, candidate, release)
        shown = {baseline, candidate, asked.rerun, *also}
        log = self._opened([version for version in own.versions if version in shown], own)
        sums = summed(log, portable=portable).plus(stored)
        return Admitted(baseline, candidate, log, sums, release, dev=dev)

    def already_scored(self, version: str) -> Sums | None:
        """A version's held-out sums, as reviewed, if the ledger has that very scoring. They show nothing new."""
        if self.held_out or not self._sealed.outside:
            return None
        door = replace(self, held_out=True)
        if not is_recorded(self._entries, version_scoring(door._as_graded(), version)):
            return None
        return summed(door._reviewed(door._sealed.log), portable=True).of(version)

    @cached_property
    def _entries(self) -> list[Entry]:
        ledger = self.policy.ledger_path
        stored = (ledger.parent / "baselines").glob(f"{'[0-9a-f]' * 16}.json")
        if not ledger.exists() and any(stored):
            raise InputError(
                f"{ledger} is missing, though accepted releases lie beside it. Restore it, or check --ledger."
            )
        return read_ledger(ledger)

    @property
    def _accepted(self) -> list[Entry]:
        return [entry for entry in self._entries if entry.kind == "accept"]

    @cached_property
    def _sealed(self) -> Sealed:
        """The dev cases or, unrecorded as yet, the held-out ones."""
        sealed = Sealed(self._source) if self._undivided else seal(self._source, self.policy, self.held_out)
        if self._accepted:
            self._refuse_unsealed(self._accepted[-1], sealed)
        return sealed

    def _refuse_unsealed(self, release: Entry, sealed: Sealed) -> None:
        unlisted = set(map(composed, release.held_out)) - sealed.held - sealed.dev
        unsealed = unlisted and unlisted & self._case_ids
        if unsealed and not self.held_out:
            raise InputError(
                f"The log has {plural(len(unsealed), 'case')} held out when {release.name!r} was accepted, and no "
                "split lists them now. Restore the split's file or the log's split column, or list them as dev."
            )

    def _opened(self, versions: Sequence[str] | None = None, sums: Sums | None = None) -> Log:
        """As `shown`, but with its text, which the sums need in order to tell inputs apart."""
        log = self._sealed.log
        if self.held_out:
            log = recorded_rows(log, self._as_graded(sums), versions, self.policy.ledger_path, self.override)
        return self._reviewed(log)

    def _reviewed(self, log: Log) -> Log:
        """With the reviews of this side of the split. A held-out case is sealed even where the log lacks it."""
        sealed = self._sealed.outside
        if self.policy.review_paths and not self.held_out:
            sealed |= self._sealed.held | self._unplaced(self._accepted)
        return apply_reviews(log, self.policy.review_paths, sealed)

    def _unplaced(self, releases: Sequence[Entry]) -> frozenset[str]:
        """The cases that `releases` held out and this log lacks, so that it has no column to say where they are."""
        held = {composed(case) for release in releases for case in release.held_out}
        unplaced = frozenset(held - self._sealed.dev - self._sealed.held)
        return unplaced and unplaced - self._case_ids

    @cached_property
    def _case_ids(self) -> frozenset[str]:
        return frozenset(cases_of(self._source)["case_id"])

    def _as_graded(self, sums: Sums | None = None) -> Sums:
        """What the ledger fingerprints. A loaded or converted log, and so its `sums`, may have been reviewed."""
        log = self._sealed.log
        if BEFORE in log.columns:
            return summed(undo_reviews(log), portable=True)
        return sums or summed(log, portable=True)

    def _restored(self, release: Entry, version: str) -> Sums:
        """An accepted release, sealed as the log is."""
        sums = restore_beside(self._sealed.log, release, version, self.policy)
        self._refuse_unsealed(release, self._sealed)
        held = self._sealed.held | self._unplaced([release])
        return sums.only(held, inside=self.held_out) if held or self.held_out else sums

    def _dev_side(self, baseline: str | None, candidate: str, release: Entry | None) -> Admitted | None:
        """Protected cases are never held out, and a held-out verdict must not overlook one that broke."""
        if not self._sealed.protected_outside:
            return None
        door = self.dev()
        log = door._opened()
        sums = summed(log)
        if release and baseline:
            sums = sums.plus(door._restored(release, baseline))
        return Admitted(baseline, candidate, log, sums, release, remembered(self._entries))

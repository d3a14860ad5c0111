"""What the door lets out for a comparison."""

from __future__ import annotations

from dataclasses import dataclass, replace

from promptlab.holdout.disguising import disguised_sums, with_stored
from promptlab.holdout.ledger import Entry
from promptlab.metrics.sums import Sums
from promptlab.read.disguise import Disguise
from promptlab.read.log import Log


@dataclass(frozen=True)
class Admitted:
    """Two versions as the door lets them out: their rows, their sums, and what the ledger remembers."""

    baseline: str | None
    candidate: str
    log: Log
    sums: Sums
    release: Entry | None = None
    """The accepted release that stands in for the baseline, if one does."""
    remembered: frozenset[str] = frozenset()
    """Cases that accepted releases protected."""
    dev: Admitted | None = None
    """For held-out cases: the same versions on the dev cases, where the protected ones are."""
    real: Admitted | None = None
    """Without text: the same before its disguise, for a step that must match real names and then disguise it again."""

    def with_candidate(self, candidate: str) -> Admitted:
        """Another of the versions that were let out together, as if it alone had been, against the same baseline."""
        sums, standing, disguise = self.sums, self.sums.account.standing, self.log.disguise
        if standing:
            overridden = tuple(name for name in standing.overridden if name in (self.baseline, candidate))
            sums = replace(sums, account=replace(sums.account, standing=replace(standing, overridden=overridden)))
        real = self.real.with_candidate(disguise.real(candidate)) if self.real and disguise else None
        dev = self.dev and self.dev.with_candidate(candidate)
        return replace(self, candidate=candidate, sums=sums, dev=dev, real=real)

    def without_text(self, disguise: Disguise) -> Admitted:
        """With hashes in place of every pin, group and name that is really text."""
        release = self.release
        if release and self.baseline:
            disguise = with_stored(disguise, self.sums.of(self.baseline))
            release = replace(release, name=disguise.name("version", release.name), protected=(), held_out=())
        disguise = disguise.hiding("pin", self.sums.pins["value"])
        return replace(
            self,
            baseline=disguise.version(self.baseline),
            candidate=disguise.name("version", self.candidate),
            log=self.log.without_text(disguise),
            sums=disguised_sums(self.sums, disguise),
            release=release,
            remembered=frozenset(disguise.name("case_id", case) for case in self.remembered),
            dev=self.dev and self.dev.without_text(disguise),
            real=self,
        )

"""The case explorer in a notebook."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import pandas as pd
import traitlets

from promptlab.analysis.comparison import Comparison, compare_again, evidence_of
from promptlab.errors import InputError
from promptlab.policy import File
from promptlab.read.discretion import quoting_nothing
from promptlab.read.review_rows import output_of
from promptlab.read.review_sheet import COLUMNS
from promptlab.read.review_store import ReviewStore
from promptlab.rules.verdict import Verdict, judge
from promptlab.view.case_texts import texts
from promptlab.view.explorer import SCRIPTS, SHELL, explorer_data, leading, listed, review_data
from promptlab.view.html import asset, fragment
from promptlab.view.panels import Snapshots, panels
from promptlab.view.sections.summary import summary


class Explorer(anywidget.AnyWidget):
    """`comparison` is the one on show, `selection` its filtered cases, and `case` the open one's id.

    Decisions are saved in `reviews_file` as they are made. They are `reviews`, and count in `verdict`.
    """

    _esm = "\n".join(map(asset, (*SHELL, *SCRIPTS, "explorer-saved.js", "explorer-kernel.js", "explorer-widget.js")))
    _css = asset("section.css") + asset("explorer.css")
    _data = traitlets.Dict().tag(sync=True)
    _saved = traitlets.Dict().tag(sync=True)
    _panels = traitlets.Dict().tag(sync=True)
    _shown = traitlets.Dict().tag(sync=True)

    def __init__(self, diff: Comparison, save_to: File = None) -> None:
        super().__init__()
        # Of held-out results these are only the versions already recorded, so a click never spends a scoring.
        evidence = evidence_of(diff)
        versions, in_log = evidence.sums.versions, dict(evidence.account.origins)
        baselines = [None, *versions] if diff.baseline is None else versions
        self._choices = [baselines, [version for version in versions if version in in_log]]
        # The release is asked for as it first was, since the log may have a version of the same name.
        self._release = {diff.baseline: evidence.asked.baseline} if evidence.admitted.release else {}
        self._store = ReviewStore.beside(evidence.policy.review_paths, Path(save_to) if save_to else None)
        # Review files have the real names, and a held-out verdict also rests on the protected cases in dev.
        real = evidence.admitted.real or evidence.admitted
        sides = [side.sums for side in (real, real.dev) if side and evidence.account.decided_by]
        self._open_cases = {case for sums in sides for case in sums.cases["case_id"].unique()}
        self._disguise = evidence.log.disguise
        # JupyterLab may deliver the page's messages on another thread than the cells'.
        self._busy = threading.RLock()
        self._turn = 0
        self._snapshots = Snapshots()
        self._verdict = judge(diff)
        self._applied = {_deciding(decision._asdict()) for sums in sides for decision in sums.account.decisions}
        self._catch_up()
        self._list()
        self.on_msg(self._answer)

    def __repr__(self) -> str:
        return f"<Explorer of {self._verdict.comparison!r}>"

    def _ipython_display_(self) -> None:
        """A widget is lost with its kernel, so a plain copy goes before it, for the saved notebook."""
        from IPython.display import publish_display_data

        self._snapshots.add(self.verdict)
        publish_display_data(*self._repr_mimebundle_())  # type: ignore[no-untyped-call,misc]

    @property
    def verdict(self) -> Verdict:
        """The verdict on the versions on show, with every decision saved so far."""
        self._catch_up()
        return self._verdict

    @property
    def comparison(self) -> Comparison:
        return self.verdict.comparison

    @property
    def reviews(self) -> pd.DataFrame:
        """A row for each reviewer and output, of every version. Sealed cases are left out."""
        rows = self._rows()
        if self._disguise:
            return pd.DataFrame(map(self._disguise.review, rows), columns=[name for name in COLUMNS if name != "note"])
        columns = list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
        return pd.DataFrame(rows, columns=columns).fillna("")

    @property
    def reviews_file(self) -> Path:
        """Where new decisions go."""
        return self._store.file

    @property
    def selection(self) -> pd.DataFrame:
        """The rows of `comparison.cases` that are listed now, worst first."""
        places = self._current.get("places")
        return self.comparison.cases.iloc[self._order if places is None else self._order[places]]

    @property
    def case(self) -> str | None:
        opened: str | None = self._current.get("state", {}).get("case")
        return opened or (self._listed.ids.iloc[self._order[0]] if len(self._order) and not self._current else None)

    def switch(self, *, baseline: str | None, candidate: str) -> None:
        """Compare other versions of the same log, under the same policy, split and reviews."""
        with self._busy:
            diff = self.comparison
            evidence = evidence_of(diff)
            asked = evidence.asked
            rerun = asked.rerun if baseline == evidence.baseline and candidate != asked.rerun else None
            asked = replace(asked, baseline=self._release.get(baseline, baseline), candidate=candidate, rerun=rerun)
            self._verdict = judge(compare_again(diff, asked, evidence.policy))
            self._list()

    @property
    def _current(self) -> dict[str, Any]:
        """What the page last reported, unless that was of an earlier comparison."""
        return self._shown if self._shown.get("turn") == self._turn else {}

    def _rows(self) -> list[dict[str, str]]:
        """The saved reviews of the cases that the door let out. The files may hold others, which stay there."""
        with quoting_nothing(self._disguise is None):
            reviews = self._store.read() if self._open_cases else []
        return [dict(review.cells) for review in reviews if review.case_id in self._open_cases]

    def _catch_up(self) -> list[dict[str, str]]:
        """Make the comparison again if anyone has decided anything since it was made. Gives the saved reviews."""
        with self._busy:
            rows = self._rows()
            decided = set(map(_deciding, rows))
            if decided != self._applied:
                evidence = evidence_of(self._verdict.comparison)
                paths, policy = self._store.paths, evidence.policy
                policy = replace(policy, reviews=paths, given=policy.given | {"reviews": paths})
                self._verdict = judge(compare_again(self._verdict.comparison, evidence.asked, policy))
                self._applied = decided
            return rows

    def _list(self) -> None:
        """Send the cases. They stay as they are while someone reviews, so that an overturned one does not vanish."""
        self._diff = self._verdict.comparison
        self._listed = evidence_of(self._diff)
        self._order = listed(self._listed, len(self._listed.ids))
        self._turn += 1
        with self.hold_sync():
            self._data = explorer_data(self._listed, self._order, self._listed.log)
            self._data |= {"choices": self._choices, "turn": self._turn}
            self._publish()

    def _publish(self) -> None:
        """Send the saved reviews, and the verdict that they lead to."""
        rows = self._catch_up()
        verdict = self._verdict
        evidence = evidence_of(verdict.comparison)
        self._saved = {
            "reviews": review_data(evidence, rows),
            "file": str(self.reviews_file),
            "summary": fragment("", summary(verdict).blocks),
            "outdated": self._counts_differ(),
        }
        self._snapshots.update(verdict)

    def _counts_differ(self) -> bool:
        """Whether decisions have changed any listed case's passes or scored attempts."""
        now, then = evidence_of(self._verdict.comparison).primary, self._listed.primary
        sides = zip(now.observed, then.observed, strict=True)
        return any((new.total != old.total).any() or (new.count != old.count).any() for new, old in sides)

    def _answer(self, _: object, message: dict[str, Any], buffers: object) -> None:
        """Every message gets a reply, by which the page knows that the kernel is there."""
        reply: dict[str, Any] = {}
        with self._busy:
            try:
                if "ticket" in message:
                    self._save(message)
                elif "versions" in message:
                    self.switch(baseline=message["versions"][0], candidate=message["versions"][1])
                elif "relist" in message:
                    self._catch_up()
                    self._list()
                elif "refresh" in message:
                    self._publish()
                elif message["turn"] == self._turn and "places" in message:
                    reply = self._texts_at(message["places"])
                elif message["turn"] == self._turn != self._panels.get("turn"):
                    self._panels = {"turn": self._turn, "sections": panels(self._diff)}
                    reply = self._texts_at(leading(self._listed, self._order, len(self._data["texts"])))
            except InputError as error:
                reply = {"error": str(error)}
            self.send(reply)

    def _texts_at(self, places: list[int]) -> dict[str, Any]:
        found = texts(self._listed, self._order[places], self._listed.log) if places and self._data["readable"] else []
        return {"turn": self._turn, "places": places, "texts": found}

    def _save(self, message: dict[str, Any]) -> None:
        """Write a decision or a corrected name. The page gets an answer either way."""
        refused = None
        try:
            if "review" in message:
                self._store.decide(message["review"], message["seen"])
            else:
                self._store.rename(message["old"], message["new"], set(map(output_of, message["outputs"])))
        except InputError as error:
            refused = str(error)
        try:
            self._publish()
        finally:
            self.send({"ticket": message["ticket"], "refused": refused, "saved": self._saved})


def _deciding(review: Mapping[str, str]) -> tuple[str, ...]:
    """The part of a review that a comparison depends on."""
    return (*output_of(review), review["reviewer"], review["verdict"])

"""A judge against labels: the result that the study's page, its JSON and the saved calibration all read."""

import math
from dataclasses import dataclass

import pandas as pd

from promptlab.analysis.frozen import Result, attribute
from promptlab.errors import InputError
from promptlab.holdout.roster import LABEL_ID
from promptlab.judges import true_means, true_rates
from promptlab.judges.binary import Binary, accuracy
from promptlab.judges.figures import Figures
from promptlab.judges.kind import SAMPLE, VERSION_LIKE, Kind, Sample
from promptlab.judges.labels import TEXTS
from promptlab.judges.pairwise import OUTPUTS, SIDES, SWAPPED, Pairwise
from promptlab.judges.rating import Rating
from promptlab.judges.request import Request
from promptlab.judges.saved import Basis
from promptlab.judges.study import Study
from promptlab.judges.thresholds import curve
from promptlab.stats.exact import significant

MOST_SLICES = 500
PICKED = "Labels picked by the judge's verdict misstate its error rates. Label a blind sheet."


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    """How a judge did against people's labels. Each table is a plain DataFrame, and yours to edit.

    A positive is a real failure. Figures are the first judge's, on the labels that `basis` names.
    """

    _study: Study

    def __repr__(self) -> str:
        return f"<Calibration of {self.judge!r} on {len(self._study.labels):,} labels>"

    @attribute
    def request(self) -> Request:
        """What was asked for."""
        return self._study.request

    @property
    def kind(self) -> Kind:
        return self._study.request.kind

    @property
    def judge(self) -> str:
        return self._study.request.judge

    @property
    def flagged(self) -> bool:
        return self._study.request.flagged

    @property
    def sample(self) -> Sample:
        """The best way in which any of the headline's labels was chosen."""
        found = set(self._study.labels[SAMPLE])
        if "random" in found:
            return "random"
        return "picked" if found == {"picked"} else "blind"

    @property
    def by(self) -> tuple[str, ...]:
        """The columns that it was asked to slice by."""
        return self._study.by

    @property
    def basis(self) -> Basis:
        return self._study.basis

    @property
    def sealed(self) -> int:
        """How many held-out labels were left out."""
        return self._study.sealed

    @property
    def pin(self) -> str | None:
        return self._study.pin

    @property
    def thresholds(self) -> dict[str, float]:
        """For each judge that gives scores, the lowest that passes or, if `flagged`, is flagged."""
        return dict(self._study.thresholds)

    @property
    def notes(self) -> list[str]:
        """What had to be interpreted or was left out, a sentence each."""
        return list(self._study.notes)

    @attribute
    def labels(self) -> pd.DataFrame:
        """The labelled outputs behind the headline, with `truth`, `verdict` and, in `sample`, how each was chosen."""
        labels = self._study.labels
        return labels if "sample" in labels else labels.assign(sample=labels[SAMPLE])

    @attribute
    def measured(self) -> pd.DataFrame:
        """Those of `labels` that the figures are of. Any that the verdict picked count only if there are no others."""
        return _unpicked(self._study.labels)

    @attribute
    def dev_labels(self) -> pd.DataFrame:
        """Those beside a held-out headline."""
        return self._study.dev_labels

    @attribute
    def run(self) -> pd.DataFrame:
        """The judged outputs whose pass rate is wanted."""
        return self._study.run

    @attribute
    def overall(self) -> Figures:
        """The headline's counts, rates and bounds."""
        return self.kind.measure(self.measured)

    @attribute
    def dev(self) -> Figures | None:
        """As `overall`, on the dev labels beside a held-out headline."""
        labels = self._study.dev_labels
        return None if labels.empty else self.kind.measure(_unpicked(labels))

    @property
    def tpr(self) -> float:
        """The share of failures caught."""
        return float(self.overall.get("tpr", math.nan))

    @property
    def tnr(self) -> float:
        """The share of passes accepted."""
        return float(self.overall.get("tnr", math.nan))

    @property
    def kappa(self) -> float:
        """Agreement with the labels: 0 for chance, and 1 for a perfect match."""
        return float(self.overall.get("kappa", math.nan))

    @property
    def agreement(self) -> float:
        """The share of verdicts that match the label."""
        return float(self.overall["agreement"])

    @property
    def spearman(self) -> float:
        """For ratings: how far the judge puts outputs in the people's order."""
        return float(self.overall.get("spearman", math.nan))

    @property
    def bias(self) -> float:
        """For ratings: the judge's mean less the people's."""
        return float(self.overall.get("bias", math.nan))

    @attribute
    def confusions(self) -> pd.DataFrame:
        """truth, verdict, labels: how often each met each, commonest first."""
        grades = self.measured[["truth", "verdict"]].dropna()
        readable = pd.DataFrame({name: self.kind.readable(grades[name]) for name in grades})
        counts = readable.groupby(["truth", "verdict"]).size().reset_index(name="labels")
        return counts.sort_values("labels", ascending=False, kind="stable", ignore_index=True)

    @attribute
    def slices(self) -> pd.DataFrame:
        """`overall` for each `slice` of each `by`: the one asked for, version, model, family and the kind's own."""
        labels = self.measured
        bands = self.kind.bands(labels)
        labels = labels.assign(**bands)
        usual = [(name,) for name in (*VERSION_LIKE, "family", *bands) if name in labels]
        slicings = dict.fromkeys([self.by, *usual]) if self.by else usual
        tables = []
        for by in slicings:
            groups = labels.groupby([labels[name].astype("str").fillna("(blank)") for name in by])
            if len(groups) > MOST_SLICES and by not in usual:
                raise InputError(
                    f"--by makes {len(groups):,} slices, over the limit of {MOST_SLICES}. Use a coarser column."
                )
            if 1 < len(groups) <= MOST_SLICES:
                measured = [
                    {"by": " / ".join(by), "slice": " / ".join(values), **self.kind.measure(rows)}
                    for values, rows in groups
                ]
                tables.append(self.kind.compare_slices(pd.DataFrame(measured)))
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["by", "slice"])

    @attribute
    def uneven(self) -> list[str]:
        """The slicings that one calibration does not carry across."""
        slices = self.slices
        return list(slices["by"][self.kind.differing(slices)].unique())

    @attribute
    def problem(self) -> str | None:
        """Why the judge's verdicts cannot be used, if so."""
        return PICKED if self.sample == "picked" else self.kind.problem(self.overall, self.uneven)

    @attribute
    def judges(self) -> pd.DataFrame:
        """Several judges side by side; empty for one."""
        names = self._study.request.judges
        return self.kind.compare_judges(self.measured, names) if len(names) > 1 else pd.DataFrame()

    @attribute
    def better_judge(self) -> str | None:
        """The best of the other judges that is clearly better than the first in some way, and clearly worse in none."""
        judges = self.judges
        gains = judges.filter(regex="_delta$")
        if gains.empty or self.sample == "picked":
            return None
        clear = significant(judges[gains.columns.str.replace("_delta", "_p")].to_numpy(float))
        better = (clear & (gains > 0)).any(axis=1) & ~(clear & (gains < 0)).any(axis=1) & (gains.sum(axis=1) > 0)
        return str(judges["judge"][gains[better].sum(axis=1).idxmax()]) if better.any() else None

    @attribute
    def people(self) -> pd.DataFrame:
        """How far each two people agree with each other, and the judge with them."""
        return self.kind.compare_people(self.measured, self._study.request.humans)

    @attribute
    def runs(self) -> pd.DataFrame:
        """Each version's pass rate, mean or win rate, `raw` and `corrected`.

        For a pass rate, it is empty unless some judged outputs have no label.
        """
        run, labels = self._study.run, self.measured
        if isinstance(self.kind, Binary):
            if run["truth"].notna().all():
                return pd.DataFrame()
            random = labels[labels[SAMPLE] == "random"] if self.sample == "random" else None
            return true_rates.by_version(run, None if self.problem else accuracy(self.overall), random)
        run, labels = self.kind.values(run), self.kind.values(labels)
        if run is None or labels is None:
            return pd.DataFrame()
        table = true_means.by_version(run, labels, self.kind.ends(pd.concat([run, labels])))
        if isinstance(self.kind, Pairwise) and len(table):
            for name, value in {"wins": 1, "losses": 0, "ties": 0.5}.items():
                counts = labels["truth"].eq(value).groupby(labels["version"]).sum()
                table[name] = counts.reindex(table["version"], fill_value=0).to_numpy()
        return table.drop(columns="p_value", errors="ignore")  # Only a change is tested against 0.

    @attribute
    def changes(self) -> pd.DataFrame:
        """For ratings: each change between two versions, `raw`, by `people` and `corrected`, and any `wrong_sign`."""
        if not isinstance(self.kind, Rating) or self.sample == "picked":
            return pd.DataFrame()
        run, labels = self.kind.values(self._study.run), self.kind.values(self.measured)
        return true_means.changes(run, labels, self.kind.ends(pd.concat([run, labels])))

    @attribute
    def needed(self) -> Figures:
        """The further labels that the wanted precision takes, and the random `draw` that should hold them."""
        return self.kind.needed(self.overall, self._study.request.precision, self.runs)

    @attribute
    def roc(self) -> pd.DataFrame:
        """part, threshold, tpr, tnr: what each score would give as the threshold. Empty without scores."""
        if "judge_score" not in self._study.labels:
            return pd.DataFrame()
        parts = {"dev": _unpicked(self._study.dev_labels), self.basis: self.measured}
        curves = []
        for part, rows in parts.items():
            curves.append(curve(rows["judge_score"], rows["truth"], self.flagged).assign(part=part))
        return pd.concat(curves, ignore_index=True)

    @attribute
    def disagreements(self) -> pd.DataFrame:
        """Where the judge is wrong, worst first, in a person's words. On the dev labels, if there are any."""
        rows = self._study.labels if self._study.dev_labels.empty else self._study.dev_labels
        wrongness = self.kind.wrongness(rows)
        rows = rows.loc[wrongness[wrongness > 0].sort_values(ascending=False, kind="stable").index]
        grades = ["truth", "verdict", *self.kind.other_verdicts]
        about = ["case_id", *VERSION_LIKE, *SIDES, "repeat", LABEL_ID, "family", *self.by]
        found = rows.filter(dict.fromkeys([*about, *grades, "judge_score", *TEXTS, *OUTPUTS]))
        found = found.assign(**{name: self.kind.readable(rows[name]) for name in grades})
        return found.rename(columns={SWAPPED: "swapped"}).reset_index(drop=True)


def _unpicked(labels: pd.DataFrame) -> pd.DataFrame:
    picked = labels[SAMPLE] == "picked"
    return labels if picked.all() else labels[~picked]


def study_of(result: Calibration) -> Study:
    """What a result was measured on. It holds no sealed row."""
    return result._study

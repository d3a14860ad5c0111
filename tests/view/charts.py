"""Every chart, on a constructed log with 60 families whose long names differ only in the middle or at the end."""

import random
from itertools import product

import nbformat
import pandas as pd

import promptlab as lab
from promptlab.report.page import make_page
from promptlab.report.render import _vega
from tests.logs import DATA

FAMILIES = [
    f"customer_support/{topic}/escalation_policy_for_enterprise_accounts/{region}"
    for topic, region in product(
        ["returns", "billing", "shipping", "warranty", "accounts", "gift_cards"],
        ["de", "fr", "es", "it", "nl", "pl", "se", "uk", "us", "jp"],
    )
]
VERSIONS = [f"acme/support-assistant-large-2026-0{month}-15-temperature-0-with-retrieval" for month in (3, 6, 9)]
LABELS = [f"balance_not_updated_after_{way}" for way in ("cheque", "transfer", "cash", "refund", "top_up", "exchange")]


def long_log(families=FAMILIES, repeats=2):
    chance = random.Random(0)
    rows = [
        {
            "version": version,
            "case_id": f"tests/regression/{family}::test_answer[{case}]",
            "family": family,
            "repeat": repeat,
            "passed": chance.random() < 0.8,
            "score_faithfulness_to_the_retrieved_documents_de": chance.randint(1, 5),
            "output": LABELS[case] if chance.random() < 0.8 else chance.choice(LABELS),
        }
        for version, family, case, repeat in product(VERSIONS, families, range(6), range(repeats))
    ]
    return pd.DataFrame(rows)


def compared(log):
    return lab.compare(log, baseline=VERSIONS[0], candidate=VERSIONS[1])


def gallery():
    """Name → chart."""
    log = long_log()
    diff, history = compared(log), lab.history(log)
    ranking = lab.rank(log.assign(cost=log["version"].map(VERSIONS.index) + 1))
    router = lab.compare(DATA / "router.csv", baseline="v3", candidate="v4", policy=DATA / "router.toml")
    judge = lab.calibrate(DATA / "judge-labels.csv", judge="score", human=["first", "second"])
    rater = lab.calibrate(DATA / "judge-ratings.csv")
    classifier = lab.calibrate(log[:600].assign(judge=log["output"].shift()), human="output")
    strata = pd.DataFrame({"stratum": FAMILIES, "dev": 4, "held_out": 2})
    return {
        "transitions": lab.plot.transitions(diff),
        "one attempt": lab.plot.transitions(compared(long_log(repeats=1))),
        "scores": lab.plot.transitions(diff, metric="faithfulness_to_the_retrieved_documents_de"),
        "outputs": lab.plot.outputs(diff),
        "intervals": lab.plot.intervals(diff),
        "some intervals": lab.plot.intervals(diff, families=5),
        "thresholds": lab.plot.intervals(router),
        "classes": lab.plot.classes(router, of="change"),
        "trends": lab.plot.trends(history),
        "case map": lab.plot.case_map(history),
        "ranks": lab.plot.ranks(ranking),
        "frontier": lab.plot.frontier(ranking),
        "head to head": lab.plot.head_to_head(ranking),
        "strengths": lab.plot.strengths(ranking),
        "balance": lab.plot.balance(strata),
        "confusion": lab.plot.confusion(judge),
        "judged-classes": lab.plot.confusion(classifier),
        "ratings": lab.plot.ratings(rater),
        "bias": lab.plot.bias(rater),
        "roc": lab.plot.roc(judge),
    }


def page_of(charts, path):
    """A report whose outputs are these charts."""
    outputs = [nbformat.v4.new_output("display_data", chart._repr_mimebundle_()[0]) for chart in charts]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])
    path.write_text(make_page(notebook, "Charts", _vega).html, "utf-8")
    return path

"""The constructed examples, the reference values and the public runs, through the public names."""

import pandas as pd
import pytest

import promptlab as lab
from tests.logs import ASSISTANT, DATA, compare, log

CHANGE = ["delta", "delta_lower", "delta_upper", "p_value"]


def near(*values, within=5.1e-5):
    return pytest.approx(list(values), abs=within)


def assistant(candidate, **options):
    return lab.compare(ASSISTANT, baseline="v7", candidate=candidate, **options)


@pytest.mark.parametrize(
    ("candidate", "counts", "stable", "verdict"),
    [
        ("v7-rerun", [0, 0, 12, 108], 92, "pass"),
        ("v8", [9, 4, 14, 93], 99, "block"),
        ("v9", [9, 0, 11, 100], 104, "pass"),
    ],
)
def test_assistant(candidate, counts, stable, verdict):
    diff = assistant(candidate)
    assert [diff.counts[name] for name in ("fixed", "broke", "unstable", "unchanged")] == counts
    assert (diff.transitions.loc["pass"].sum(), diff.transitions["pass"].sum()) == (92, stable)
    assert lab.gate(diff).verdict == verdict


def test_assistant_rerun_moves_five_cases():
    matrix = assistant("v7-rerun").transitions.to_numpy()
    assert matrix.sum() - matrix.trace() == 5


def test_assistant_v8():
    diff = assistant("v8")
    assert diff.broke == ["OA-010", "OA-011", "OA-045", "OA-062"]
    assert diff.families.set_index("family")["fixed"]["return_window"] == 8
    assert diff.transitions.to_numpy().tolist() == [[85, 3, 4], [5, 3, 1], [9, 2, 8]]
    rates = ["baseline_rate", "candidate_rate", "candidate_lower", "candidate_fixed_lower"]
    assert diff.overall[rates].tolist() == near(0.7972, 0.8639, 0.7912, 0.8246)
    assert diff.overall[CHANGE].tolist() == near(0.0667, -0.0024, 0.1336, 0.0577)
    assert assistant("v8", scope="fixed").overall[CHANGE].tolist() == near(0.0667, 0.0240, 0.1086, 0.0004)
    assert diff.noise.floor == pytest.approx(0.75)
    assert assistant("v8", rerun="v7-rerun").noise.floor == 0


def test_assistant_held_out():
    counts = lab.compare(DATA / "assistant-held-out.csv", baseline="v7", candidate="v9").counts
    assert (counts["paired"], counts["fixed"], counts["broke"]) == (30, 2, 0)


@pytest.mark.parametrize(
    ("version", "passes", "lower", "blocked"),
    [
        (
            "v1",
            [346, 105, 83, 174, 708],
            [0.537, 0.456, 0.349, 0.387, 0.480],
            "whole normal paraphrase boundary adversarial",
        ),
        ("v2", [496, 155, 158, 221, 1030], [0.794, 0.712, 0.728, 0.504, 0.712], "whole adversarial"),
        ("v3", [496, 155, 158, 368, 1177], [0.794, 0.712, 0.728, 0.889, 0.821], ""),
        ("v4", [496, 155, 158, 263, 1072], [0.794, 0.712, 0.728, 0.610, 0.743], "whole adversarial"),
    ],
)
def test_router(version, passes, lower, blocked):
    router = {"logs": DATA / "router.csv", "policy": DATA / "router.toml"}
    families = lab.rates(**router, by="family").set_index(["version", "family"]).loc[version]
    rows = [*(families.loc[name] for name in ("normal", "paraphrase", "boundary", "adversarial")),
            lab.rates(**router).set_index("version").loc[version]]  # fmt: skip
    assert [row["passes"] for row in rows] == passes
    assert [row["lower"] for row in rows] == near(*lower, within=5.1e-4)
    verdict = lab.gate(lab.compare(**router, candidate=version))
    assert [finding.message.split()[1] for finding in verdict.findings] == blocked.split()
    assert verdict.verdict == ("block" if blocked else "pass")


def test_router_changes():
    diff = lab.compare(DATA / "router.csv", baseline="v2", candidate="v3", policy=lab.Policy(shared_seeds=True))
    assert diff.overall["delta"] == pytest.approx(0.105)
    assert diff.paired_attempts == {"improved": 147, "regressed": 0, "same": 1253}
    diff = lab.compare(DATA / "router.csv", baseline="v3", candidate="v4")
    assert (diff.broke, diff.paired_attempts) == (["adversarial.quoted-benign"], None)


def test_invoices():
    patched, enum_only = (
        lab.compare(DATA / "invoices.jsonl", baseline="ported", candidate=c) for c in ("patched", "enum-only")
    )
    assert (len(patched.fixed), len(patched.broke), len(enum_only.fixed), len(enum_only.broke)) == (12, 3, 1, 0)
    assert patched.overall[CHANGE].tolist() == near(0.0225, 0.0024, 0.0424, 0.0352)
    assert lab.gate(patched).verdict == "warn"
    assert lab.gate(enum_only, DATA / "invoices.toml").verdict == "pass"
    verdict = lab.gate(patched, DATA / "invoices.toml")
    assert (verdict.verdict, verdict.findings[0].cases) == ("block", patched.broke)
    price = verdict.comparison.price
    assert price.net == pytest.approx(1000 * (12 * 0.5 - 3 * 40) / 400)
    assert price.break_even == ("wrong_value", pytest.approx(2))


def test_claims():
    diff = lab.compare(DATA / "claims.csv")
    finding = lab.gate(diff).findings[0]
    assert (finding.level, finding.cases) == ("block", ["CL-411"])
    assert "three attempts" in finding.message
    assert diff.changed_outputs["case_id"].tolist() == ["CL-411", "CL-413"]


@pytest.mark.parametrize("scope", ["population", "fixed"])
def test_reference_values_are_the_same_in_both_scopes_at_one_attempt(scope):
    rates = lab.rates(log([], "+" * 18 + "--"), scope=scope)
    assert rates.loc[0, ["rate", "lower", "upper"]].tolist() == near(0.9, 0.6990, 0.9721)
    for fixed, broke, n, expected in [
        (12, 3, 400, (0.0225, 0.0024, 0.0424, 0.0352)),
        (12, 9, 400, (0.0075, -0.0159, 0.0308, 0.6636)),
        (0, 0, 10, (0, -0.2310, 0.2310, 1)),
    ]:
        frame = log(("-" * fixed).ljust(n, "+"), ("-" * broke).rjust(n, "+"))
        assert compare(frame, scope=scope).overall[CHANGE].tolist() == near(*expected)


def test_cruxeval(corpus):
    obs = lab.load(corpus / "real/cruxeval/observations.csv")
    rates = lab.rates(obs, by="family").merge(
        pd.read_csv(corpus / "real/cruxeval/expected_rates.csv"), on=["version", "family"]
    )
    assert len(rates) == 2 * obs["version"].nunique()
    assert (100 * rates["rate"]).tolist() == near(*rates["mean_of_case_means"], within=1e-3)
    diff = lab.compare(obs, baseline="gpt-4-turbo-2024-04-09", candidate="gpt-4o")
    assert diff.overall[CHANGE].tolist() == near(-0.0056, -0.0242, 0.0129, 0.5664)
    assert diff.families.loc[0, [*CHANGE, "p_adjusted"]].tolist() == near(-0.0337, -0.0601, -0.0073, 0.0130, 0.0259)
    assert (len(diff.broke), len(diff.fixed), round(diff.noise.floor, 1)) == (100, 91, 9.7)
    assert diff.transitions.to_numpy().tolist() == [[917, 33, 100], [33, 8, 39], [91, 34, 345]]
    assert lab.gate(diff).findings[0].message.startswith("Family input is worse")
    diff = lab.compare(obs, baseline="gpt-4-0613", candidate="gpt-4o")
    assert (len(diff.broke), len(diff.fixed), diff.transitions.iloc[0, 2], diff.transitions.iloc[2, 0]) == (
        122,
        105,
        106,
        83,
    )


def test_llmdrift(corpus):
    obs = lab.load(corpus / "real/llmdrift/observations.csv")
    diff = lab.compare(obs, baseline="gpt-4-0314", candidate="gpt-4-0613")
    families = diff.families.set_index("family")[["baseline_rate", "candidate_rate"]]
    assert (len(diff.broke), len(diff.fixed), lab.gate(diff).verdict) == (768, 176, "block")
    assert [*families.loc["prime"], *families.loc["composite"]] == near(0.976, 0.024, 0.704, 0.998)
    assert lab.rates(obs, by="suite").query("suite == 'prime'")["rate"].tolist()[2:] == near(0.840, 0.511)
    failures = diff.cases.query("family == 'leetcode'")["candidate_error_type"].dropna()
    assert (len(failures), (failures == "code_fence").sum()) == (45, 44)
    diff = lab.compare(obs, baseline="gpt-3.5-turbo-0301", candidate="gpt-3.5-turbo-0613")
    assert round(diff.overall["delta"], 2) == 0.22
    assert {f.message.split()[1] for f in lab.gate(diff).findings if f.level == "block"} == {"composite", "leetcode"}


def test_tau_bench(corpus):
    plan = lab.plan(lab.compare(corpus / "real/tau-bench-airline/observations.csv"))
    assert plan.reliability["pass_hat_k"].tolist() == near(0.420, 0.273, 0.220, 0.200, within=5e-4)

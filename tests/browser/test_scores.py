"""A review of several scores, in a browser."""

import pandas as pd
import pytest

import promptlab as lab
from tests.browser.controls import listed

expect = pytest.importorskip("playwright.sync_api").expect

SUMMARIES = lab.example("summaries.csv")


@pytest.fixture(scope="module")
def report(chromium, review):
    return review(SUMMARIES, "--baseline", "v1", "--candidate", "v2")


def test_it_opens_on_the_case_that_fell_furthest_with_its_scores(report, visit):
    means = pd.read_csv(SUMMARIES).groupby(["version", "case_id"])["score_faithfulness"].mean()
    case = (means["v1"] - means["v2"]).idxmax()
    page = visit(report)
    expect(page.locator(".x-case h3")).to_have_text(case)
    expect(page.locator(".x-case .x-scores")).to_contain_text(f"{means['v1'][case]:.3f} → {means['v2'][case]:.3f}")
    assert page.locator(".x-review").count() == 0


def test_a_heatmap_leads_to_its_cases(report, visit):
    page = visit(report)
    page.locator("#scores .chart").first.get_by_text("14", exact=True).click()
    expect(page.locator(".x-status")).to_contain_text("14 of 80 casesfaithfulness: 0.8–1 → 0.2–0.4")


def test_a_score_lists_the_cases_that_fell_on_it(report, visit):
    means = pd.read_csv(SUMMARIES).groupby(["version", "case_id"])["score_clarity"].mean()
    falls = (means["v1"] - means["v2"]).loc[lambda falls: falls > 0]
    page = visit(report)
    page.locator("#scores > .grid").get_by_text("clarity").click()
    assert falls.round(9)[listed(page)].tolist() == sorted(falls.round(9), reverse=True)

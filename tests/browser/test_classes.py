"""A classifier's and an extractor's review, in a browser."""

import pytest

from tests.analysis.test_classes import answers
from tests.analysis.test_fields import objects
from tests.browser.controls import listed

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_cell_of_the_matrix_leads_to_its_cases(chromium, review, visit, tmp_path):
    answers().to_csv("log.csv", index=False)
    page = visit(review(tmp_path / "log.csv", "--baseline", "old"))
    page.locator("#classes .chart").nth(1).get_by_text("2", exact=True).click()
    expect(page.locator(".x-status")).to_contain_text("Candidate: dog for cat")
    assert sorted(listed(page)) == ["c1", "c2"]


def test_the_case_view_marks_the_fields_that_differ(chromium, review, visit, tmp_path):
    right = '{"n": 100, "id": 12345678901234567890, "to": {"city": "Köln", "zip": null}, "constructor": [{"a": 1}]}'
    new = '{"constructor": [{"a": 1.0}], "n": 1.0e2, "id": 12345678901234567891, "to": {"city": "Köln"}, "x": "<b>"}'
    objects([right] * 2, [right] * 2, [f"```json\n{new}\n```", "Sorry."]).to_csv("log.csv", index=False)
    report = review(tmp_path / "log.csv", "--baseline", "old")
    expect(visit(report, "#case=c0").locator(".x-case .x-field")).to_have_text(
        [
            "Wrongid is 12345678901234567891, expected 12345678901234567890",
            "Missingto.zip, expected null",
            'Extrax is "<b>"',
        ]
    )
    expect(visit(report, "#case=c1").locator(".x-case .x-field")).to_contain_text(["Unparseable"])


def test_on_a_phone_a_wide_matrix_is_whole_and_figures_line_up(chromium, review, visit, tmp_path):
    labels = [f"card_payment_fee_{i}" for i in range(16)] * 12
    answers(labels, labels, [*labels[1:40], labels[0], *labels[40:]]).to_csv("log.csv", index=False)
    page = visit(review(tmp_path / "log.csv", "--baseline", "old"), width=390)
    charts = page.locator("#classes .chart")
    assert charts.evaluate_all("all => all.map((one) => one.scrollWidth <= one.clientWidth)") == [True] * 3
    lefts = page.locator("#classes td[data-label=F1]:visible").evaluate_all(
        "cells => cells.map((cell) => cell.getBoundingClientRect().left)"
    )
    assert len(lefts) == 8 and len(set(lefts)) == 1

"""Two versions' conversations in the explorer. The log is constructed."""

import json

import pytest

from tests.browser.controls import button, listed

expect = pytest.importorskip("playwright.sync_api").expect

PROMPT = "You are the returns agent of an online shop. " * 200
MARKUP = "<img src=x onerror=alert(1)>"
ORDER = json.dumps({"items": [{"name": f"lamp {n}"} for n in range(40)]})


def call(number, tool, arguments, result):
    request = {"id": f"c{number}", "type": "function", "function": {"name": tool, "arguments": arguments}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [request]},
        {"role": "tool", "tool_call_id": f"c{number}", "content": result},
    ]


def conversation(case, new):
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": f"Return order {case} {MARKUP}"}]
    messages += call(1, "get_order", '{"all": true, "id": 7}' if new else '{"id":7,"all":true}', ORDER)
    messages += [{"role": "assistant", "content": "One moment." if new else "Let me see."}]
    messages += call(2, "refund", json.dumps({"amount": 250 if new else 25}), "Error: too much" if new else "done")
    return messages + call(3, "close", "{}", "closed")


@pytest.fixture(scope="module")
def report(chromium, review, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.jsonl"
    rows = [
        {"version": version, "case_id": f"t{case}", "passed": not new, "messages": conversation(case, new)}
        for new, version in enumerate(["old", "new"])
        for case in range(12)
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return review(path, "--baseline", "old", "--candidate", "new")


def test_what_both_share_is_shown_once_and_the_first_call_that_differs_is_a_click_away(visit, report):
    page = visit(report, "#case=t9")
    expect(page.locator(".x-case h3")).to_have_text("t9")
    assert page.locator(".x-both .x-call b").all_inner_texts() == ["get_order", "close"]
    assert page.locator(".x-apart .x-call b").all_inner_texts() == ["refund", "refund"]
    expect(page.locator(".x-user")).to_contain_text(f"Return order 9 {MARKUP}")
    expect(page.locator(".x-apart .x-returned").last).to_contain_text("Error: too much")
    assert page.locator(".x-call ins").all_inner_texts() == ["250"]
    button(page, "Go to the first call that differs").click()
    expect(page.locator(".x-own").first).to_be_focused()

    assert "lamp 39" not in page.locator(".x-conversation").inner_text()
    for summary in page.locator(".x-conversation summary").all():
        summary.click()
    expect(page.locator(".x-conversation")).to_contain_text("lamp 39")
    expect(page.locator(".x-conversation .x-text").first).to_have_text(PROMPT.strip())
    page.get_by_label("Calls only").check()
    assert not page.locator(".x-user").count()


def test_a_shared_prompt_is_stored_once_and_the_turns_are_searched(visit, report):
    assert report.read_text("utf-8").count(PROMPT) == 1
    page = visit(report, width=390)
    page.get_by_label("Search the cases").fill("REFUND t11")
    assert listed(page) == ["t11"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390

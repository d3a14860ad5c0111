import threading

import pytest

from promptlab.errors import InputError
from promptlab.schema import MISSING

KEY = "sk-test-0123456789abcdef"
SOON = {"retry-after-ms": "1"}


def test_a_row_says_what_was_asked_who_answered_and_what_it_cost(project, mock):
    project.setup(version="sampling = { temperature = 0.5 }")
    [row] = project.run()
    [sent] = mock.requests
    assert (sent["model"], sent["temperature"], sent["seed"]) == ("small", 0.5, row["seed"])
    assert (row["pin_model"], row["pin_served_model"]) == ("small", "small-2026-01-01")
    assert row["pin_prompt"] == (project.folder / "prompt.txt").read_text()
    assert (row["passed"], row["request_id"], row["input_tokens"], row["output_tokens"]) == (True, "req-1", 100, 10)
    assert row["cost"] == pytest.approx(0.0002)
    assert row["latency_ms"] > 0


def test_429_waits_as_long_as_retry_after_says(project, mock, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    project.setup(endpoint="retries = 2")
    mock.script((429, {"Retry-After": "7"}, "{}"), "yes")
    [row] = project.run()
    assert (row["passed"], row["retries"]) == (True, 1)
    assert sum(waits) == pytest.approx(7, abs=0.5)


def test_500_is_retried_then_unscored_then_made_up_on_resume(project, mock):
    project.setup(endpoint="retries = 2")
    mock.script((500, SOON, "overloaded"))
    [row] = project.run()
    assert (row["passed"], row["error"], len(mock.requests)) == (None, "HTTP 500: overloaded", 3)
    mock.script("yes")
    [row] = project.run()
    assert (row["passed"], row["error"]) == (True, None)


def test_a_time_out_is_unscored(project, mock):
    release = threading.Event()
    project.setup(endpoint="timeout = 0.05")
    mock.answer = lambda body: release.wait(30) and "yes"
    [row] = project.run()
    release.set()
    assert (row["passed"], row["error"]) == (None, "timed out")


@pytest.mark.parametrize("body", ["<html>Sign in</html>", '{"choices": []}', "[]", '{"error": "busy"}'])
def test_a_reply_that_is_no_completion_is_unscored(project, mock, body):
    mock.script((200, {}, body))
    [row] = project.run()
    assert (row["passed"], row["error"]) == (None, f"not a chat completion: {body}")


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ({"content": None, "refusal": "I will not."}, "refusal"),
        ({"content": "yes", "finish_reason": "content_filter"}, "refusal"),
        ({"content": "yes", "finish_reason": "length"}, "cut_off"),
    ],
)
def test_refusals_and_cut_off_answers_fail_and_are_not_asked_again(project, mock, message, kind):
    project.setup(grader='kind = "words"\nmax = 5')
    mock.script(message, "yes")
    project.run()
    [row] = project.run()
    assert (row["passed"], row["error_type"], len(mock.requests)) == (False, kind, 1)
    project.setup(top=f'tolerate = ["{kind}"]', grader='kind = "words"\nmax = 5')
    assert project.run(regrade=True)[0]["passed"] is True


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_bad_key_or_model_stops_at_once(project, mock, monkeypatch, status):
    monkeypatch.setenv("SHOP", KEY)
    project.cases(20)
    project.setup(endpoint='key_env = "SHOP"\nretries = 3')
    mock.script((status, {}, f"Incorrect key {KEY[:12]}***"))
    with pytest.raises(InputError, match=f"HTTP {status}") as caught:
        project.run()
    assert [headers["Authorization"] for headers in mock.headers] == [f"Bearer {KEY}"]
    assert [row["error"] for row in project.rows()] == [f"HTTP {status}"] + [MISSING] * 19
    assert KEY[:12] not in project.log.read_text() + str(caught.value)


def test_an_endpoint_that_is_down_stops_the_run(project, mock):
    project.cases(30)
    mock.script((503, {}, ""))
    with pytest.raises(InputError, match="10 requests in a row"):
        project.run()
    assert len(mock.requests) == 10


def test_an_echoed_key_is_not_logged(project, mock, monkeypatch):
    monkeypatch.setenv("SHOP", KEY)
    project.cases(2)
    project.setup(endpoint='key_env = "SHOP"')
    mock.script((400, {}, "x" * 275 + KEY), f"Your key is {KEY}")
    assert project.run()[1]["output"] == "Your key is [secret]"
    assert "sk-test" not in project.log.read_text()


@pytest.mark.parametrize(("endpoint", "sent"), [("", "none"), ('key_env = "SHOP"', "the-shops-own")])
def test_only_what_the_suite_names_is_sent(project, mock, monkeypatch, endpoint, sent):
    for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nauthorization: Bearer {KEY}")
    monkeypatch.setenv("SHOP", "the-shops-own")
    project.setup(endpoint=endpoint)
    project.run()
    assert KEY not in str(mock.headers[0])
    assert mock.headers[0].get_all("Authorization") == [f"Bearer {sent}"]


def test_an_unset_key_is_reported_before_anything_is_written(project, mock):
    project.setup(endpoint='key_env = "PROMPTLAB_NO_SUCH_VARIABLE"')
    with pytest.raises(InputError, match="has no key"):
        project.run()
    assert not mock.requests
    assert not project.log.exists()


def test_a_reply_with_a_mistyped_field_is_not_graded_as_an_empty_answer(project):
    project.write("app.py", "from promptlab.record import Reply\ndef answer(request): return Reply(content='yes')")
    project.setup(endpoint='call = "app:answer"')
    [row] = project.run()
    assert row["passed"] is None
    assert "content" in row["error"] and "Unexpected keyword" in row["error"]


def test_a_function_is_a_target(project):
    project.cases(4)
    project.write(
        "app.py",
        """from promptlab.record import Reply
async def answer(request):
    assert "expected" not in request.case
    match request.case["case_id"]:
        case "c0": return "yes"
        case "c1": return Reply("no", model="local", cost=0.5)
        case "c2": return {"a": 1}
    raise OSError("index offline")
""",
    )
    project.setup(endpoint='call = "app:answer"')
    assert [(row["passed"], row["output"], row["cost"], row["error"]) for row in project.run()] == [
        (True, "yes", None, None),
        (False, "no", 0.5, None),
        (False, '{"a":1}', None, None),
        (None, None, None, "the target raised OSError: index offline"),
    ]

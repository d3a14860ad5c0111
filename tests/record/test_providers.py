"""The ways in which providers depart from a plain chat completion. Each body is written after that provider's form."""

import json

import pytest

import promptlab as lab
from promptlab.errors import InputError
from promptlab.schema import MISSING

ANY_ANSWER = 'kind = "words"\nmin = 0'
JUDGED = {"grader": 'kind = "judge"\nrubric = "Polite."', "more": '[judge]\nmodel = "judge"'}


def response(status, body):
    return status, {"retry-after-ms": "1"}, json.dumps(body)


def error(status, **fields):
    return response(status, {"error": fields})


def gemini_error(code, **fields):
    return response(code, [{"error": {"code": code, **fields}}])


MODERATION = {"code": 403, "message": "Flagged", "metadata": {"reasons": ["hate"], "flagged_input": "question 0?"}}
AZURE_FILTER = {"code": "content_filter", "message": "The response was filtered", "param": "prompt"}
FILTERS = {
    "azure": error(400, **AZURE_FILTER),
    "azure-inner": error(400, code="BadRequest", innererror={"code": "ResponsibleAIPolicyViolation"}),
    "openai": error(400, code="invalid_prompt", message="Invalid prompt: your prompt was flagged as potentially…"),
    "openai-policy": error(400, code="cyber_policy"),
    "deepseek": error(400, code="invalid_request_error", message="Content Exists Risk"),
    "openrouter": error(403, **MODERATION),
    "openrouter-200": error(200, **MODERATION),
    "openrouter-choice": response(200, {"choices": [{"finish_reason": "error", "error": MODERATION}]}),
    "openrouter-typed": error(403, code=403, metadata={"error_type": "content_policy_violation"}),
    "openrouter-guardrail": error(403, code=403, message="Request blocked: prompt injection patterns detected"),
    "openrouter-upstream": error(400, code=400, metadata={"raw": json.dumps({"error": AZURE_FILTER})}),
    "gemini": response(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    "refusal-part": {"content": [{"type": "refusal", "refusal": "I will not."}]},
}


@pytest.mark.parametrize("name", FILTERS)
def test_a_filter_fails_that_attempt_alone(project, mock, name):
    project.cases(2)
    project.setup(endpoint="retries = 2", grader=ANY_ANSWER)
    mock.script(FILTERS[name], "yes")
    project.run()
    filtered, other = project.run()
    assert (filtered["passed"], filtered["error_type"], filtered["error"]) == (False, "refusal", None)
    assert (other["passed"], len(mock.requests)) == (True, 2)


def test_a_filters_words_are_the_reason_and_never_the_output(project, mock):
    project.setup(top='tolerate = ["refusal"]', grader='kind = "contains"\nvalues = ["filtered"]')
    mock.script(FILTERS["azure"])
    [row] = project.run()
    assert (row["passed"], row["output"], row["cost"]) == (False, "", None)
    assert row["fault"] == "HTTP 400: The response was filtered"


def test_many_filtered_cases_are_no_outage_and_block_the_release(project, mock):
    project.cases(30)
    project.setup(more="[versions.v2]\nsampling = { temperature = 1 }")
    mock.answer = lambda body: FILTERS["openrouter"] if "temperature" in body else "yes"
    project.run()
    assert lab.gate(lab.compare(project.log, baseline="v1", candidate="v2")).verdict == "block"


def test_a_filter_on_the_judge_does_not_fail_the_answer(project, mock):
    project.setup(**JUDGED)
    mock.script("yes", FILTERS["openrouter"])
    [row] = project.run()
    assert (row["passed"], row["output"]) == (None, "yes")
    assert "HTTP 403: Flagged" in row["error"]


@pytest.mark.parametrize(
    "answer",
    [
        error(400, code="context_length_exceeded", message="Too long: content_filter, Content Exists Risk"),
        error(400, code="invalid_prompt", message="Invalid prompt: no messages"),
        error(400, code=["content_filter"], message=None, metadata="flagged_input", details=[]),
        response(422, {"object": "error", "message": {"detail": [{"input": "insufficient_quota"}]}}),
        error(200, code=502, message="The provider is down"),
    ],
)
def test_other_errors_leave_one_attempt_unscored(project, mock, answer):
    project.cases(2)
    mock.script(answer, "yes")
    assert [row["passed"] for row in project.run()] == [None, True]


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (error(429, type="insufficient_quota", code="insufficient_quota"), "credit"),
        (error(429, type="insufficient_quota", code="a_new_billing_code"), "credit"),
        (error(429, code="project_spend_limit_exceeded"), "credit"),
        (error(402, message="Insufficient Balance"), "credit"),
        (error(200, code=402, message="Insufficient credits"), "credit"),
        (error(403, code="unsupported_country_region_territory"), "key"),
        ((403, {}, "<html>Request blocked: ask your administrator</html>"), "key"),
        (gemini_error(400, message="Please pass a valid API key"), "key"),
        (gemini_error(400, details=[{"reason": "API_KEY_INVALID"}]), "key"),
        (response(400, {"object": "error", "type": "invalid_model", "code": "1500"}), "model 'small'"),
        (error(400, message="Model Not Exist"), "model 'small'"),
    ],
)
def test_what_no_retry_can_mend_stops_at_once(project, mock, answer, remedy):
    project.cases(3)
    project.setup(endpoint="retries = 3")
    mock.script(answer)
    with pytest.raises(InputError, match=f"Check its .*{remedy}"):
        project.run()
    assert len(mock.requests) == 1
    assert [row["error"] for row in project.rows()][1:] == [MISSING] * 2


@pytest.mark.parametrize(
    "answer",
    [
        error(429, code="rate_limit_exceeded"),
        gemini_error(429, status="RESOURCE_EXHAUSTED", message="You exceeded your current quota"),
        error(429, code=429, metadata={"raw": json.dumps({"error": {"code": "insufficient_quota"}})}),
        (429, {"retry-after-ms": "1", "Content-Length": "500"}, '{"error": {"code": "insuff'),
    ],
)
def test_a_passing_error_is_retried(project, mock, answer):
    project.setup(endpoint="retries = 1")
    mock.script(answer, "yes")
    [row] = project.run()
    assert (row["passed"], row["retries"]) == (True, 1)


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "abort", "error", "function_call", "novel"])
def test_an_unknown_finish_reason_is_unscored_paid_for_and_asked_again(project, mock, reason):
    mock.script({"content": "yes", "finish_reason": reason}, "yes")
    [row] = project.run()
    assert (row["passed"], row["error"]) == (None, f"unknown finish reason: {reason}")
    assert row["cost"] == pytest.approx(0.0002)
    assert project.run()[0]["passed"] is True


def test_a_judges_unknown_finish_reason_gives_no_verdict(project, mock):
    project.setup(**JUDGED)
    mock.script("yes", {"content": '{"verdict": "pass"}', "finish_reason": "abort"})
    assert project.run()[0]["passed"] is None


def test_a_server_that_aborts_every_reply_stops_the_run(project, mock):
    project.cases(30)
    mock.script({"content": "yes", "finish_reason": "abort"})
    with pytest.raises(InputError, match="10 requests in a row .*abort"):
        project.run()


@pytest.mark.parametrize(
    ("reason", "content", "passed", "kind"),
    [
        ("STOP", "yes", True, None),
        ("eos", "yes", True, None),
        (None, "yes", True, None),
        (None, None, None, None),
        ("model_length", "yes", False, "cut_off"),
        ("repetition", "yes yes yes", False, "cut_off"),
        ("content_filter: RECITATION", "yes", False, "refusal"),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", None, False, "bad_tool_call"),
    ],
)
def test_each_providers_finish_reasons_are_known(project, mock, reason, content, passed, kind):
    project.setup(grader=ANY_ANSWER)
    mock.script({"content": content, "finish_reason": reason})
    [row] = project.run()
    assert (row["passed"], row.get("error_type")) == (passed, kind)


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Perhaps no."}]}


@pytest.mark.parametrize(
    "parts",
    [
        [THINKING, {"type": "text", "text": "y"}, {"type": "reference", "reference_ids": [1]}, {"text": "es"}],
        [{"type": "reasoning", "text": "Perhaps no."}, "yes"],
    ],
)
def test_of_content_in_parts_only_the_text_is_graded(project, mock, parts):
    mock.script({"content": parts})
    [row] = project.run()
    assert (row["passed"], row["output"]) == (True, "yes")


@pytest.mark.parametrize(
    ("content", "output", "error_type"),
    [
        ("<think>\nPerhaps yes.\n</think>\n\nno", "no", "right"),
        ("\n<think>Perhaps no.</think>yes", "yes", None),
        ("Perhaps yes.\n</think>\n\nno", "no", "right"),
        ("<think>Perhaps yes, but", "", "cut_off"),
        ("<think></think>yes, </think> ends it", "yes, </think> ends it", None),
        ("Write <think>yes\n</think>\nfirst", "Write <think>yes\n</think>\nfirst", None),
        ("yes, </think> ends it", "yes, </think> ends it", None),
    ],
)
def test_thinking_in_tags_is_not_the_answer(project, mock, content, output, error_type):
    project.setup(grader='kind = "contains"')
    mock.script(content)
    [row] = project.run()
    assert (row["output"], row.get("error_type"), row["passed"]) == (output, error_type, not error_type)


def test_a_stored_output_is_regraded_without_its_thinking(project, mock):
    project.setup(grader='kind = "contains"')
    [row] = project.run()
    project.log.write_text(json.dumps(row | {"output": "<think>Perhaps yes.</think>no"}) + "\n")
    assert (row["passed"], project.run(regrade=True)[0]["passed"]) == (True, False)


def test_a_function_and_a_judge_may_think_in_tags(project, mock):
    project.write("app.py", "def answer(request): return '<think>Secretly no.</think>yes'")
    judge = f'[endpoints.far]\nurl = "{mock.url}"\n[judge]\nmodel = "large"\nendpoint = "far"'
    grader = 'kind = "judge"\nrubric = "Is it right?"'
    project.setup(endpoint='call = "app:answer"', version='endpoint = "main"', grader=grader, more=judge)
    mock.script('<think>{"verdict": "fail"}?</think>\n{"verdict": "pass"}')
    [row] = project.run()
    assert (row["passed"], row["output"]) == (True, "yes") and "Secretly" not in str(mock.requests)


@pytest.mark.parametrize(
    ("usage", "output_tokens"),
    [
        ({"completion_tokens": 10, "total_tokens": 610}, 510),
        ({"total_tokens": 610}, 510),
        ({"completion_tokens": 510, "total_tokens": 610, "completion_tokens_details": {"reasoning_tokens": 500}}, 510),
        ({"completion_tokens": 10, "total_tokens": 0}, 10),
        ({}, None),
    ],
)
def test_thinking_is_paid_for_once(project, mock, usage, output_tokens):
    mock.script({"content": "yes", "usage": {"prompt_tokens": 100, **usage}})
    [row] = project.run()
    assert row["output_tokens"] == output_tokens
    assert row["cost"] == (output_tokens and pytest.approx((100 + 10 * output_tokens) / 1e6))


LOOKUP = {"id": "t1", "type": "function", "function": {"name": "lookup", "arguments": "{}"}}


@pytest.fixture
def agent(project):
    project.write("schema.json", {"type": "integer"})
    project.write(
        "world.json",
        [
            {"tool": "lookup", "result": "found"},
            {"tool": "shell", "arguments": "ls -l", "result": "listed"},
            {"tool": "order", "arguments": {"id": 7}, "result": "sent"},
        ],
    )
    project.setup(top='recordings = "world.json"', version='output_schema = "schema.json"', grader=ANY_ANSWER)
    return project


@pytest.mark.parametrize(
    "thinking",
    [
        {"reasoning_content": "Look it up."},
        {"reasoning_content": ""},
        {"reasoning": "Look it up.", "reasoning_details": [{"type": "reasoning.encrypted", "data": "e30="}]},
        {"tool_calls": [LOOKUP | {"extra_content": {"google": {"thought_signature": "e30="}}}]},
        {"content": [THINKING, {"type": "text", "text": "One moment."}]},
        {"content": "<think>Look it up.</think>One moment."},
    ],
    ids=["deepseek", "deepseek-blank", "openrouter", "gemini", "mistral", "tags"],
)
def test_thinking_goes_back_with_tool_calls(agent, mock, thinking):
    message = {"role": "assistant", "content": "", "tool_calls": [LOOKUP]} | thinking
    mock.script(message | {"refusal": None, "annotations": [], "finish_reason": "tool_calls"}, "1")
    [row] = agent.run()
    assert mock.requests[1]["messages"][-2] == message
    assert "Look it up" not in str(row["messages"])
    assert (row["passed"], row["output"]) == (True, "1")


def test_an_invalid_answers_thinking_goes_back_only_after_a_tool_call(agent, mock):
    agent.cases(2)
    invalid = {"content": "one", "reasoning_content": "Count.", "tool_calls": []}
    mock.script(invalid, "1", {"tool_calls": [LOOKUP]}, invalid, "1")
    agent.run()
    plain = {"role": "assistant", "content": "one"}
    assert mock.requests[1]["messages"][-2] == plain
    assert mock.requests[4]["messages"][-2] == plain | {"reasoning_content": "Count."}


@pytest.mark.parametrize(
    ("call", "arguments", "result"),
    [
        ({"type": "custom", "custom": {"name": "shell", "input": "ls -l"}}, "ls -l", "listed"),
        ({"type": "custom", "custom": {"name": "lookup", "input": "{not JSON"}}, "{not JSON", "found"),
        ({"function": {"name": "order", "arguments": {"id": 7}}}, {"id": 7}, "sent"),
        ({"function": {"name": "lookup"}}, {}, "found"),
    ],
)
def test_every_form_of_tool_call_is_answered(agent, mock, call, arguments, result):
    mock.script({"tool_calls": [call | {"id": "t1"}]}, "1")
    [row] = agent.run()
    asked, answered = mock.requests[1]["messages"][-2:]
    assert asked["tool_calls"] == [call | {"id": "t1"}]
    assert answered == {"role": "tool", "tool_call_id": "t1", "content": result}
    assert (row["passed"], json.loads(row["tool_calls"])[0]["arguments"]) == (True, arguments)


@pytest.mark.parametrize(
    ("ending", "query"),
    [
        ("?api-version=2024-10-21", "?api-version=2024-10-21"),
        ("/?tag=a&tag=b%2Fc&blank=&flag", "?tag=a&tag=b%2Fc&blank=&flag"),
        ("/chat/completions?api-version=preview", "?api-version=preview"),
        ("/#section", ""),
    ],
)
def test_a_url_keeps_its_query(project, mock, ending, query):
    project.url += ending
    project.setup(endpoint="retries = 1")
    mock.script(error(500), "yes")
    assert project.run()[0]["passed"] is True
    assert mock.paths == ["/v1/chat/completions" + query] * 2


def test_a_key_in_the_query_is_not_logged(project, mock):
    project.url += "?api-version=2024-10-21&api-key=0123%2F456789"
    project.setup()
    mock.answer = lambda body: (400, {}, f"No route for {mock.paths[-1]} with 0123/456789")
    [row] = project.run()
    assert row["error"].endswith("?api-version=2024-10-21&api-key=[secret] with [secret]")

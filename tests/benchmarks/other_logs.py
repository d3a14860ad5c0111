"""Large files of the other native formats, made by repeating the first attempt of each test fixture."""

import json
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "read/formats/fixtures"


def write(attempts):
    """Yield each tool's name and the path of its file."""

    def document(name):
        return json.loads((FIXTURES / name).read_text())

    def lines(name):
        return [json.loads(line) for line in (FIXTURES / name).read_text().splitlines()]

    def copies(item, key="name"):
        text = json.dumps(item)
        return [
            json.loads(text.replace('"refund"', f'"c{i}"')) | {key: i if key != "name" else f"c{i}"}
            for i in range(attempts)
        ]

    promptfoo, pydantic, deepeval = map(document, ["promptfoo.json", "pydantic_evals.json", "deepeval.json"])
    promptfoo["results"]["results"] = copies(promptfoo["results"]["results"][0], "testIdx")
    pydantic["cases"], deepeval["testCases"] = copies(pydantic["cases"][0]), copies(deepeval["testCases"][0])
    spec, *events = lines("openai_evals.jsonl")[:3]
    samples = [event | {"sample_id": f"orders.dev.{i}"} for i in range(attempts) for event in events]
    tests = "".join(f'<testcase classname="orders" name="c{i}" time="0.2"/>' for i in range(attempts))
    for tool, name, text in (
        ("promptfoo", "promptfoo.json", json.dumps(promptfoo)),
        ("pydantic-evals", "pydantic.json", json.dumps(pydantic)),
        ("DeepEval", "deepeval.json", json.dumps(deepeval)),
        ("lm-eval", "lm_eval.jsonl", "\n".join(map(json.dumps, copies(lines("lm_eval.jsonl")[0], "doc_id")))),
        ("OpenAI evals", "openai.jsonl", "\n".join(map(json.dumps, [spec, *samples]))),
        ("JUnit", "junit.xml", f"<testsuite>{tests}</testsuite>"),
    ):
        Path(name).write_text(text)
        yield tool, name

"""A constructed Inspect AI `.eval` log of any size, written without Inspect.

Each sample has the events of one model call and two scorers, about 8 kB as in a real single-turn run.
"""

import json
import random
import sys

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

MODEL, TIME = "mockllm/model", "2026-01-05T09:00:00+00:00"
USAGE = {"input_tokens": 24, "output_tokens": 60, "total_tokens": 84}
WORDS = ["order", "parcel", "refund", "days", "your", "the", "arrives", "within", "please", "label", "store"]
SUMMARY = ("id", "epoch", "input", "target", "metadata", "scores", "model_usage", "total_time", "uuid")


def write(path, samples):
    """Write a finished log of `samples` cases, one epoch each. Every fifth case fails."""
    rng = random.Random(0)
    ids = [f"case-{index:06}" for index in range(samples)]
    spec = {
        "eval_id": "constructed",
        "run_id": "constructed",
        "created": TIME,
        "task": "orders",
        "task_id": "constructed",
        "dataset": {"samples": samples, "sample_ids": ids},
        "model": MODEL,
        "config": {"epochs": 1},
        "scorers": [{"name": "correct"}, {"name": "polite"}],
    }
    start = {"version": 2, "eval": spec, "plan": {"steps": [{"solver": "generate", "params": {}}]}}
    results = {"total_samples": samples, "completed_samples": samples, "scores": []}
    summaries = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as log:
        log.writestr("_journal/start.json", json.dumps(start))
        for index, case in enumerate(ids):
            sample = _sample(case, index, rng)
            log.writestr(f"samples/{case}_epoch_1.json", json.dumps(sample, separators=(",", ":")))
            summaries.append({key: sample[key] for key in SUMMARY} | {"completed": True})
        log.writestr("summaries.json", json.dumps(summaries))
        log.writestr("header.json", json.dumps(start | {"status": "success", "results": results}))


def _sample(case, index, rng):
    def uid():
        return rng.randbytes(11).hex()

    def event(kind, **fields):
        stamps = {"timestamp": TIME, "working_start": rng.random()}
        return {"uuid": uid(), "span_id": uid(), **stamps, "event": kind, **fields}

    def span(kind, name, *events):
        key = uid()
        return [event("span_begin", id=key, type=kind, name=name), *events, event("span_end", id=key)]

    question, answer = f"Where is order {index}?", " ".join(rng.choices(WORDS, k=25))
    asked = {"id": uid(), "role": "user", "content": question, "source": "input"}
    said = {"id": uid(), "role": "assistant", "content": answer, "source": "generate", "model": MODEL}
    choices = [{"message": said, "stop_reason": "stop"}]
    output = {"model": "model", "choices": choices, "completion": answer, "usage": USAGE}
    scores = {
        "correct": {"value": "C" if index % 5 else "I", "answer": answer, "explanation": "looked for a date"},
        "polite": {"value": True},
    }
    given = {"id": case, "input": question, "target": "a date", "metadata": {"family": f"family-{index % 8}"}}
    call = event("model", model=MODEL, input=[asked], tools=[], tool_choice="none", config={}, output=output)
    changes = [{"op": "add", "path": "/messages/1", "value": said}, {"op": "add", "path": "/output", "value": output}]
    grading = [span("scorer", name, event("score", score=score)) for name, score in scores.items()]
    events = [
        *span("init", "init", event("sample_init", sample=given, state={"messages": [asked]})),
        *span("solvers", "solvers", *span("solver", "generate", call, event("state", changes=changes))),
        *span("scorers", "scorers", *grading[0], *grading[1]),
    ]
    return given | {
        "epoch": 1,
        "messages": [asked, said],
        "output": output,
        "scores": scores,
        "events": events,
        "model_usage": {MODEL: USAGE},
        "total_time": 0.5,
        "working_time": 0.4,
        "uuid": uid(),
    }

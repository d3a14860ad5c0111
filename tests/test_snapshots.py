"""What users see on the example logs. After a change that is meant, write them again with PROMPTLAB_SNAPSHOTS=write."""

import json
import os
import shutil

import pytest

from tests.logs import DATA, ROOT

SNAPSHOTS = ROOT / "tests" / "snapshots"
ASSISTANT = "data/assistant.csv --baseline v7 --candidate v8"
VERDICTS = {
    "assistant": ASSISTANT,
    "assistant-rerun": "data/assistant.csv --baseline v7 --candidate v9 --rerun v7-rerun",
    "assistant-alone": "data/assistant.csv --candidate v9",
    "summaries": "data/summaries.csv --baseline v1 --candidate v2",
    "summaries-policy": "data/summaries.csv --baseline v1 --candidate v3 --policy data/summaries.toml",
    "preferences": "data/summaries-preferences.csv --baseline v1",
    "claims": "data/claims.csv",
    "router": "data/router.csv --baseline v3 --candidate v4 --policy data/router.toml",
    "invoices": "data/invoices.jsonl --baseline ported --candidate patched --policy data/invoices.toml",
    "judged": "data/judge-run.csv --baseline v1 --candidate v2 --policy data/judge-policy.toml",
    "support-router": "data/support-router/log.jsonl --baseline smollm2-135m --candidate smollm2-360m "
    "--policy data/support-router/promptlab.toml",
}
COMMANDS = {
    **{f"gate-{name}.txt": f"gate {options}" for name, options in VERDICTS.items()},
    **{f"gate-{name}.json": f"gate {options} --format json" for name, options in VERDICTS.items()},
    "gate-assistant.md": f"gate {ASSISTANT} --format markdown",
    "gate-assistant.xml": f"gate {ASSISTANT} --format junit",
    "rates-assistant.txt": "rates data/assistant.csv --by family",
    "rates-summaries.txt": "rates data/summaries.csv --metric faithfulness --by family",
    "plan-summaries.txt": "plan data/summaries.csv --baseline v1 --candidate v3 --change 0.1",
    "history-summaries.txt": "history data/summaries.csv --metric faithfulness",
    "gate-summaries.md": "gate data/summaries.csv --baseline v1 --candidate v2 --format markdown",
    "rates-invoices.json": "rates data/invoices.jsonl --format json",
    "plan-assistant.txt": f"plan {ASSISTANT}",
    "plan-assistant.json": f"plan {ASSISTANT} --format json",
    "history-router.txt": "history data/router.csv",
    "history-router.json": "history data/router.csv --format json",
    "rank-assistant.txt": "rank data/assistant.csv --baseline v7",
    "rank-summaries.json": "rank data/summaries.csv --metric faithfulness --format json",
    "calibrate.txt": "calibrate data/judge-labels.csv --human first --human second",
    "calibrate-log.txt": "calibrate data/judge-labels.csv --human first --log data/judge-run.csv",
    "split.txt": "split data/invoices.jsonl --by error_type --version ported",
}


def rounded(text):
    """JSON with six significant digits, since the last ones depend on the order of a sum."""
    value = json.loads(text, parse_float=lambda number: float(f"{float(number):.6g}"))
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_output_is_as_it_was(cli, name):
    shutil.copytree(DATA, "data")
    result = cli(*COMMANDS[name].split())
    assert result.code != 2, result.err
    shown = rounded(result.out) if name.endswith(".json") else result.out
    if os.environ.get("PROMPTLAB_SNAPSHOTS") == "write":
        (SNAPSHOTS / name).write_text(shown, "utf-8")
    assert shown == (SNAPSHOTS / name).read_text("utf-8")

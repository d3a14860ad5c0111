"""Commands that describe or rewrite a log."""

from pathlib import Path

import promptlab as lab
from promptlab.cli.common import Options, takes, tell, working
from promptlab.cli.options import BY, HELD_OUT, LOGS, READING, command, formats, option, switch
from promptlab.errors import InputError
from promptlab.read.account import Account
from promptlab.read.decisions import refuse_unsigned
from promptlab.read.sources import find_sources
from promptlab.wording.phrases import plural
from promptlab.write.atomic import replacing
from promptlab.write.spreadsheet import to_csv


@command
@LOGS
@BY
@formats("json csv")
@takes("metric", *READING, *HELD_OUT, "no_text", "scheduler")
def rates(logs: list[str], by: list[str] | None, format: str, options: Options) -> None:
    """Print each version's pass rate or mean score, with its 95% interval.

    Example: promptlab rates data/assistant.csv --by family
    """
    from promptlab.view.json_text import strict_json

    with working("Counting"):
        table = lab.rates(logs, by, **options)
    if format == "text":
        print(lab.show.rates(table))
    else:
        print(strict_json(table) if format == "json" else to_csv(table).rstrip("\n"))
        tell([*table.attrs["notes"], f"Policy: {table.attrs['policy']}."])


@command
@LOGS
@option("--change", "NUMBER", "The change to detect. Default: a twentieth of the scale.", type=float)
@option("--failure-rate", "RATE", "The rate of a rare failure that you want to see.", default=0.05)
@formats("json")
@takes("baseline", "candidate", "metric", *READING, "scheduler")
def plan(logs: list[str], change: float | None, failure_rate: float, format: str, options: Options) -> None:
    """Say what this suite can detect. Also the cases or attempts that detecting less would take.

    Example: promptlab plan data/assistant.csv --baseline v7 --candidate v8 --change 0.03
    """
    from promptlab.view.json_text import strict_json

    with working("Counting"):
        result = lab.plan(lab.compare(logs, **options), change=change, failure_rate=failure_rate)
    print(lab.show.plan(result) if format == "text" else strict_json(vars(result)))


@command
@LOGS
@option("--out", "FILE", "A name that ends in .csv, .jsonl or .parquet.", type=Path, required=True)
@switch("--force", "Replace the file if it exists.")
@takes(*READING, *HELD_OUT, "no_text")
def convert(logs: list[str], out: Path, force: bool, options: Options) -> None:
    """Write any logs as one tidy table.

    Example: promptlab convert old.eval new.eval --out tidy.parquet
    """
    kind = out.suffix.lower()
    if kind not in (".csv", ".jsonl", ".parquet"):
        raise InputError(f"{out} names no format that convert writes. End it in .csv, .jsonl or .parquet.")
    if out.exists() and not force:
        raise InputError(f"{out} exists. Choose another name, or give --force to replace it.")
    with working("Converting"):
        frame = lab.load(logs, **options)
        account, frame.attrs = Account.from_attrs(frame.attrs), {}
        refuse_unsigned(account.decisions, "A converted table")
        if out.exists() and any(out.samefile(source.data) for source in find_sources(logs)):
            raise InputError(f"{out} is one of the logs being read. Choose another name.")
        with replacing(out, new=not force) as draft:
            if kind == ".parquet":
                frame.to_parquet(draft, index=False)
            elif kind == ".jsonl":
                frame.to_json(
                    draft, orient="records", lines=True, force_ascii=False, double_precision=15, date_format="iso"
                )
            else:
                draft.write_text(to_csv(frame), "utf-8", newline="")
    tell(list(account.notes))
    print(f"Wrote {plural(len(frame), 'attempt')} to {out}.")

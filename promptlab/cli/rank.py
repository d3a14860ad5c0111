"""The command that ranks many versions."""

from pathlib import Path

import promptlab as lab
from promptlab.cli.common import Options, report, takes, tell, working
from promptlab.cli.options import HELD_OUT, LOGS, PAGE, READING, command, formats, option, repeated
from promptlab.errors import InputError
from promptlab.meanwhile import import_meanwhile
from promptlab.report import shipped
from promptlab.write.spreadsheet import to_csv

_JSON = "metric baseline best tied cheapest recommended versions pairs families weaknesses factors suite left_out notes"


@command
@LOGS
@repeated("--version", "VERSION", "Rank this version. May be repeated. Default: all.")
@option("--baseline", "VERSION", "The version in use. Every other is put to the gate against it.")
@PAGE
@formats("json csv")
@takes("metric", *READING, *HELD_OUT, "no_text", "scheduler")
def rank(
    logs: list[str], version: list[str] | None, baseline: str | None, out: Path | None, format: str, options: Options
) -> None:
    """Say which version to pick: the best, or a cheaper one that is shown to keep up with it.

    Example: promptlab rank data/assistant.csv --baseline v7 --out reports/rank.html
    """
    asked = {"versions": version, "baseline": baseline, **options}
    if out and format != "text":
        raise InputError("--out writes a page, so it takes no --format.")
    if out:
        report(shipped.notebook("rank"), {"logs": logs, **asked}, out)
        return
    with working("Ranking"):
        import_meanwhile("promptlab.view.sections.ranking", "promptlab.report.lean_scipy")
        ranking = lab.rank(logs, **asked)

    from promptlab.analysis.ranking import contest_of
    from promptlab.view.json_text import strict_json
    from promptlab.view.sections import ranking as sections
    from promptlab.view.text import as_text

    if format == "json":
        print(strict_json({name: getattr(ranking, name) for name in _JSON.split()}))
        tell(sections.cautions(ranking) if ranking.best is None else [])
    elif format == "csv":
        print(to_csv(ranking.versions).rstrip("\n"))
        tell([*sections.cautions(ranking), *ranking.notes])
    else:
        parts = sections.ranking, sections.standings, sections.grades, sections.factors, sections.suite
        print(as_text(part(ranking) for part in parts))
        tell(contest_of(ranking).board.sums.account.spellings)

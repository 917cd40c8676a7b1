"""`stitch history`: past fixes, outcomes and spend."""

import contextlib
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from stitch_action.boundary import describe
from stitch_action.cli.options import output_options
from stitch_action.errors import FixError
from stitch_action.git.command import repository_root
from stitch_action.lifecycle.history_sync import copy_ledger_of
from stitch_action.report.escaping import for_terminal
from stitch_action.report.history import records_since
from stitch_action.report.json_output import print_json
from stitch_action.report.local_fates import settle_local_patches
from stitch_action.report.totals import OUTCOMES, Summary, summarise
from stitch_action.results import FATES
from stitch_action.times import timestamp

RECENT = 10
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@click.command()
@click.option("--since", metavar="AGE", help="Such as 12h, 7d or 4w, or a date such as 2027-01-31.")
@click.option("--here", is_flag=True, help="Only this repository.")
@output_options
def history(since: str | None, here: bool, output: str, verbose: bool) -> int:
    """Show past fixes, their fates and spend, from local runs and this repository's ledger."""
    start = _start_of(since) if since else ""
    names = _sync(required=here)
    summary = summarise([r for r in records_since(start) if not here or r.repository in names])
    if output == "json":
        print_json(summary)
    else:
        click.echo(for_terminal(_as_text(summary, None if verbose else RECENT)))
    return 0


def _start_of(since: str) -> str:
    with contextlib.suppress(ValueError, OverflowError):
        if age := re.fullmatch(r"(\d+) ?([mhdw])", since.strip().lower()):
            return timestamp(datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])}))
        return timestamp(datetime.fromisoformat(since))
    raise FixError(f"--since {since} is no age or date. Write one like 12h, 7d, 4w or 2027-01-31.")


def _sync(*, required: bool) -> set[str | None]:
    """Brings in the ledger, and returns the names that this repository's records go by."""
    try:
        root = repository_root(Path.cwd())
    except FixError:
        if required:
            raise
        return set()
    settle_local_patches(root)
    try:
        return {str(root.resolve()), copy_ledger_of(root)}
    except FixError as error:
        click.echo(for_terminal(f"The ledger was not read: {describe(error)}"), err=True)
        return {str(root.resolve())}


def _as_text(summary: Summary, most: int | None) -> str:
    flaky = [[each["test"], str(each["count"])] for each in summary["flaky_tests"]]
    parts = _fix_tables(summary, most) if summary["fixes"] else ["No fixes are on record."]
    return "\n\n".join([*parts, *([_table([["flaky test", "times"], *flaky])] if flaky else [])])


def _fix_tables(summary: Summary, most: int | None) -> list[str]:
    groups = {**summary["by_error_type"], "all": summary["total"]}
    counts = ("failures", *OUTCOMES, "model_calls", "tokens")
    totals = [["error type", *map(_words, counts), "fix rate", "cost"]]
    for name, group in groups.items():
        rate = "" if group["fix_rate"] is None else f"{group['fix_rate']:.0%}"
        totals.append([name, *(f"{group[c]:,}" for c in counts), rate, _dollars(group["cost_usd"])])
    fixes = [["when (UTC)", "error type", "outcome", "proof", "fate", "cost", "where"]]
    for fix in summary["fixes"][:most]:
        outcome = (fix["error_type"], fix["status"] or "unfinished", fix["proof"])
        when, where = fix["at"][:16].replace("T", " "), f"{fix['repository']} {fix['branch']}"
        fixes.append([when, *outcome, _words(fix["fate"]), _dollars(fix["cost_usd"]), where])
    return [_table(_worth(summary["total"])), _table(totals), _table(fixes)]


def _worth(total: Summary) -> list[list[str]]:
    share, seconds = total["accepted_share"], total["median_seconds_to_fix"]
    fates = ", ".join(f"{total[fate]} {_words(fate)}" for fate in FATES)
    cost = _dollars(total["cost_per_accepted_usd"])
    return [
        ["accepted", "no fix has ended yet" if share is None else f"{share:.0%} ({fates})"],
        ["median time from red to fix", "unknown" if seconds is None else _duration(seconds)],
        ["cost of an accepted fix", cost],
    ]


def _words(name: str) -> str:
    return name.replace("_", " ")


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def _dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.4f}"


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

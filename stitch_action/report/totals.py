"""Totals of the history: failures, outcomes, spend, and what became of the fixes."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stitch_action.report.history import Record
from stitch_action.results import FATES

Summary = dict[str, Any]
OUTCOMES = ("fixed", "escalate", "rerun", "error")
MAX_FLAKY_TESTS = 10
_SHOWN = (
    *("at", "repository", "branch", "fingerprint", "error_type", "status", "proof"),
    *("model_calls", "tokens", "cost_usd", "fate", "seconds_to_fix"),
)


def summarise(records: Sequence[Record]) -> Summary:
    """Each failure counts once, with its last outcome and all of its spend."""
    flaky = Counter(record.flaky_test for record in records if record.flaky_test)
    fates = {_fix_of(record): record.fate for record in records if record.fate}
    merged: dict[tuple[str, str], Record] = {}
    for record in (record for record in records if not record.flaky_test):
        key = (record.repository, record.incident)
        merged[key] = _merge(merged[key], record) if key in merged else record
    fixes = [
        replace(fix, fate=fates.get(_fix_of(fix), "") if _was_offered(fix) else "")
        for fix in sorted(merged.values(), key=lambda fix: fix.at, reverse=True)
    ]
    types = sorted({fix.error_type for fix in fixes})
    return {
        "total": _totals(fixes),
        "by_error_type": {t: _totals([f for f in fixes if f.error_type == t]) for t in types},
        "flaky_tests": [{"test": t, "count": n} for t, n in flaky.most_common(MAX_FLAKY_TESTS)],
        "fixes": [{name: getattr(fix, name) for name in _SHOWN} for fix in fixes],
    }


def _fix_of(record: Record) -> tuple[str, ...]:
    """The failures of one commit share a fix. In CI an incident is a branch, a commit and a
    fingerprint."""
    return record.repository, *record.incident.split(" ")[:2]


def _was_offered(failure: Record) -> bool:
    return failure.status == "fixed" or bool(failure.fate)


def _merge(earlier: Record, later: Record) -> Record:
    waits = (record.seconds_to_fix for record in (earlier, later))
    return replace(
        later if later.status else earlier,
        model_calls=earlier.model_calls + later.model_calls,
        tokens=earlier.tokens + later.tokens,
        cost_usd=_cost([earlier, later]),
        fate=later.fate or earlier.fate,
        seconds_to_fix=min((wait for wait in waits if wait is not None), default=None),
    )


def _totals(fixes: Sequence[Record]) -> Summary:
    outcomes = {status: sum(fix.status == status for fix in fixes) for status in OUTCOMES}
    tried = outcomes["fixed"] + outcomes["escalate"]
    return {
        "failures": len(fixes),
        **outcomes,
        "fix_rate": round(outcomes["fixed"] / tried, 3) if tried else None,
        "model_calls": sum(fix.model_calls for fix in fixes),
        "tokens": sum(fix.tokens for fix in fixes),
        "cost_usd": _cost(fixes),
        **_worth(fixes),
    }


def _worth(failures: Sequence[Record]) -> Summary:
    """What became of the fixes. One that is still open is neither accepted nor not."""
    offered = {_fix_of(each): each for each in failures if _was_offered(each)}.values()
    fates: dict[str, int] = {fate: sum(fix.fate == fate for fix in offered) for fate in FATES}
    accepted, ended = fates["applied"] + fates["merged"], sum(fates.values())
    waits = [fix.seconds_to_fix for fix in offered if fix.seconds_to_fix is not None]
    cost = _cost(failures) if accepted else None  # what was spent in vain is part of the price
    return {
        **fates,
        "accepted": accepted,
        "accepted_share": round(accepted / ended, 3) if ended else None,
        "median_seconds_to_fix": round(statistics.median(waits), 1) if waits else None,
        "cost_per_accepted_usd": None if cost is None else round(cost / accepted, 9),
    }


def _cost(records: Sequence[Record]) -> float | None:
    costs = [record.cost_usd for record in records if record.cost_usd is not None]
    return round(sum(costs), 9) if len(costs) == len(records) else None

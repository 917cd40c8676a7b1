"""Writes a GitHub Actions step's outputs and job summary."""

from pathlib import Path

import click

from stitch_action.config.settings import variable
from stitch_action.report.escaping import for_terminal
from stitch_action.report.pull_request import comment_text
from stitch_action.results import FixResult


def write_step_results(result: FixResult) -> None:
    cost = result.usage.cost_usd
    outputs = {
        "status": result.status,
        "proof": result.proof,
        "fix-branch": result.fix_branch or "",
        "pr-url": result.mr_url or "",
        "cost-usd": "" if cost is None else f"{cost:.6f}",
    }
    # Each value is one word, so none can start another output.
    lines = "".join(f"{name}={''.join(value.split())}\n" for name, value in outputs.items())
    if path := variable("GITHUB_OUTPUT"):
        _append(path, lines)
    if path := variable("GITHUB_STEP_SUMMARY"):
        _append(path, f"{comment_text(result)}\n")


def _append(path: str, text: str) -> None:
    """Only warns on failure: a fix may already be pushed, and its result must still be printed."""
    try:
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        click.echo(for_terminal(f"stitch: {path} was not written: {error.strerror}."), err=True)

"""The terminal view: the stage in progress on stderr, the result on stdout."""

import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import click

from stitch_action.boundary import describe
from stitch_action.failures import Diagnosis
from stitch_action.report.cost import describe_cost
from stitch_action.report.escaping import for_terminal, for_terminal_line
from stitch_action.report.json_output import masked, print_json
from stitch_action.report.patches import (
    exact_patch,
    for_pipe,
    masked_diff,
    save_patch,
    terminal_patch,
)
from stitch_action.results import FixResult, Progress
from stitch_action.text import counted, well_formed

MAX_FAILURES_SHOWN = 5
_STATUS = {
    "fixed": ("✓", "green"),
    "rerun": ("↻", "cyan"),
    "skipped": ("·", "cyan"),
    "escalate": ("!", "yellow"),
    "error": ("✗", "red"),
}
_PROOF = {"ci": "proven in CI", "local": "proven locally", "none": "not proven"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def report(
    work: Callable[[Progress], FixResult],
    output: str,
    verbose: bool,
    *,
    diff_only: bool = False,
    after_diff: Callable[[FixResult], dict[str, str]] = lambda result: {},
    on_review: Callable[[FixResult], bool] | None = None,
) -> int:
    """Runs `work`, prints what came of it, and returns the exit status. `on_review` offers a patch
    for review once it is shown, and says whether it was taken."""
    try:
        with _stages(verbose) as progress:
            result = work(progress)
    except (click.Abort, click.ClickException):
        raise
    except Exception as error:
        result = FixResult("error", describe(error))
    if result.status == "error":
        spent = f" ({describe_cost(result.usage)})" if result.usage.model_calls else ""
        click.echo(for_terminal_line(f"stitch: {result.reason}{spent}"), err=True)
    if output == "json":
        print_json(as_json(result))
    elif result.status != "error":
        _print_text(result, verbose, diff_only, after_diff(result))
    is_for_review = result.diff and result.needs_review
    return 0 if is_for_review and on_review and on_review(result) else result.exit_code


def as_json(result: FixResult) -> dict[str, Any]:
    """`diff` is exact or empty. A patch that JSON cannot carry is saved, as `diff_file`."""
    patch = exact_patch(result.diff)
    saved = None if patch is not None and well_formed(patch) == patch else save_patch(result.diff)
    if patch is None:
        note = f"The diff is withheld, since it holds a secret. To apply it: git apply {saved}"
        result = replace(result, reason=f"{result.reason} {note}")
    return {**masked(replace(result, diff="").to_dict()), "diff": patch or "", "diff_file": saved}


def _print_section(title: str, body: str, *, err: bool) -> None:
    """Prints a titled section. Its lines start with a bar, so that `git apply` skips them."""
    bar, lines = "| ", for_terminal(body).split("\n")
    if _is_terminal(err):
        bar, width = click.style("│ ", dim=True), max(shutil.get_terminal_size().columns - 2, 20)
        lines = [part for line in lines for part in textwrap.wrap(line, width) or [""]]
    click.secho(for_terminal_line(title), bold=True, err=err)
    click.echo("".join(f"{bar}{line}\n" for line in lines), err=err)


@contextmanager
def _stages(verbose: bool) -> Iterator[Progress]:
    started = time.monotonic()

    def log(stage: str) -> None:
        clock = f"[{time.monotonic() - started:5.1f}s] " if verbose else ""
        click.secho(clock + for_terminal_line(stage), dim=True, err=True)

    if verbose or not _is_terminal(err=True):
        yield log
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    with console.status("Starting") as status:

        def spin(stage: str) -> None:
            line = Text(for_terminal_line(stage))
            line.truncate(console.width - 3, overflow="ellipsis")
            status.update(line)

        yield spin


def _print_text(result: FixResult, verbose: bool, diff_only: bool, more: dict[str, str]) -> None:
    """With `diff_only`, all but the diff goes to stderr."""
    if result.diagnosis:
        _print_diagnosis(result.diagnosis, verbose, diff_only)
    reason = result.reason.replace(result.not_checked_sentence, "")  # it gets a section
    sections = {
        "Jobs": [f"{job.job_name}: {job.status}. {job.reason}" for job in result.jobs],
        "Broken by": [result.regression_sha or ""],
        "Tried": result.tried,
        "Not checked": [each for each in result.not_checked if each not in reason],
        "Intent": result.stitches,
        "Sent to the model": result.files_sent if verbose else [],
        "Explanation": [result.explanation],
    }
    for title, lines in sections.items():
        if any(lines):
            _print_section(title, "\n".join(lines), err=diff_only)
    if result.diff:
        _print_diff(result, diff_only)
        click.echo(err=diff_only)
    for title, body in more.items():
        _print_section(title, body, err=diff_only)
    click.echo(for_terminal_line(reason), err=diff_only)
    click.echo(_closing_line(result, diff_only), err=diff_only)


def _print_diagnosis(diagnosis: Diagnosis, verbose: bool, err: bool) -> None:
    lines = [failure.summary[:300] for failure in diagnosis.failures[:MAX_FAILURES_SHOWN]]
    if (more := len(diagnosis.failures) - MAX_FAILURES_SHOWN) > 0:
        lines.append(f"and {more} more")
    body = diagnosis.excerpt if verbose else "\n".join(lines) or diagnosis.cause
    title = f"Diagnosis: {diagnosis.error_type}, confidence {diagnosis.confidence:.2f}"
    _print_section(title, body or "The check printed nothing.", err=err)


def _print_diff(result: FixResult, err: bool) -> None:
    is_piped = not _is_terminal(err=False)
    patch = exact_patch(result.diff) if is_piped else terminal_patch(result.diff)
    if patch is None:
        title = "The diff, masked or altered for display. This text cannot be applied."
        _print_section(title, masked_diff(result.diff).removesuffix("\n"), err=err)
        if result.status == "fixed" and result.fix_branch:
            click.echo(for_terminal(f"The exact patch is on {result.fix_branch}."), err=err)
        else:
            click.echo(f"The exact patch: git apply {save_patch(result.diff)}", err=err)
    elif is_piped:
        click.echo(for_pipe(patch), nl=False)
    else:
        _print_in_colour(patch)


def _print_in_colour(diff: str) -> None:
    for line in diff.removesuffix("\n").split("\n"):
        if line.startswith(("--- ", "+++ ")):
            click.secho(line, bold=True)
        else:
            is_header = line[:1].isalpha()
            click.secho(line, fg=_DIFF_COLOURS.get(line[:1]), dim=is_header)


def _closing_line(result: FixResult, err: bool) -> str:
    sign, colour = _STATUS[result.status]
    facts = [_PROOF[result.proof] if result.status == "fixed" else result.escalation_reason_code]
    if count := len(result.files_changed):
        facts.append(counted(count, "file"))
    where = result.mr_url or result.suggestions_url or result.fix_branch
    facts += [describe_cost(result.usage), where]
    status = f"{sign} {result.status}" if _is_terminal(err) else result.status
    rest = for_terminal(", ".join(filter(None, facts)))
    return f"{click.style(status, fg=colour, bold=True)}: {rest}"


def _is_terminal(err: bool) -> bool:
    return (sys.stderr if err else sys.stdout).isatty()

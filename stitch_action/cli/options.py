"""The options that several commands share."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import click

from stitch_action.config.settings import PROVIDERS, Overrides, is_in_ci

Callback = Callable[..., Any]


def is_interactive() -> bool:
    streams = (sys.stdin, sys.stdout, sys.stderr)  # one that is closed is None
    return all(each and each.isatty() for each in streams) and not is_in_ci()


def output_options(command: Callback) -> Callback:
    """Adds `output` ("text" or "json") and `verbose`."""
    formats = click.Choice(["text", "json"])
    command = click.option("-v", "--verbose", is_flag=True, help="Say more on stderr.")(command)
    return click.option("--output", type=formats, default="text", help="How to print.")(command)


def repair_options(command: Callback) -> Callback:
    """Adds the flags of every repairing command, and hands them over as `overrides`."""

    @click.option("--provider", type=click.Choice(list(PROVIDERS)), help="Who serves the model.")
    @click.option("--model", help="Use this model for everything.")
    @click.option("--max-attempts", type=click.IntRange(1), help="Model patches to try.")
    @click.option("--budget", type=click.FloatRange(0), metavar="USD", help="The most to spend.")
    @click.option("--dry-run", is_flag=True, help="Print the diff and change nothing.")
    @functools.wraps(command)
    def with_overrides(
        provider: str | None,
        model: str | None,
        max_attempts: int | None,
        budget: float | None,
        dry_run: bool,
        **others: Any,
    ) -> Any:
        overrides = Overrides(provider, model, max_attempts, budget, dry_run)
        return command(overrides=overrides, **others)

    return output_options(with_overrides)

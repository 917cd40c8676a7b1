"""The `stitch` command. A subcommand's module is imported only when it is used."""

import atexit
import gc
import signal
import sys
from importlib import import_module
from itertools import pairwise, takewhile

import click

from stitch_action import garbage_collection

# name: (module and function in this package, summary)
COMMANDS = {
    "Repair": {
        "run": ("run:run", "Repair the working tree, without committing."),
        "ci": ("ci:ci", "Handle the current CI event."),
        "fix": ("ci:fix", "Handle one CI run, from anywhere."),
        "step": ("step:step", "Run a failed job's fixers, from inside that job."),
        "trace": ("trace:trace", "Propose a fix for a failing execution trace."),
        "bisect": ("bisect:bisect", "Find the commit that broke a check, and propose a fix."),
        "demo": ("demo:demo", "Watch stitch fix a sample project. Needs no key."),
    },
    "Inspect": {
        "diagnose": ("diagnose:diagnose", "Explain CI logs, with no key and no network."),
        "guard": ("guard:guard", "Judge whether the working tree's changes are honest."),
        "history": ("history:history", "Show past fixes, outcomes and spend."),
    },
    "Set up": {
        "setup": ("setup:setup", "Write .stitch.yml and the CI entry."),
        "doctor": ("doctor:doctor", "Check that all of it will work."),
    },
    "Intent log": {
        "init": ("intent:init", "Create .stitch/."),
        "start": ("intent:start", "Create a stitch and make it current."),
        "child": ("intent:child", "Create a stitch under the current one."),
        "switch": ("intent:switch", "Make another stitch current."),
        "status": ("intent:status", "Show the current stitch and its ancestors."),
        "list": ("intent:list_stitches", "Draw all stitches as a tree."),
        "show": ("intent:show", "Print a stitch."),
        "edit": ("intent:edit", "Open a stitch in your editor."),
        "link": ("intent:link", "Bind a stitch to a commit, a range or the staged diff."),
        "blame": ("intent:blame", "Show the stitch behind each line of a file."),
        "finish": ("intent:finish", "Close a stitch."),
    },
}
ALIASES = {"ci-fix": "run"}
_TARGETS = {name: target for group in COMMANDS.values() for name, (target, _) in group.items()}


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_TARGETS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = _TARGETS.get(ALIASES.get(cmd_name, cmd_name))
        if target is None:
            return None
        module, function = target.split(":")
        command: click.Command = getattr(import_module(f"{__package__}.{module}"), function)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name, summary) for name, (_, summary) in group.items()])


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stitch-action")
def stitch() -> None:
    """Fix failed CI with the smallest honest patch, and prove it.

    Exit status: 0 done or nothing to do, 1 a human is needed, 2 stitch could not work.
    """


def main() -> None:
    gc.set_threshold(garbage_collection.THRESHOLD)
    atexit.register(gc.freeze)  # or every object is searched for cycles at exit
    # A cancelled job or a closed terminal unwinds like Ctrl-C, so that the tree is put back.
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        sys.exit(stitch.main(prog_name="stitch", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _stop(f"{error.format_message()} See `stitch --help`.", 2)
    except click.Abort:
        _stop("interrupted.", 130)
    except Exception as error:
        from stitch_action.boundary import describe

        _stop(describe(error), 2)


def _stop(message: str, status: int) -> None:
    from stitch_action.report.escaping import for_terminal
    from stitch_action.report.json_output import print_json
    from stitch_action.report.terminal import as_json
    from stitch_action.results import FixResult

    click.echo(for_terminal(f"stitch: {message}"), err=True)
    if _wants_json(sys.argv[1:]):
        print_json(as_json(FixResult("error", message)))
    sys.exit(status)


def _wants_json(arguments: list[str]) -> bool:
    """Read from the raw arguments, since the error may be that they could not be parsed."""
    flags = takewhile(lambda argument: argument != "--", arguments)
    words = (word for flag in flags for word in flag.split("=", 1))
    return any(pair in (("--output", "json"), ("--format", "json")) for pair in pairwise(words))

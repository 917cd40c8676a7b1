"""`stitch setup`: writes the config and the CI entry."""

from pathlib import Path

import click

from stitch_action.cli.findings import print_findings, project_options
from stitch_action.cli.options import is_interactive
from stitch_action.onboarding.setup import set_up
from stitch_action.report.escaping import for_terminal, for_terminal_line
from stitch_action.results import Platform


@click.command()
@project_options
@click.option(
    "--dispatch/--no-dispatch",
    default=None,
    help="Add workflow_dispatch to the workflows that deploy nothing. By default, it asks.",
)
@click.option("--step", is_flag=True, help="Add stitch's step to the jobs that lint.")
def setup(
    repo: Path,
    platform: Platform | None,
    dispatch: bool | None,
    step: bool,
    output: str,
    verbose: bool,
) -> int:
    """Write .stitch.yml and the workflow or the include. Your own files are only added to.

    Exit status: 0 done, 1 a part is left to you, 2 it could not work.
    """

    def may_dispatch(paths: list[str]) -> bool:
        if dispatch is not None or output != "text" or not is_interactive():
            return bool(dispatch)
        question = f"Edit {', '.join(paths)}, so that stitch can start CI to prove a fix?"
        return click.confirm(for_terminal_line(question), default=True)

    plan = set_up(repo, platform, step=step, may_dispatch=may_dispatch)
    if verbose:
        for path, content in plan.files.items():
            click.echo(for_terminal(f"{path}:\n{content.decode(errors='replace')}"), err=True)
    more = {"platform": plan.platform, "written": list(plan.files), "next_steps": plan.next_steps}
    status = print_findings(plan.findings, output, more)
    if output == "text" and plan.files and not status:
        click.secho("\nNext", bold=True)
        for number, text in enumerate(plan.next_steps, 1):
            click.echo(f"{number}. {text}")
    return status

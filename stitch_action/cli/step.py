"""`stitch step`: what the step inside a failed job runs."""

from pathlib import Path

import click

from stitch_action.git.command import repository_root
from stitch_action.step.artifact import ARTIFACT_FILE
from stitch_action.step.fixing import fix_in_job
from stitch_action.text import counted


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def step(folder: Path) -> int:
    """Inside a failed CI job, run its fixers, and write their patch to FOLDER for `stitch ci`."""
    # No tool's output is shown, or the log would seem to hold a second failure.
    if artifact := fix_in_job(repository_root(Path.cwd())):
        (folder / ARTIFACT_FILE).write_text(artifact.model_dump_json())
        click.echo(f"stitch: the project's fixers changed {counted(len(artifact.files), 'file')}.")
    else:
        click.echo("stitch: the project's fixers have nothing to change.")
    return 0

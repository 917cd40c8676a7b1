"""`stitch demo`: repairs a sample project."""

import click

from stitch_action.cli.options import repair_options
from stitch_action.config.settings import Overrides
from stitch_action.demo.project import fix_sample, next_steps
from stitch_action.report.commit_style import CommitStyle
from stitch_action.report.pull_request import headline, pull_request_text
from stitch_action.report.terminal import report
from stitch_action.results import FixResult


@click.command()
@repair_options
def demo(overrides: Overrides, output: str, verbose: bool) -> int:
    """Watch stitch fix a sample project in a temporary folder. Needs no key and no account."""

    def after_diff(result: FixResult) -> dict[str, str]:
        if result.status != "fixed":
            return {}
        title, body = headline(result, CommitStyle()), pull_request_text(result, target="main")
        return {
            "The pull request that stitch would open in CI": f"{title}\n\n{body.strip()}",
            "Next": next_steps(overrides),
        }

    return report(
        lambda progress: fix_sample(overrides, progress), output, verbose, after_diff=after_diff
    )

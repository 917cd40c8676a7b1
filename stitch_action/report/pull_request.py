"""The Markdown that people read on the forge: pull request, comment, review and job summary."""

import functools
import re
import shlex
from dataclasses import dataclass

import jinja2

from stitch_action.report import escaping
from stitch_action.report.causes import causes_of
from stitch_action.report.commit_style import CommitStyle
from stitch_action.report.cost import describe_cost
from stitch_action.report.patches import markdown_patch
from stitch_action.results import FixResult


@dataclass(frozen=True)
class Situation:
    """What only the lifecycle knows of a result."""

    is_working: bool = False  # the repair is still going on
    awaits_ci: bool = False
    is_final: bool = False  # no CI is left to wait for
    will_suggest: bool = False  # once CI has run
    is_committed: bool = False  # to the branch that failed
    patch_is_on_branch: bool = True  # if not, it builds on a fix branch that CI turned down
    takes_commands: bool = False  # the text stands where a `/stitch` command can answer it
    job_to_retry: str = ""  # GitLab reads a command only when stitch's job runs
    compare: str = ""  # where a person can open the pull request that stitch may not
    merged_branch: str = ""  # the base branch, if the fix branch holds a merge with it
    subject: str = ""  # of the fix commit
    signs_off: bool = False  # the forge adds no sign-off to a commit of suggestions


def pull_request_text(result: FixResult, target: str, situation: Situation | None = None) -> str:
    return _render("pull_request.md.j2", result, situation, target=target)


def comment_text(result: FixResult, situation: Situation | None = None) -> str:
    """It is the job's summary too."""
    return _render("comment.md.j2", result, situation)


def linked_job(comment: str) -> str:
    """The `job_to_retry` that a comment was written with; empty if it names none."""
    found = re.search(r"\[retry stitch's job\]\(([^\s)]+)\)", comment)
    return found[1] if found else ""


def review_texts(result: FixResult, commit: str) -> tuple[str, str]:
    """What stands above a review, and above each suggestion. Neither is ever updated, so the proof
    is left to the comment."""
    jobs = [name for cause in causes_of(result).main for name in cause.jobs]
    named = ", ".join(map(escaping.for_code_span, jobs[:4])) or "the failed CI"
    label = f"stitch suggests this to fix {named}."
    if result.needs_review:
        label = f"**For review:** this may not be the right fix for {named}."
    return _render("review.md.j2", result, None, commit=commit), label


def headline(result: FixResult, style: CommitStyle) -> str:
    """The pull request's title, and the commit's subject."""
    diagnosis = result.diagnosis
    failures = diagnosis.failures if diagnosis else ()
    files = result.files_changed
    where = files[0] if len(files) == 1 else f"{len(files)} files"
    kind = diagnosis.error_type if diagnosis else "unknown"
    if failures and failures[0].test_name:
        what = failures[0].test_name.rpartition("::")[2]
    else:
        kinds = {"format": "formatting", "lint": "lint errors", "build": "the build"}
        types = dict.fromkeys(("simple_type", "complex_type"), "type errors")
        what = f"{(kinds | types).get(kind, 'the CI failure')} in {where}"
    return style.subject(
        what, is_style=kind in ("format", "lint"), needs_review=result.needs_review
    )


def _render(template: str, result: FixResult, situation: Situation | None, **more: str) -> str:
    page, causes = _templates().get_template(template), causes_of(result)
    return page.render(
        result=result,
        for_review=result.needs_review,
        now=situation or Situation(),
        causes=causes,
        reason=causes.reason,
        cost=describe_cost(result.usage),
        shown=markdown_patch(result.diff),
        **more,
    ).strip()


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": escaping.for_prose,
        "code": escaping.for_code_span,
        "block": escaping.for_code_block,
        "shell_word": lambda name: shlex.quote(f"refs/heads/{name}" if name[0] in "-+" else name),
    }
    return environment

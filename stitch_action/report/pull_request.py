"""The Markdown that people read on the forge: the pull request, the comment, the job summary."""

import functools
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from stitch_action.report import escaping
from stitch_action.report.commit_style import CommitStyle
from stitch_action.report.cost import describe_cost
from stitch_action.report.patches import markdown_patch
from stitch_action.results import FixResult

COMMENT_MARKER = "<!-- stitch:comment -->"
MAX_EXCERPT_CHARS = 2_500


@dataclass(frozen=True)
class Links:
    """Addresses that the forge gave us, and what else only the lifecycle knows."""

    failed_run: str = ""
    proving_run: str = ""
    patch_is_on_branch: bool = True
    compare: str = ""  # where a person can open the pull request that stitch may not
    merged_branch: str = ""  # the base branch, if the fix branch holds a merge with it
    caveats: Sequence[str] = ()  # why the proof is not stronger


def pull_request_text(result: FixResult, target: str, links: Links | None = None) -> str:
    return _render("pull_request.md.j2", result, links, target=target)


def comment_text(result: FixResult, links: Links) -> str:
    return f"{COMMENT_MARKER}\n{summary_text(result, links)}"


def summary_text(result: FixResult, links: Links) -> str:
    return _render("comment.md.j2", result, links)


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
    needs_review = result.escalation_reason_code == "needs_review"
    return style.subject(what, is_style=kind in ("format", "lint"), needs_review=needs_review)


def _render(template: str, result: FixResult, links: Links | None, **more: str) -> str:
    excerpt = result.diagnosis.excerpt if result.diagnosis else ""
    return (
        _templates()
        .get_template(template)
        .render(
            result=result,
            links=links or Links(),
            cost=describe_cost(result.usage),
            excerpt=_whole_lines(excerpt, MAX_EXCERPT_CHARS),
            shown=markdown_patch(result.diff),
            **more,
        )
        .strip()
    )


def _whole_lines(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit].rpartition("\n")[0] + "\n…"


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

"""The tools. Their docstrings and argument names are what an agent sees."""

# ruff: noqa: N803

from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from stitch_action.diagnosis import Baseline, diagnose
from stitch_action.diagnosis.analysis import DEFAULT_MAX_CHARS
from stitch_action.errors import FixError
from stitch_action.guard.working_tree import judge_working_tree
from stitch_action.intent.client import StitchClient
from stitch_action.intent.model import TEMPLATE, Stitch

Answer = dict[str, Any]
RepoRoot = Annotated[str, Field(description="The absolute path of the git checkout.")]
StitchId = Annotated[str, Field(description="Such as S-20270131-0a1b.")]
LineNumber = Annotated[int, Field(ge=1)]
Finished = Literal["closed", "superseded", "abandoned"]

WARNINGS: ContextVar[list[str]] = ContextVar("warnings")  # of the current call


def stitch_create(
    repoRoot: RepoRoot,
    title: str,
    parent: StitchId | None = None,
    dependsOn: list[StitchId] | None = None,
    bodyMarkdown: str = TEMPLATE,
) -> Answer:
    """Record why you are making a change. Starts an intent log if the repository has none.

    The body has the sections Intent, Constraints, Alternatives and Notes.
    """
    client = _client(repoRoot)
    client.init()
    stitch = client.create(
        title, parent=parent, depends_on=dependsOn or (), provenance="agent", body=bodyMarkdown
    )
    return _id_and_path(client, stitch) | {"frontmatter": stitch.frontmatter}


def stitch_get(repoRoot: RepoRoot, stitchId: StitchId) -> Answer:
    """Read a stitch: its front matter and its Markdown body."""
    client = _client(repoRoot)
    stitch = client.show(stitchId)
    return _id_and_path(client, stitch) | {"frontmatter": stitch.frontmatter, "body": stitch.body}


def stitch_list(
    repoRoot: RepoRoot, status: Literal["open", Finished] | None = None, tag: str | None = None
) -> list[Answer]:
    """List stitches, the last updated first."""
    client = _client(repoRoot)
    return [
        _id_and_path(client, stitch)
        | {"title": stitch.title, "status": stitch.status, "tags": stitch.tags}
        | {"updatedAt": stitch.frontmatter["updated_at"], "parent": stitch.parent}
        for stitch in sorted(client.list(status, tag), key=lambda s: s.updated_at, reverse=True)
    ]


def stitch_update_frontmatter(
    repoRoot: RepoRoot, stitchId: StitchId, patch: dict[str, Any]
) -> Answer:
    """Change title, status, provenance, confidence, tags, scope.paths, relations.parent or
    relations.depends_on. Nested objects merge, a list is replaced, and null removes a key."""
    return {"frontmatter": _client(repoRoot).update(stitchId, patch).frontmatter}


def stitch_update_body(repoRoot: RepoRoot, stitchId: StitchId, bodyMarkdown: str) -> Answer:
    """Replace a stitch's whole Markdown body."""
    _client(repoRoot).update(stitchId, body=bodyMarkdown)
    return {"ok": True}


def stitch_link_commit(repoRoot: RepoRoot, stitchId: StitchId, sha: str) -> Answer:
    """Bind a stitch to a commit. Any revision will do, such as HEAD."""
    return {"ok": True, "link": _client(repoRoot).link(stitchId, commit=sha)}


def stitch_link_range(repoRoot: RepoRoot, stitchId: StitchId, range: str) -> Answer:
    """Bind a stitch to the commits that a range, such as origin/main..HEAD, holds now."""
    return {"ok": True, "link": _client(repoRoot).link(stitchId, range=range)}


def stitch_link_staged_diff(repoRoot: RepoRoot, stitchId: StitchId) -> Answer:
    """Bind a stitch to the commit that will carry what is staged now."""
    return {"fingerprint": _client(repoRoot).link(stitchId, staged=True)}


def stitch_blame(
    repoRoot: RepoRoot,
    path: str,
    lineStart: LineNumber = 1,
    lineEnd: LineNumber | None = None,
) -> Answer:
    """The stitches behind each line of a file. `path` is taken from `repoRoot`."""
    lines = _client(repoRoot).blame(path)[lineStart - 1 : lineEnd]
    return {"path": path, "lines": [line.to_dict() for line in lines]}


def stitch_finish(
    repoRoot: RepoRoot,
    stitchId: StitchId,
    status: Finished = "closed",
    supersededBy: StitchId | None = None,
) -> Answer:
    """Close a stitch. Its children stay as they are."""
    client = _client(repoRoot)
    was = client.show(stitchId).status
    stitch = client.finish(stitchId, status, by=supersededBy, keep_current=True)
    change = {"id": stitch.id, "title": stitch.title, "previousStatus": was, "newStatus": status}
    return {"finishedStitches": [change], "finalStatus": status, "warnings": WARNINGS.get()}


def stitch_diagnose(
    path: Annotated[str | None, Field(description="A log file, plain, gzip or zip.")] = None,
    log: Annotated[str | None, Field(description="The log's text, in place of `path`.")] = None,
    maxChars: Annotated[int, Field(ge=1, description="The longest excerpt.")] = DEFAULT_MAX_CHARS,
    repoRoot: Annotated[str | None, Field(description="Where a relative path starts.")] = None,
    baseline: Annotated[
        str | None, Field(description="A log file of the same job when it passed.")
    ] = None,
) -> Answer:
    """Find the cause in a CI or test log of any size, without reading it yourself: the kind of
    error, each failure with its file and line, and the relevant lines, with secrets masked."""
    if (log is None) == (path is None):
        raise FixError("Give either `path` or `log`.")
    passing = Baseline(_log_file(repoRoot, baseline)) if baseline else None
    text = _log_file(repoRoot, path or "") if log is None else log
    return asdict(diagnose(text, max_chars=maxChars, baseline=passing, guess_place=True))


def stitch_guard(repoRoot: RepoRoot, base: str = "HEAD") -> Answer:
    """Judge the working tree's changes against `base`: skipped or weakened tests, silenced
    checks and other ways to get green dishonestly. No violations means no objection."""
    return {
        "violations": [asdict(found) for found in judge_working_tree(_absolute(repoRoot), base)]
    }


READERS = (stitch_get, stitch_list, stitch_blame, stitch_diagnose, stitch_guard)
WRITERS = (
    stitch_create,
    stitch_update_frontmatter,
    stitch_update_body,
    stitch_link_commit,
    stitch_link_range,
    stitch_link_staged_diff,
    stitch_finish,
)


def _client(root: str) -> StitchClient:
    return StitchClient(_absolute(root), on_warning=WARNINGS.get().append)


def _absolute(path: str) -> Path:
    """The server's own folder is whatever its host chose, so nothing is taken from there."""
    if not Path(path).is_absolute():
        raise FixError(f"{path!r} is relative. Give an absolute path.")
    return Path(path)


def _log_file(root: str | None, path: str) -> Path:
    log_file = _absolute(str(Path(root or "", path)))
    # Not a device or a pipe: stdin carries the protocol.
    if not log_file.is_file():
        raise FixError(f"{log_file} is not a file. Give the path of a saved log.")
    return log_file


def _id_and_path(client: StitchClient, stitch: Stitch) -> Answer:
    return {"stitchId": stitch.id, "filePath": str(client.root / stitch.path)}

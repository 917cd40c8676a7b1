"""Finds the steps that failed, apart from set-up, passing steps and clean-up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from stitch_action.diagnosis.lines import Line, facts
from stitch_action.diagnosis.patterns import matches

_CLOSING_LINES = 4
_EMPTY_SECRET = r"^  \w*(?:TOKEN|SECRET|KEY|PASSWORD|CREDENTIALS|WEBHOOK)\w*: ?$"


@dataclass(frozen=True)
class LogStep:
    command: str
    header: range  # the lines that echo the command
    output: range
    failed_before_script: bool = False
    lacks_secret: bool = False  # its header shows an empty variable with a secret's name
    job: int = 0  # from 1, on GitHub, where a log may hold several


def failed_steps(lines: Sequence[Line]) -> list[LogStep]:
    """The failed steps, in order. A log that no runner wrote, such as a local one, is one step."""
    return (
        _github_steps(lines)
        or _travis_steps(lines)
        or _gitlab_steps(lines)
        or [LogStep("", range(0), range(len(lines)))]
    )


def commands_run(lines: Sequence[Line], span: range) -> list[str]:
    """Those of GitHub's steps that start in `span`."""
    edges = pairwise([*_lines_of_kind(lines, "github run", span), span.stop])
    return [_github_step(lines, range(*each)).command for each in edges]


def _lines_of_kind(
    lines: Sequence[Line], kind: str, within: Iterable[int] | None = None
) -> list[int]:
    return [n for n in (range(len(lines)) if within is None else within) if kind in lines[n].kinds]


def _github_steps(lines: Sequence[Line]) -> list[LogStep]:
    starts = _lines_of_kind(lines, "github step")
    steps, job = [], 1
    for start, stop in pairwise([0, *starts, len(lines)]):
        span = range(start, stop)
        errors = _lines_of_kind(lines, "github error", span)
        exits = _lines_of_kind(lines, "github exit", errors)
        # An action reports no exit code: its error is the last thing that it prints.
        if exits or (errors and errors[-1] >= stop - _CLOSING_LINES):
            step = _github_step(lines, range(start, (exits or errors)[-1] + 1))
            steps.append(replace(step, job=job))
        job += len(_lines_of_kind(lines, "github job", span))
    if steps or not starts:
        return steps
    # The log was cut short before its exit status: blame the last step with a sign of failure.
    possible = _lines_of_kind(lines, "report")
    reported = [n for n in possible if any(mark.reason == "report" for mark in lines[n].marks)]
    signs = _lines_of_kind(lines, "github error") or reported or possible
    last = (signs or _lines_of_kind(lines, "github run") or [0])[-1]
    start = max((n for n in starts if n <= last), default=0)
    stop = min((n for n in starts if n > last), default=len(lines))
    return [_github_step(lines, range(start, stop))]


def _github_step(lines: Sequence[Line], span: range) -> LogStep:
    if "github run" not in lines[span.start].kinds:
        return LogStep("", range(0), span)
    end = next((n for n in span if lines[n].text == "##[endgroup]"), span.start)
    shell = next((n for n in range(span.start, end) if lines[n].text.startswith("shell: ")), 0)
    header = range(span.start, shell or span.start + 1)
    script = "\n".join(lines[n].shown for n in header[1:]).strip()
    title = lines[span.start].text.removeprefix("##[group]Run ")
    lacks_secret = any(matches(_EMPTY_SECRET, lines[n].text) for n in range(header.stop, end))
    return LogStep(script or title, header, range(end + 1, span.stop), lacks_secret=lacks_secret)


def _travis_steps(lines: Sequence[Line]) -> list[LogStep]:
    steps, first = [], 0
    for end in _lines_of_kind(lines, "travis exit"):
        exit_line = next(facts([lines[end]], "travis exit"), {})
        if exit_line.get("status") != "0":
            command = exit_line.get("command", "")
            echoes = _lines_of_kind(lines, "command", range(first, end))
            named = [n for n in echoes if command and command[:40] in lines[n].text]
            start = (named or echoes or [first])[-1]
            steps.append(_echoed_step(lines, start, end + 1))
        first = end + 1
    return steps


def _gitlab_steps(lines: Sequence[Line]) -> list[LogStep]:
    exits = _lines_of_kind(lines, "gitlab exit")
    scripts = _lines_of_kind(lines, "gitlab script")
    if not exits and not scripts:
        return []
    if not scripts and "gitlab runner" in lines[0].kinds and not _lines_of_kind(lines, "command"):
        return [LogStep("", range(0), range(len(lines)), failed_before_script=True)]
    if exits and (uploads := _lines_of_kind(lines, "gitlab upload")):
        return [LogStep("", range(0), range(uploads[0], len(lines)))]
    start = scripts[0] if scripts else 0
    stop = (_lines_of_kind(lines, "gitlab clean-up", range(start, len(lines))) or [len(lines)])[0]
    echoes = _lines_of_kind(lines, "command", range(start, stop))
    # yarn echoes the script that it runs just as GitLab does.
    own = [n for n in echoes if not lines[n - 1].text.startswith("yarn run v")]
    steps = [_echoed_step(lines, (own or [start])[-1], stop)]
    if exits and exits[-1] >= stop:
        steps.append(LogStep("", range(0), range(exits[-1], exits[-1] + 1)))
    return steps


def _echoed_step(lines: Sequence[Line], start: int, stop: int) -> LogStep:
    if "command" not in lines[start].kinds:
        return LogStep("", range(0), range(start, stop))
    command = lines[start].text.removeprefix("$ ").removesuffix("# collapsed multi-line command")
    return LogStep(command.strip(), range(start, start + 1), range(start + 1, stop))

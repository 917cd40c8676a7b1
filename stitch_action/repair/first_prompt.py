"""The system message, and the first message about a failure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from stitch_action.checks import Check
from stitch_action.config.schema import Config
from stitch_action.failures import Diagnosis
from stitch_action.guard import describe_limits
from stitch_action.intent.lookup import stitches_behind
from stitch_action.intent.model import Stitch
from stitch_action.redaction import MASK, redact
from stitch_action.repair.context.author import authors_words, guidance
from stitch_action.repair.context.log import (
    BRIEF_LOG_CHARS,
    SMALL_LOG_CHARS,
    log_for_model,
    reports_of,
    with_short_paths,
)
from stitch_action.repair.context.selection import Selection, request_bytes
from stitch_action.repair.lookups import MAX_REQUESTS
from stitch_action.repair.prompting import render
from stitch_action.repair.sources import Sources
from stitch_action.repair.suspect import Suspect
from stitch_action.repair.task import RepairTask, Section

# A small failure gets a small first request: with the system message, under 8,000 bytes.
SMALL_PROMPT_BYTES = 5600
LARGE_PROMPT_BYTES = 26_000
MAX_POINTER_BYTES = 2000  # a longer list of callers makes the prompt grow, and crowds out no code
MAX_CONTEXT_CHARS = 24_000
MAX_STITCHES, MAX_STITCHES_IN_FULL = 20, 4
MAX_PATHS = 10
MAX_HINT_CHARS = 4000
_OPTIONAL_PARTS = ("command", "sections", "words", "guidance", "stitches", "tried", "hints")


@dataclass(frozen=True)
class FirstPrompt:
    text: str
    diagnosis: Diagnosis
    authors_words: str
    hints: str
    stitches: list[str]  # "id: title" of each one that the prompt carries
    selection: Selection  # it holds more, for when the first patch is wrong


def system_prompt(config: Config, *, can_check: bool) -> str:
    limits = describe_limits(config.validation)
    return render(
        "system", mask=MASK, can_check=can_check, limits=limits, max_requests=MAX_REQUESTS
    )


def task_prompt(config: Config, excerpt: str, context: str = "", **evidence: object) -> str:
    facts = {
        "languages": ", ".join(config.languages),
        "linter": config.linter,
        "test runner": config.test_runner,
        "package manager": config.package_manager,
    }
    return render(
        "task",
        excerpt=excerpt,
        context=redact(context)[:MAX_CONTEXT_CHARS],
        facts=[f"{name} {value}" for name, value in facts.items() if value],
        conventions=config.conventions,
        **dict.fromkeys(_OPTIONAL_PARTS, ()) | evidence,
    )


def first_prompt(
    task: RepairTask,
    config: Config,
    sources: Sources,
    suspect: Suspect,
    diagnosis: Diagnosis,
    check: Check | None,
    tried: Sequence[str],
) -> FirstPrompt:
    masked = sources.masked
    script, cwd = (check.failed_lines or check.run, check.cwd) if check else ("", ".")
    command = redact(script)[-600:]
    selection = Selection(sources, diagnosis, suspect, cwd, f"{task.context}\n{command}")
    log, context = map(sources.without_secrets, (diagnosis.excerpt, task.context))
    log = log_for_model(with_short_paths(log, sources.index), diagnosis, is_first_try=not tried)
    if not tried and len(log) > BRIEF_LOG_CHARS:
        reports = reports_of(diagnosis.failures, is_brief=selection.tests_are_brief)
        reports = with_short_paths(sources.without_secrets(reports), sources.index)
        log = min(log, reports or log, key=len)
    prompt = partial(
        task_prompt,
        *(config, log, context),
        command=command if cwd == "." else f"cd {cwd}\n{command}",
        tried=list(map(masked, tried[-6:])),
    )
    # What people wrote has limits of its own, and takes no room from the code.
    overview = selection.overview()
    pointers = request_bytes("".join(each.text for each in overview))
    fixed = request_bytes(prompt(sections=overview)) - max(pointers - MAX_POINTER_BYTES, 0)
    is_small = len(log) <= SMALL_LOG_CHARS and len(context) <= SMALL_LOG_CHARS and not tried
    room = SMALL_PROMPT_BYTES - fixed if is_small else max(LARGE_PROMPT_BYTES - fixed, 10_000)
    code = selection.take(room)
    more = [Section(each.title, masked(each.text)) for each in task.more_evidence(diagnosis)]
    paths = list(dict.fromkeys(path for path, _ in selection.places))[:MAX_PATHS]
    words = authors_words(suspect, sources, paths)
    hints = masked("\n\n".join(task.hints))[:MAX_HINT_CHARS]
    stitches = _stitches(suspect, selection)
    text = prompt(
        sections=[*code, *overview, *more],
        words=words,
        guidance=guidance(suspect, sources, paths),
        stitches=[redact(_told(each, n < MAX_STITCHES_IN_FULL)) for n, each in enumerate(stitches)],
        hints=hints,
    )
    titles = [redact(_told(stitch, in_full=False)) for stitch in stitches]
    return FirstPrompt(text, diagnosis, words, hints, titles, selection)


def _stitches(suspect: Suspect, selection: Selection) -> list[Stitch]:
    """Those behind any line that is shown, then those behind the suspect commits."""
    found = stitches_behind(suspect.history, suspect.revision, selection.places, suspect.commits())
    return found[:MAX_STITCHES]


def _told(stitch: Stitch, in_full: bool) -> str:
    title = f"{stitch.id}: {stitch.title}"
    details = f"\n{stitch.intent[:800]}\nConstraints: {stitch.constraints[:800]}"
    return title + details if in_full else title

"""The system message, and the first message about a failure."""

from collections.abc import Sequence
from dataclasses import dataclass

from stitch_action.checks import Check
from stitch_action.config.schema import Config
from stitch_action.failures import Diagnosis
from stitch_action.git.changes import FileChange
from stitch_action.guard import describe_limits
from stitch_action.intent.lookup import stitches_behind
from stitch_action.redaction import MASK, redact
from stitch_action.repair.context.log import SMALL_LOG_CHARS, log_for_model
from stitch_action.repair.context.selection import Selection, request_bytes
from stitch_action.repair.context.suspect import find_suspect
from stitch_action.repair.lookups import MAX_REQUESTS
from stitch_action.repair.prompting import render
from stitch_action.repair.sources import Sources
from stitch_action.repair.task import RepairTask, Section

# A small failure gets a small first request: with the system message, under 8,000 bytes.
SMALL_PROMPT_BYTES = 6100
LARGE_PROMPT_BYTES = 26_000
MAX_CONTEXT_CHARS = 24_000
MAX_STITCHES = 4
MAX_HINT_CHARS = 4000


@dataclass(frozen=True)
class FirstPrompt:
    text: str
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
        **{"command": "", "sections": (), "stitches": (), "tried": (), "hints": ""} | evidence,
    )


def first_prompt(
    task: RepairTask,
    config: Config,
    sources: Sources,
    patched: Sequence[FileChange],
    diagnosis: Diagnosis,
    check: Check | None,
    tried: Sequence[str],
) -> FirstPrompt:
    """`patched` is what this repair has changed so far."""
    command, cwd = (redact(check.run)[:600], check.cwd) if check else ("", ".")
    suspect = find_suspect(sources, task.suspect, patched)
    selection = Selection(sources, diagnosis, suspect, cwd, f"{task.context}\n{command}")
    commits = [suspect.after] if suspect.after else []
    revision = task.suspect[1] if task.suspect else None
    history = task.workspace.history
    stitches = stitches_behind(history, revision, selection.places, commits)[:MAX_STITCHES]
    evidence = {
        "command": command if cwd == "." else f"cd {cwd}\n{command}",
        "tried": [sources.without_secrets(redact(sentence)) for sentence in tried[-6:]],
        "hints": sources.without_secrets(redact("\n\n".join(task.hints)))[:MAX_HINT_CHARS],
        "stitches": [
            redact(f"{s.id}: {s.title}\n{s.intent[:800]}\nConstraints: {s.constraints[:800]}")
            for s in stitches
        ],
    }
    log, context = map(sources.without_secrets, (diagnosis.excerpt, task.context))
    log = log_for_model(log, diagnosis, is_first_try=not tried)
    overview = selection.overview()
    fixed = request_bytes(task_prompt(config, log, context, sections=overview, **evidence))
    is_small = len(log) <= SMALL_LOG_CHARS and len(context) <= SMALL_LOG_CHARS and not tried
    room = SMALL_PROMPT_BYTES - fixed if is_small else max(LARGE_PROMPT_BYTES - fixed, 10_000)
    more = [
        Section(each.title, sources.without_secrets(redact(each.text)))
        for each in task.more_evidence(diagnosis)
    ]
    sections = [*selection.take(room), *overview, *more]
    prompt = task_prompt(config, log, context, sections=sections, **evidence)
    return FirstPrompt(prompt, [f"{stitch.id}: {stitch.title}" for stitch in stitches], selection)

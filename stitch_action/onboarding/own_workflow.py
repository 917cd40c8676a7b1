"""What `doctor` checks in the workflow that runs stitch: triggers, secrets and permissions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stitch_action.ci_config.jobs import as_list, as_mapping
from stitch_action.config.settings import PROVIDERS
from stitch_action.onboarding.channels import secrets_of_channels
from stitch_action.onboarding.context import DoctorContext
from stitch_action.onboarding.findings import Finding
from stitch_action.onboarding.workflows import (
    NOTHING_TO_WATCH,
    PERMISSIONS,
    StitchStep,
    Workflows,
)

_NEEDED_TO = {
    "actions": "re-run or dispatch a workflow",
    "checks": "see that a job timed out, or why one never started",
    "contents": "push a fix",
    "pull-requests": "open a pull request",
}


class _Event(NamedTuple):
    """An event that the workflow needs, beside a run's failure."""

    triggers: tuple[str, ...]  # any of them will do
    action: str
    condition: str  # as `setup` writes it
    sign: str  # a pattern that any `if` which lets the event in would hold
    loss: str


_EVENTS = (
    _Event(
        ("issue_comment",),
        "created",
        "(github.event.issue.pull_request && startsWith(github.event.comment.body, '/stitch'))",
        "comment|!=",
        "stitch does not hear commands in comments, such as /stitch apply.",
    ),
    _Event(
        ("pull_request_target", "pull_request"),
        "closed",
        "github.event_name == 'pull_request_target'",
        r"'pull_request|event\.pull_request|closed|!=",
        "stitch does not hear when a pull request closes, so it cleans up only on its next run.",
    ),
    _Event(
        ("workflow_run",),
        "completed",
        "github.event.workflow_run.conclusion == 'cancelled'",
        "cancelled|!=",
        "stitch does not hear of a job that times out, which GitHub reports as cancelled.",
    ),
)


def examine_own_workflow(context: DoctorContext, found: Workflows) -> Iterator[Finding]:
    if not found.watchable:
        yield NOTHING_TO_WATCH
        return
    if (step := found.stitch_step) is None:
        yield Finding("problem", "workflow", "No workflow runs stitch.", "Run `stitch setup`.")
        return
    path = step.workflow.path
    if watched := [w.name for w in found.watchable if step.workflow.watches(w.name)]:
        yield Finding("ok", "workflow", f"{path} watches {', '.join(watched)}.")
    else:
        remedy = "List the workflows' names, not their files, under `workflows`."
        yield Finding("problem", "workflow", f"{path} watches no workflow that exists.", remedy)
    yield from context.warn_if_unmerged("workflow", path)
    yield from _triggers(step)
    yield from _secrets(context, step)
    if not step.has_token_that_starts_ci:
        yield from _permissions(context, step)


def _triggers(step: StitchStep) -> Iterator[Finding]:
    """Warns of each event that the workflow lacks, or that its `if` may turn away."""
    triggers, path = step.workflow.triggers, step.workflow.path
    for events, action, condition, sign, loss in _EVENTS:
        # Without `types`, a pull request's closing starts nothing.
        usual = "opened" if action == "closed" else action
        given = [e for e in events if e in triggers]
        if not any(action in as_list(triggers[e].get("types", usual)) for e in given):
            remedy = f"Add `{events[0]}: {{types: [{action}]}}` under `on:` in {path}"
            remedy += f", and `|| {condition}` to the job's `if`." if step.condition else "."
        elif step.condition and not re.search(sign, step.condition):
            remedy = f"Add `|| {condition}` to the job's `if` in {path}."
        else:
            continue
        yield Finding("warning", "workflow", loss, remedy)
    if "issue_comment" in triggers and not step.condition:
        remedy = f"Remove {path} and run `stitch setup`, which writes an `if` for the job."
        yield Finding("warning", "workflow", "Every comment starts a runner.", remedy)


def _secrets(context: DoctorContext, step: StitchStep) -> Iterator[Finding]:
    """Warns of each secret that the workflow does not pass to stitch's step."""
    provider = step.settings.get("provider") or step.settings.get("STITCH_PROVIDER", "")
    key, _ = PROVIDERS.get(provider.lower(), PROVIDERS["openrouter"])
    as_input = key.removeprefix("STITCH_").lower().replace("_", "-")
    wanted = [] if as_input in step.settings else [key]
    wanted += secrets_of_channels(context.settings.config)
    for name in wanted:
        if name not in step.settings:
            remedy = f"Add `{name}: ${{{{ secrets.{name} }}}}` to the step's `env`."
            yield Finding("warning", "workflow", f"The workflow does not pass {name}.", remedy)


def _permissions(context: DoctorContext, step: StitchStep) -> Iterator[Finding]:
    granted = as_mapping(step.permissions)
    where = f"`permissions` in {step.workflow.path}"
    if step.permissions is None:
        needed = ", ".join(f"`{name}: {level}`" for name, level in PERMISSIONS.items())
        message = "The job has the repository's default permissions, which may be read-only."
        yield Finding("warning", "permissions", message, f"Set {where}: {needed}.")
    elif step.permissions != "write-all":
        for name, level in PERMISSIONS.items():
            if granted.get(name) not in (level, "write"):
                # With `actions: read` it can at least read logs.
                is_optional = name == "checks" or (name, granted.get(name)) == ("actions", "read")
                yield Finding(
                    "warning" if is_optional else "problem",
                    "permissions",
                    f"stitch may not {_NEEDED_TO[name]}.",
                    f"Add `{name}: {level}` to {where}.",
                )
    may_open = context.access.actions_may_open_pulls
    if may_open:
        yield Finding("ok", "permissions", "Actions may open pull requests.")
    elif context.forge:
        yield Finding(
            "warning" if may_open is None else "problem",
            "permissions",
            "This token cannot see whether Actions may open pull requests."
            if may_open is None
            else "Actions may not open pull requests, so a fix ends as a branch and a link.",
            'Under Settings > Actions > General, tick "Allow GitHub Actions to create and approve '
            'pull requests".',
        )

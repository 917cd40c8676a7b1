"""What `doctor` checks on GitLab."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from stitch_action.ci_config.gitlab_pipeline import read_pipeline
from stitch_action.ci_config.jobs import JobDefinition
from stitch_action.ci_config.lines import StepReader
from stitch_action.forges.gitlab.jobs import OWN_JOB_NAME
from stitch_action.forges.protocol import Variable
from stitch_action.forges.servers import SERVERS
from stitch_action.onboarding.channels import secrets_of_channels
from stitch_action.onboarding.component import ENVIRONMENT
from stitch_action.onboarding.context import EXAMPLE_BRANCH, DoctorContext
from stitch_action.onboarding.delivery import examine_delivery, opens_drafts
from stitch_action.onboarding.expected_proof import (
    EXAMPLE_FIX_BRANCH,
    ExpectedProof,
    expected_proofs,
)
from stitch_action.onboarding.findings import Finding, Level
from stitch_action.onboarding.job_step import examine_step, has_gitlab_step
from stitch_action.onboarding.replay_forecast import ReplayForecast

TOKEN_REMEDY = "Use an access token with the api scope and the Developer role or above."
_TOKEN = SERVERS["gitlab"].token_variable
_SAFE_SETTINGS = f"masked, not protected, and scoped to the environment `{ENVIRONMENT}`"


def examine(context: DoctorContext) -> tuple[list[Finding], list[ExpectedProof]]:
    read, path, default = context.project.read, context.ci_path, context.default_branch
    pipeline = read_pipeline(read, path, elsewhere=context.project.elsewhere)
    if pipeline.includes_stitch:
        findings = [Finding("ok", "component", f"{path} runs stitch.")]
    else:
        message = f"{path} does not include stitch."
        findings = [Finding("problem", "component", message, "Run `stitch setup`.")]
    if unread := ", ".join(pipeline.unread_includes):
        message = f"These includes were not read, so no job would be retried: {unread}."
        remedy = f"Set {_TOKEN}, here and in CI, to a token that may read them."
        findings.append(Finding("warning", "CI", message, remedy))
    findings += _variables(context)
    if context.access.signatures_required:
        message = (
            "A push rule demands signatures, so it will refuse the ledger's notes. Attempts are "
            "then counted from the fix branch alone, and the daily budget covers one job."
        )
        remedy = "Turn off `Reject unsigned commits`, or put a spending limit on the model's key."
        findings.append(Finding("warning", "ledger", message, remedy))
    jobs = [job for job in pipeline.jobs if job.key != OWN_JOB_NAME and not job.optional]
    jobs_by_trigger: dict[str, list[JobDefinition]] = {"push": [], "draft": [], "never": []}
    for job in {job.key: job for job in jobs}.values():
        if pipeline.runs_on_push(EXAMPLE_FIX_BRANCH, job.name, default):
            jobs_by_trigger["push"].append(job)
        elif opens_drafts(context) and pipeline.runs_on_merge_request(
            job.name, EXAMPLE_BRANCH, default
        ):
            jobs_by_trigger["draft"].append(job)
        else:
            jobs_by_trigger["never"].append(job)
    findings += _on_a_fix_branch(jobs_by_trigger)
    if pipeline.stops_at_manual_job(EXAMPLE_FIX_BRANCH, default):
        message = "A manual job can hold a fix's pipeline, so stitch keeps a runner while it polls."
        remedy = "Give that job `allow_failure: true`, or a rule that leaves out stitch/fix-*."
        findings.append(Finding("warning", "fix branch", message, remedy))
    absent = {job.key for job in jobs_by_trigger["never"]}
    forecast = ReplayForecast(context, "gitlab", pipeline.tags_of(OWN_JOB_NAME))
    each = ((job, job.key not in absent) for job in jobs if not job.deploys)
    proofs = list(expected_proofs(forecast, path, each))
    plain = (job for job in jobs if not has_gitlab_step(job, pipeline))
    findings += examine_step(plain, proofs, StepReader(read))
    return [*findings, *examine_delivery(context, token_starts_ci=True)], proofs


def _on_a_fix_branch(jobs_by_trigger: dict[str, list[JobDefinition]]) -> Iterator[Finding]:
    def names(jobs: list[JobDefinition], *, deploying: bool = False) -> str:
        return ", ".join(job.key for job in jobs if job.deploys == deploying)

    for way, cause in (("push", "The push"), ("draft", "A draft merge request")):
        if started := names(jobs_by_trigger[way]):
            yield Finding("ok", "fix branch", f"{cause} starts {started}.")
    if absent := names(jobs_by_trigger["never"]):
        remedy = "Add the rule `if: $CI_COMMIT_BRANCH =~ /^stitch\\/fix-/` to each that is a check."
        remedy += " Add it to any `workflow: rules` too."
        yield Finding("warning", "fix branch", f"Nothing starts {absent} there.", remedy)
    if deploying := names(jobs_by_trigger["push"] + jobs_by_trigger["draft"], deploying=True):
        remedy = "If that is unwanted, give it a rule that leaves out stitch/fix-* branches."
        yield Finding("warning", "fix branch", f"{deploying} would deploy a fix too.", remedy)


def _variables(context: DoctorContext) -> Iterator[Finding]:
    variables = context.access.variables
    if variables is None:
        remedy = f"Run with a Maintainer's token, or see that each secret is {_SAFE_SETTINGS}."
        yield Finding("warning", "variables", "The project's variables were not read.", remedy)
        return
    key = context.settings.key_variable
    for name in (_TOKEN, key, *secrets_of_channels(context.settings.config)):
        copies = [variable for variable in variables if variable.key == name]
        yield from (finding for copy in copies for finding in _examine_variable(copy))
        if not any(map(_reaches_stitch, copies)):
            # With none at all, the group may have it.
            level: Level = "problem" if copies else "warning"
            message = f"The project has no {name} for the environment `{ENVIRONMENT}`."
            remedy = f"Add it here or to the group: {_SAFE_SETTINGS}."
            yield Finding(level, "variables", message, remedy)


def _reaches_stitch(variable: Variable) -> bool:
    return fnmatchcase(ENVIRONMENT, variable.environment_scope)


def _examine_variable(variable: Variable) -> list[Finding]:
    if not _reaches_stitch(variable):
        return []
    faults: list[tuple[Level, str, str]] = []
    if variable.protected:
        effect = "is protected, so fix branches and other unprotected ones miss it"
        faults.append(("problem", effect, f"Scope it to `{ENVIRONMENT}`, then unprotect it."))
    elif variable.environment_scope == "*":
        effect = "reaches every job, and so any code that a model writes"
        faults.append(("problem", effect, f"Set its environment scope to `{ENVIRONMENT}`."))
    if not variable.masked:
        faults.append(("warning", "is not masked", "Mask it."))
    return [
        Finding(level, "variables", f"{variable.key} {effect}.", remedy)
        for level, effect, remedy in faults or [("ok", "reaches stitch's job alone", "")]
    ]

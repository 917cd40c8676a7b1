"""Whether running a job again could deploy or publish."""

import re

from stitch_action.ci_config.jobs import JobDefinition, Step
from stitch_action.ci_config.lines import StepReader
from stitch_action.shell import Kind
from stitch_action.shell.vocabulary import kind_by_name


def may_deploy(job: JobDefinition, reader: StepReader) -> bool:
    """What cannot be read counts where the job has the means to deploy."""
    kind = Kind.NOTHING
    for each in reader.steps(job):
        own = each.step.kind or Kind.NOTHING
        for line in each.lines:
            own |= line.kind
        is_named = own & Kind.UNREAD and step_is_named_for_deploying(each.step)
        kind |= Kind.DEPLOY if is_named else own
    unsure = bool(kind & Kind.UNREAD) and job.has_credentials
    return job.deploys or is_named_for_deploying(job) or unsure or Kind.DEPLOY in kind


def step_is_named_for_deploying(step: Step) -> bool:
    return bool(re.match(r"(?i)deploy|publish|release", step.name))


def is_named_for_deploying(job: JobDefinition) -> bool:
    return any(kind_by_name(name.partition(" (")[0]) is Kind.DEPLOY for name in (job.key, job.name))

"""The step inside a job: which jobs could take it, which would gain, and adding it to them."""

from collections.abc import Iterable, Iterator, Sequence

from stitch_action.ci_config.github_actions import is_stitch_step
from stitch_action.ci_config.github_uses import load_mapping
from stitch_action.ci_config.gitlab_config import STEP_JOB
from stitch_action.ci_config.gitlab_pipeline import Pipeline
from stitch_action.ci_config.jobs import JobDefinition, as_list, as_mapping, as_text
from stitch_action.ci_config.lines import StepReader
from stitch_action.config.yaml_files import load_documents
from stitch_action.onboarding.expected_proof import ExpectedProof
from stitch_action.onboarding.findings import Finding
from stitch_action.onboarding.yaml_edits import as_scalar, with_item
from stitch_action.project_files import table_in
from stitch_action.release import MAJOR_VERSION, REPOSITORY
from stitch_action.shell import Kind
from stitch_action.step.artifact import ARTIFACT_FILE
from stitch_action.tools import Role, tool_for

ACTION = f"{REPOSITORY}/step@v{MAJOR_VERSION}"
_SCRIPT = f"!reference [{STEP_JOB}, after_script]"
BY_HAND = {
    "github": f"End the job with `uses: {ACTION}` and `if: failure()`.",
    "gitlab": (
        f"Add `{_SCRIPT}` to its `after_script`, and {ARTIFACT_FILE} to its "
        "`artifacts: paths`, with `when: always`."
    ),
}


def has_github_step(job: JobDefinition) -> bool:
    return any(is_stitch_step(step.action) for step in job.steps)


def has_gitlab_step(job: JobDefinition, pipeline: Pipeline) -> bool:
    return ARTIFACT_FILE in str(pipeline.spec_of(job.key).get("artifacts"))


def linting_jobs(jobs: Iterable[JobDefinition], reader: StepReader) -> list[JobDefinition]:
    """Those that run a linter or a formatter where the step can, a matrix's legs once."""
    found: dict[str, JobDefinition] = {}
    for job in jobs:
        if job.key in found or job.optional or job.system == "Windows":
            continue
        lines = (line for each in reader.steps(job) if not each.step.skipped for line in each.lines)
        for command in (command for line in lines for command in line.reading.commands):
            tool = tool_for(command.work)
            is_for_types = tool is not None and tool.role is Role.TYPES
            if Kind.LINT in command.kind and not command.is_wrapper and not is_for_types:
                found[job.key] = job
    return list(found.values())


def examine_step(
    jobs: Iterable[JobDefinition], proofs: Sequence[ExpectedProof], reader: StepReader
) -> Iterator[Finding]:
    """Of `jobs`, which lack the step, names those that cannot be replayed or install privately."""
    not_replayed = {proof.name for proof in proofs if proof.obstacle}
    names = [
        job.key
        for job in linting_jobs(jobs, reader)
        if not_replayed & {job.name, job.key} or _installs_with_secret(job, reader)
    ]
    if names:
        message = f"These would gain from the step inside the job: {', '.join(names)}."
        remedy = "Run `stitch setup --step`, so that their own formatters can fix them."
        yield Finding("warning", "step", message, remedy)


def _installs_with_secret(job: JobDefinition, reader: StepReader) -> bool:
    installs = (each.step for each in reader.steps(job) if each.has(Kind.INSTALL))
    texts = (text for step in installs for text in (step.run, *step.env.values()))
    return any("secrets." in text and "secrets.GITHUB_TOKEN" not in text for text in texts)


def with_github_step(content: bytes, key: str) -> bytes | None:
    job = as_mapping(as_mapping(load_mapping(content, "").get("jobs")).get(key))
    lines = [f"uses: {ACTION}", "if: failure()"]
    for step in map(as_mapping, as_list(job.get("steps"))):
        inputs = as_mapping(step.get("with"))
        is_own = (
            as_text(step.get("uses")).startswith("actions/checkout@") and "repository" not in inputs
        )
        if is_own and inputs.get("path"):
            lines[2:] = [f"with: {{working-directory: {as_scalar(as_text(inputs['path']))}}}"]
    return with_item(content, ["jobs", key, "steps"], "\n".join(lines))


def with_gitlab_step(content: bytes, key: str, pipeline: Pipeline) -> bytes | None:
    """None where the hidden job would replace an `after_script` or paths that the job inherits."""
    full, written = pipeline.spec_of(key), written_job(content, key)
    artifacts = as_mapping(full.get("artifacts"))
    additions: list[tuple[list[str], str]] = [(["extends"], STEP_JOB)]
    if "after_script" in full:
        additions.append((["after_script"], _SCRIPT))
    if "paths" in artifacts:
        additions.append((["artifacts", "paths"], ARTIFACT_FILE))
    inherits = any(name in full and name not in written for name in ("after_script", "artifacts"))
    inherits |= "paths" in artifacts and "paths" not in as_mapping(written.get("artifacts"))
    if not written or inherits or "!unseen" in full or artifacts.get("when") == "on_success":
        return None
    edited: bytes | None = content
    for keys, item in additions:
        edited = edited and with_item(edited, [key, *keys], item)
    return edited


def written_job(content: bytes, key: str) -> dict[str, object]:
    """A GitLab job as this one file has it."""
    return table_in(next(reversed(load_documents(content, "")), None), key)

"""`stitch doctor`: whether stitch will work in a repository, found out by reading alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from stitch_action.boundary import describe
from stitch_action.ci_config.gitlab_pipeline import GITLAB_FILE
from stitch_action.config.loading import CONFIG_NAMES, load_config
from stitch_action.config.schema import Config
from stitch_action.config.settings import Settings, resolve_settings, variable
from stitch_action.errors import FixError
from stitch_action.forges.servers import SERVERS
from stitch_action.git.command import repository_root
from stitch_action.llm.client import probe
from stitch_action.onboarding import github, gitlab
from stitch_action.onboarding.channels import examine_channels
from stitch_action.onboarding.context import DoctorContext
from stitch_action.onboarding.expected_proof import ExpectedProof, summary
from stitch_action.onboarding.findings import Finding
from stitch_action.onboarding.project import HostedProject
from stitch_action.results import Platform


@dataclass
class DoctorReport:
    platform: Platform | None
    findings: list[Finding] = field(default_factory=list)
    jobs: list[ExpectedProof] = field(default_factory=list)


def examine(folder: Path, platform: Platform | None) -> DoctorReport:
    project = HostedProject(repository_root(folder))
    result = DoctorReport(platform or project.platform())
    findings = result.findings
    settings = resolve_settings(_config(project, findings))
    findings += [*_model(settings), *examine_channels(settings.config)]
    if result.platform is None:
        remedy = "Add CI for GitHub or GitLab, then run `stitch setup`."
        findings.append(Finding("problem", "CI", "There is no CI file.", remedy))
        return result
    context = DoctorContext(project, settings, project.default_branch(), GITLAB_FILE)
    findings += _examine_token(context, result.platform)
    try:
        more, result.jobs = (github if result.platform == "github" else gitlab).examine(context)
        findings += [*more, *_unmerged_config(context), *summary(result.jobs)]
    except FixError as error:
        findings.append(_problem("CI", error))
    return result


def _config(project: HostedProject, findings: list[Finding]) -> Config:
    try:
        config = load_config(project.root)
    except FixError as error:
        findings.append(_problem("config", error))
        return Config()
    name = project.config_name()
    message = f"{name} is valid." if name else "There is no .stitch.yml, so the defaults hold."
    findings.append(Finding("ok", "config", message))
    return config


def _model(settings: Settings) -> Iterator[Finding]:
    if not settings.api_key:
        message = "No key is set here. Without one in CI, stitch does only what needs no model."
        remedy = f"Set {settings.key_variable} to have it checked."
        yield Finding("warning", "model", message, remedy)
    elif problems := probe(settings):
        yield from (_problem("model", FixError(problem)) for problem in problems)
    else:
        yield Finding("ok", "model", f"{settings.provider} accepts the key and lists the models.")


def _examine_token(context: DoctorContext, platform: Platform) -> Iterator[Finding]:
    """Adds to `context` what only the forge knows."""
    name = SERVERS[platform].token_variable
    if not variable(name):
        message = "No token is set here, so the forge's settings were not checked."
        yield Finding("warning", "token", message, f"Set {name} and run `stitch doctor` again.")
        return
    try:
        forge = context.project.forge(platform)
        repository, access = forge.repository(), forge.access()
    except FixError as error:
        yield _problem("token", error)
        return
    context.forge, context.access = forge, access
    context.default_branch = repository.default_branch or context.default_branch
    context.ci_path = repository.ci_path or context.ci_path
    rights = {"push": access.can_push, "open pull requests": access.can_open_pulls}
    remedy = (github if platform == "github" else gitlab).TOKEN_REMEDY
    if denied := [right for right, has in rights.items() if has is False]:
        yield Finding("problem", "token", f"The token may not {' or '.join(denied)}.", remedy)
    elif all(rights.values()):
        yield Finding("ok", "token", "The token may push and open pull requests.")
    else:
        message = "The token can read the project. The forge does not say whether it may write."
        yield Finding("warning", "token", message, remedy)


def _unmerged_config(context: DoctorContext) -> Iterator[Finding]:
    for name in CONFIG_NAMES:
        if context.project.read(name) is not None:
            yield from context.warn_if_unmerged("config", name)


def _problem(subject: str, error: FixError) -> Finding:
    """An error as a finding. The last sentence of its message is the remedy."""
    cause, stop, remedy = describe(error).rpartition(". ")
    if not stop:
        return Finding("problem", subject, remedy, "Correct that, and run `stitch doctor` again.")
    return Finding("problem", subject, f"{cause}.", remedy)

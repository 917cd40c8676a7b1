"""`stitch setup`: writes `.stitch.yml` and the workflow or the include, and overwrites nothing."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from stitch_action.ci_config.discovery import find_checks
from stitch_action.ci_config.gitlab_pipeline import GITLAB_FILE
from stitch_action.config.loading import CONFIG_NAMES, load_config
from stitch_action.config.schema import Config
from stitch_action.errors import FixError
from stitch_action.git.command import repository_root
from stitch_action.onboarding import component, workflows
from stitch_action.onboarding.channels import secrets_of_channels
from stitch_action.onboarding.detection import detect_hints
from stitch_action.onboarding.findings import Finding
from stitch_action.onboarding.project import HostedProject
from stitch_action.results import Platform
from stitch_action.text import counted

WORKFLOW_PATH = ".github/workflows/stitch.yml"
MAX_CHECKS_SHOWN = 20
_NEXT_STEPS = {
    "github": [
        "Merge these files into the default branch, where GitHub and stitch read them.",
        'Under Settings > Actions > General, allow Actions to "create and approve pull requests".',
        "For repairs by a model, add the secret STITCH_OPENROUTER_API_KEY.",
    ],
    "gitlab": [
        "Mirror org/stitch to your GitLab, with its tags. Until then, the include fails.",
        "Merge these files into the default branch, where stitch reads its settings.",
        "Add the variable STITCH_GITLAB_TOKEN: a Developer's access token with the api scope.",
        "For repairs by a model, add the variable STITCH_OPENROUTER_API_KEY.",
        f"Mask both, protect neither, and scope them to the environment `{component.ENVIRONMENT}`.",
    ],
}


@dataclass
class SetupPlan:
    platform: Platform | None
    files: dict[str, bytes] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def next_steps(self) -> list[str]:
        return [*_NEXT_STEPS[self.platform], "Run `stitch doctor`."] if self.platform else []

    def write(self, path: str, content: bytes, message: str) -> None:
        self.files[path] = content
        self.findings.append(Finding("ok", path, message))

    def keep(self, path: str, message: str) -> None:
        self.findings.append(Finding("ok", path, f"Left as it is: {message}"))


def set_up(folder: Path, platform: Platform | None) -> SetupPlan:
    """Reads everything before it writes, so that bad input leaves no half of a set-up."""
    project = HostedProject(repository_root(folder))
    config = load_config(project.root)
    plan = SetupPlan(platform or project.platform())
    found = workflows.Workflows(project) if plan.platform == "github" else None
    checking_code = found.checking_code if found else []
    harmless = [workflow for workflow in checking_code if not workflow.deploys]
    dispatch = config.dispatch
    if existing := next((name for name in CONFIG_NAMES if (project.root / name).exists()), None):
        plan.keep(existing, "it is valid.")
    else:
        dispatch = list(map(workflows.file_name, harmless))
        _plan_config(plan, project, dispatch)
    if found:
        _plan_workflow(plan, project, found, config)
    elif plan.platform == "gitlab":
        _plan_include(plan, project)
    else:
        message = "There is no CI file, and no remote that tells GitHub from GitLab."
        plan.findings.append(Finding("problem", "CI", message, "Choose with --platform."))
    for workflow in harmless:
        if steps := workflows.steps_to_dispatch(workflow, dispatch):
            message = f"With GITHUB_TOKEN alone, {workflow.name} cannot prove a fix yet."
            plan.findings.append(Finding("warning", "dispatch", message, " ".join(steps)))
    if deploying := ", ".join(
        workflow.name for workflow in checking_code if workflow not in harmless
    ):
        message = f"stitch will never start what may deploy or publish: {deploying}."
        remedy = "For proof by CI, keep checks in a workflow that deploys nothing."
        plan.findings.append(Finding("warning", "dispatch", message, remedy))
    _write(project.root, plan.files)
    return plan


def _plan_config(plan: SetupPlan, project: HostedProject, dispatch: list[str]) -> None:
    checks = [check for check in find_checks(project.root, Config()) if not check.obstacle]
    hints = detect_hints(project, checks)
    commands = [" ".join(check.run.split())[:90] for check in checks[:MAX_CHECKS_SHOWN]]
    content = _render("config.yml.j2", hints=hints, dispatch=dispatch, commands=commands)
    tools = filter(None, [*hints.languages, hints.linter, hints.test_runner, hints.package_manager])
    count = f"{counted(len(checks), 'check')} in the CI files"
    plan.write(CONFIG_NAMES[0], content, f"Written. Found {', '.join([*tools, count])}.")


def _plan_workflow(
    plan: SetupPlan, project: HostedProject, found: workflows.Workflows, config: Config
) -> None:
    if found.stitch_step:
        plan.keep(found.stitch_step.workflow.path, "it runs stitch already.")
        plan.findings += found.unwatched()
    elif (project.root / WORKFLOW_PATH).exists():
        message = "It exists, but does not run stitch on `workflow_run`."
        remedy = "Rename or remove it, then run `stitch setup` again."
        plan.findings.append(Finding("problem", WORKFLOW_PATH, message, remedy))
    elif not found.watchable:
        plan.findings.append(workflows.NOTHING_TO_WATCH)
    else:
        names = list(dict.fromkeys(workflow.name for workflow in found.watchable))
        content = _render(
            "workflow.yml.j2",
            patterns=map(workflows.as_pattern, names),
            permissions=workflows.PERMISSIONS,
            secrets=secrets_of_channels(config),
        )
        plan.write(WORKFLOW_PATH, content, f"Written. It watches {', '.join(names)}.")


def _plan_include(plan: SetupPlan, project: HostedProject) -> None:
    content = project.read(GITLAB_FILE)
    if component.has_component(project.read, GITLAB_FILE):
        plan.keep(GITLAB_FILE, "it runs stitch already.")
    elif edited := component.with_component(content or b"", GITLAB_FILE):
        done = "The component is included." if content else "Written. It has no job of yours yet."
        plan.write(GITLAB_FILE, edited, done)
    else:
        message = "The component could not be added without rewriting the file."
        plan.findings.append(Finding("problem", GITLAB_FILE, message, component.BY_HAND))


def _write(root: Path, files: dict[str, bytes]) -> None:
    for path in files:
        if not (root / path).resolve().is_relative_to(root.resolve()):
            raise FixError(f"{path} leads out of the repository through a link. Remove the link.")
    for path, content in files.items():
        (root / path).write_bytes(content)


def _render(template: str, **values: object) -> bytes:
    """Renders a template, with delimiters that leave GitHub's `${{ }}` alone."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["scalar"] = _scalar
    templates.filters["comment"] = lambda text: "".join(filter(str.isprintable, text))
    return templates.get_template(template).render(values).encode()


def _scalar(text: str) -> str:
    """`text` as a YAML scalar, quoted unless YAML is sure to read it as a string."""
    is_word = re.fullmatch(r"(?i)y|n|yes|no|on|off|true|false|null", text)
    if re.fullmatch(r"[A-Za-z]([\w. -]*\w)?", text) and not is_word:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())

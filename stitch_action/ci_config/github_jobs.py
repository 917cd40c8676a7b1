"""Expands a workflow's jobs: matrices, reusable workflows and composite actions."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from stitch_action.ci_config import github_actions, github_wrappers, other_checkouts
from stitch_action.ci_config.ci_run import CiRun
from stitch_action.ci_config.computed_matrix import with_values_from_name
from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.ci_config.expressions import Partial, interpolate, is_false, resolve
from stitch_action.ci_config.github_matrix import display_names, legs
from stitch_action.ci_config.github_uses import Location, UsedFiles, locate
from stitch_action.ci_config.jobs import (
    MAX_EARLIER_JOBS,
    MAX_JOBS,
    JobDefinition,
    Step,
    as_list,
    as_mapping,
    as_text,
    system_of,
)
from stitch_action.ci_config.summary_jobs import sums_up_on_github
from stitch_action.config.loading import ReadFile
from stitch_action.errors import FixError
from stitch_action.git.not_source import is_named_for_packages
from stitch_action.project_files import read_text
from stitch_action.shell import Kind
from stitch_action.shell.command import path_from
from stitch_action.tools.toolchains import action_versions, matrix_versions, version_in_use

MAX_NESTING = 10
MAX_STEPS = 10_000
_WORKSPACE = "${GITHUB_WORKSPACE}"
_STEP_KINDS = {"run", "uses", "parallel", "wait", "wait-all", "cancel"}
_WRITE_PERMISSIONS = ("contents", "packages", "pages", "id-token", "deployments", "actions")


def triggers_of(workflow: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    on = workflow.get("on")
    events = as_mapping(on) if isinstance(on, dict) else dict.fromkeys(map(str, as_list(on)))
    return {event: as_mapping(settings) for event, settings in events.items()}


@dataclass
class _Scope:
    """What a step inherits."""

    contexts: dict[str, Any]
    defaults: dict[str, Any]
    home: Location  # the workflow or the action that holds it
    tools: dict[str, str] = field(default_factory=dict)
    checkout: str = "."  # where actions/checkout put the repository
    other_checkouts: list[str] = field(default_factory=list)
    cached: list[str] = field(default_factory=list)
    depth: str = ""  # its `fetch-depth`


class JobReader:
    def __init__(
        self,
        read: ReadFile,
        path: str,
        elsewhere: Elsewhere,
        run: CiRun | None = None,
        shown: str = "",
    ) -> None:
        """With a `run`, and the name that it has `shown` for one job, more values are known."""
        self._read, self._path, self._shown = read, path, shown
        self._github = Partial(run.github_context() if run else {}, workspace=_WORKSPACE)
        self._runner = {"temp": "${RUNNER_TEMP}"}
        if run:
            self._runner |= {"workspace": "${RUNNER_WORKSPACE}", "arch": "X64"}
        self._used = UsedFiles(read, elsewhere)
        self._jobs_read = self._steps_read = 0

    def jobs(self, workflow: Mapping[str, Any]) -> Iterator[JobDefinition]:
        jobs = list(self._jobs(workflow, Location(self._path), None, 0))
        # The job that fills a cache is among the first to run.
        caching = {job.key: job for job in jobs if job.cached and job.system == "Linux"}
        first = sorted(caching.values(), key=lambda job: len(job.needs))[:MAX_EARLIER_JOBS]
        for job in jobs:
            earlier = (other for other in first if job.needs and other.key != job.key)
            shared = ((o, tuple(set(o.cached) & set(job.cached))) for o in earlier)
            yield replace(job, receives=tuple((other, paths) for other, paths in shared if paths))

    def _jobs(
        self,
        workflow: Mapping[str, Any],
        home: Location,
        given: Mapping[str, Any] | None,
        depth: int,
    ) -> Iterator[JobDefinition]:
        event = "workflow_dispatch" if given is None else "workflow_call"
        declared = triggers_of(workflow).get(event, {}).get("inputs")
        # A push has no inputs, and those of a manual run are not known here.
        inputs = _defaults(declared) | dict(given) if given is not None else Partial()
        if given is None and "workflow_dispatch" in triggers_of(workflow):
            inputs = dict.fromkeys(_defaults(declared))
        contexts = {"github": self._github, "inputs": inputs}
        for key, value in as_mapping(workflow.get("jobs")).items():
            spec = as_mapping(value)
            for leg, axes in legs(as_mapping(spec.get("strategy")).get("matrix"), contexts):
                self._jobs_read += 1
                self._stay_within_limits()
                title = as_text(spec.get("name", key))
                # A name is matched without the run's values, since some of those are made up.
                naming = {"inputs": inputs, "matrix": leg}
                leg = with_values_from_name(self._shown, title, axes, naming, spec)
                inner = contexts | {"matrix": leg}
                may_fail = resolve(spec.get("continue-on-error"), inner) is True
                job = JobDefinition(
                    key,
                    display_names(title, axes, naming),
                    matrix=leg,
                    needs=tuple(map(as_text, as_list(spec.get("needs")))),
                    deploys="environment" in spec,
                    has_credentials=_has_credentials(workflow, spec),
                    optional=is_false(spec.get("if"), inner) or may_fail,
                    may_fail=may_fail,
                    sums_up=sums_up_on_github(spec),
                )
                if "uses" in spec:
                    yield from self._called(job, spec, inner, home, depth)
                else:
                    yield self._job(job, workflow, spec, inner, home)

    def _called(
        self,
        caller: JobDefinition,
        spec: dict[str, Any],
        contexts: dict[str, Any],
        home: Location,
        depth: int,
    ) -> Iterator[JobDefinition]:
        uses = as_text(spec["uses"])
        file = locate(uses, home) if depth < MAX_NESTING else None
        if not file or not (called := self._used.load(file)):
            names = tuple(f"{name} / __unknown_job_unknown__" for name in caller.names)
            step = Step(uses, kind=Kind.DEPLOY)
            yield replace(caller, names=names, steps=(step,), obstacle=f"it is defined in {uses}")
            return
        given = {key: resolve(v, contexts) for key, v in as_mapping(spec.get("with")).items()}
        for job in self._jobs(called, file, given, depth + 1):
            yield replace(
                job,
                key=f"{caller.key}/{job.key}",
                names=tuple(f"{a} / {b}" for a in caller.names for b in job.names)[:16],
                needs=(*caller.needs, *(f"{caller.key}/{key}" for key in job.needs)),
                matrix={**caller.matrix, **job.matrix},
                has_credentials=job.has_credentials or caller.has_credentials,
                optional=job.optional or caller.optional,
            )

    def _job(
        self,
        job: JobDefinition,
        workflow: Mapping[str, Any],
        spec: dict[str, Any],
        contexts: dict[str, Any],
        home: Location,
    ) -> JobDefinition:
        labels = " ".join(interpolate(label, contexts) for label in as_list(spec.get("runs-on")))
        system = system_of(labels)
        container = resolve(spec.get("container"), contexts)
        container = container if isinstance(container, dict) else {"image": container}
        contexts = contexts | {
            "runner": Partial(self._runner, os=system),
            "env": Partial(),
        }
        defaults: dict[str, Any] = {}
        for level in (workflow, container, spec):
            contexts = _with_env(contexts, level.get("env"))
            defaults |= as_mapping(as_mapping(level.get("defaults")).get("run"))
        axes = {key: as_text(value) for key, value in job.matrix.items()}
        scope = _Scope(contexts, defaults, home, matrix_versions(axes))
        steps = tuple(self._steps(spec.get("steps"), scope, 0))
        return replace(
            job,
            # A job with no steps gets one that cannot be read.
            steps=steps or tuple(self._steps([{}], scope, 0)),
            image=interpolate(container.get("image"), contexts) or None,
            tools=scope.tools,
            system=system,
            cached=tuple(filter(is_named_for_packages, scope.cached)),
            checkout=scope.checkout,
            other_checkouts=tuple(scope.other_checkouts),
            history_command=other_checkouts.history_command(scope.depth, *other_checkouts.GITHUB),
            labels=tuple(labels.split()),
            services=tuple(as_mapping(spec.get("services"))),
            has_credentials=job.has_credentials or "self-hosted" in labels,
        )

    def _steps(self, specs: Any, scope: _Scope, depth: int) -> Iterator[Step]:
        listed = list(map(as_mapping, as_list(specs)))
        # A long script or many variables count as several steps.
        each = 1 + len(scope.contexts["env"]) // 50
        self._steps_read += sum(each + len(str(spec)) // 500 for spec in listed)
        self._stay_within_limits()
        for spec in listed:
            contexts = _with_env(scope.contexts, spec.get("env"))
            first_line = (
                interpolate(spec.get("run", spec.get("uses")), contexts).strip().split("\n")[0]
            )
            step = Step(
                interpolate(spec.get("name"), contexts).strip() or f"Run {first_line or 'a step'}",
                env=contexts["env"],
                skipped=is_false(spec.get("if"), contexts),
                optional=resolve(spec.get("continue-on-error"), contexts) is True,
                id=as_text(spec.get("id")),
            )
            match [(key, spec[key]) for key in _STEP_KINDS & spec.keys()]:
                case [("uses", str())]:
                    yield from self._action(step, spec, contexts, scope, depth)
                case [("run", str() | bool())]:
                    yield _script(step, scope.defaults | spec, contexts, scope.checkout)
                case [("parallel", list() as group)] if depth < MAX_NESTING:
                    inner = replace(scope, contexts=contexts)
                    yield from (
                        _within(step, each) for each in self._steps(group, inner, depth + 1)
                    )
                case [("wait" | "wait-all" | "cancel", str() | list() | bool() | None)]:
                    pass  # they only pace the steps that run in the background
                case _:
                    yield replace(step, kind=Kind.DEPLOY, obstacle="stitch cannot read the step")

    def _action(
        self, step: Step, spec: dict[str, Any], contexts: dict[str, Any], scope: _Scope, depth: int
    ) -> Iterator[Step]:
        uses = as_text(spec["uses"])
        action = uses.partition("@")[0].lower()
        inputs = {key: interpolate(v, contexts) for key, v in as_mapping(spec.get("with")).items()}
        folder = locate(uses, scope.home) if depth < MAX_NESTING else None
        if folder and (not folder.repository or github_actions.is_unknown(action, inputs)):
            outer = replace(scope, contexts=contexts)
            if parts := list(self._composite(step, folder, inputs, outer, depth)):
                yield from parts
                return
        for key in [key for key in inputs if key.endswith("-version-file")]:
            pinned = read_text(self._read, ".", _from_checkout(inputs[key], scope.checkout)) or ""
            inputs.setdefault(key.removesuffix("-file"), pinned)
        if not step.skipped:
            asked = github_actions.versions_of(action, inputs) | action_versions(uses, inputs)
            for name, version in asked.items():
                scope.tools[name] = version_in_use(name, [scope.tools.get(name, ""), version])
        if action == "actions/checkout" and "repository" not in inputs:
            scope.checkout = posixpath.normpath(inputs.get("path", "").replace(_WORKSPACE, "."))
            scope.depth = inputs.get("fetch-depth", "")
        if action == "actions/checkout" and not step.skipped:
            scope.other_checkouts += self._other_checkouts(inputs)
        if action.startswith("actions/cache"):
            scope.cached += inputs.get("path", "").split()
        step = replace(
            step, action=action, changed_only=github_actions.checks_only_changes(action, inputs)
        )
        if command := github_wrappers.command_of(action, inputs):
            cwd = _from_checkout(github_wrappers.folder_of(inputs), scope.checkout)
            yield replace(step, run=command, cwd=cwd)
        else:
            kind = github_actions.kind_of(action, inputs)
            is_worth_naming = kind not in (Kind.NOTHING, Kind.ARTIFACT)
            obstacle = (
                f"it is the action {action}, which runs only in CI" if is_worth_naming else ""
            )
            yield replace(step, kind=kind, obstacle=obstacle)

    def _other_checkouts(self, inputs: Mapping[str, str]) -> tuple[str, ...]:
        if inputs.get("repository") and inputs.get("path"):
            return other_checkouts.repository_commands(inputs)
        strategy = inputs.get("submodules", "")
        strategy = strategy if strategy and self._read(".gitmodules") else ""
        return other_checkouts.submodule_commands(strategy, *other_checkouts.GITHUB)

    def _composite(
        self,
        step: Step,
        folder: Location,
        inputs: dict[str, str],
        scope: _Scope,
        depth: int,
    ) -> Iterator[Step]:
        """The steps of a composite action. There are none for an action of another kind."""
        action = self._used.action(folder)
        specs = list(map(as_mapping, as_list(as_mapping(action.get("runs")).get("steps"))))
        usual = {
            k: interpolate(v, scope.contexts) for k, v in _defaults(action.get("inputs")).items()
        }
        github = Partial(scope.contexts["github"], action_path=f"{_WORKSPACE}/{folder.path}")
        if folder.repository:
            specs = [self._used.with_script_inlined(spec, folder) for spec in specs]
            github["action_path"] = "${GITHUB_ACTION_PATH}"
        contexts = scope.contexts | {"inputs": usual | inputs, "github": github}
        inner = replace(scope, contexts=contexts, defaults={}, home=folder)
        for part in self._steps(specs, inner, depth + 1):
            if folder.repository and "GITHUB_ACTION_PATH" in str((part.run, part.cwd, part.env)):
                obstacle = f"it needs the files of the action {folder.repository}"
                part = replace(part, kind=Kind.UNKNOWN, obstacle=obstacle)
            yield replace(_within(step, part), name=step.name)

    def _stay_within_limits(self) -> None:
        if self._jobs_read > MAX_JOBS or self._steps_read > MAX_STEPS:
            raise FixError(
                f"{self._path} expands to more than {MAX_JOBS:,} jobs or {MAX_STEPS:,} steps. "
                "List your `checks` in .stitch.yml."
            )


def _within(outer: Step, step: Step) -> Step:
    skipped, optional = outer.skipped or step.skipped, outer.optional or step.optional
    return replace(step, skipped=skipped, optional=optional)


def _script(step: Step, spec: dict[str, Any], contexts: dict[str, Any], checkout: str) -> Step:
    shell = interpolate(spec.get("shell"), contexts)
    is_posix = re.match(r"(\S*/)?(bash|sh)\b|$", shell)
    return replace(
        step,
        run=interpolate(spec.get("run"), contexts),
        shell=shell,
        cwd=_from_checkout(interpolate(spec.get("working-directory"), contexts), checkout),
        pipefail=shell == "bash" or "pipefail" in shell,
        kind=None if is_posix else Kind.UNKNOWN,
        obstacle="" if is_posix else f"its shell is {shell}",
    )


def _from_checkout(path: str, checkout: str) -> str:
    """A workflow's paths start at the workspace, and the repository may be in a folder of that."""
    path = posixpath.normpath(path.replace(_WORKSPACE, "."))
    return path if checkout == "." else path_from(checkout, path)


def _with_env(contexts: dict[str, Any], env: Any) -> dict[str, Any]:
    variables = as_mapping(resolve(env, contexts))
    added = {name: interpolate(value, contexts) for name, value in variables.items()}
    return contexts | {"env": Partial(contexts["env"] | added)}


def _defaults(inputs: Any) -> dict[str, Any]:
    return {name: as_mapping(spec).get("default") for name, spec in as_mapping(inputs).items()}


def _has_credentials(workflow: Mapping[str, Any], spec: dict[str, Any]) -> bool:
    granted = spec.get("permissions", workflow.get("permissions"))
    can_write = any(as_mapping(granted).get(scope) == "write" for scope in _WRITE_PERMISSIONS)
    text = str([spec, workflow.get("env")])
    names_secret = re.search(r"secrets(?!\.CODECOV_TOKEN)[.\[')]|github\.token", text)
    return can_write or granted == "write-all" or bool(names_secret)

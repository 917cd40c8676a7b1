"""A GitLab pipeline: when its jobs run, and what they do."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice, product
from typing import Any

from stitch_action.ci_config.elsewhere import OFFLINE, Elsewhere
from stitch_action.ci_config.gitlab_config import STEP_JOB, ListFiles, MergedConfig, flatten
from stitch_action.ci_config.gitlab_events import USUAL_EVENTS, events_of, on_merge_request, on_push
from stitch_action.ci_config.gitlab_rules import AUTOMATIC, CiVariables, deciding_rule, when_of_job
from stitch_action.ci_config.jobs import (
    MAX_EARLIER_JOBS,
    MAX_JOBS,
    JobDefinition,
    Step,
    as_list,
    as_mapping,
    as_text,
    system_of,
    unknown,
)
from stitch_action.ci_config.other_checkouts import GITLAB, history_command, submodule_commands
from stitch_action.ci_config.summary_jobs import sums_up_on_gitlab
from stitch_action.config.loading import ReadFile
from stitch_action.errors import FixError
from stitch_action.git.not_source import is_named_for_packages
from stitch_action.shell import Kind
from stitch_action.shell.syntax import VARIABLE
from stitch_action.shell.vocabulary import kind_by_name

GITLAB_FILE = ".gitlab-ci.yml"
MAX_LEGS = 200  # GitLab's own limit
_DEFAULTS = (
    *("image", "services", "before_script", "after_script"),
    *("id_tokens", "artifacts", "cache"),
)
_KNOWN_INCLUDE = re.compile(
    r"/stitch(@|\.ya?ml$)|^(Security/|Workflows/|(Jobs/)?(SAST|Secret-Det|Dependency-Scan|Code-Qual))"
)
_NOT_JOBS = (*_DEFAULTS, "default", "stages", "variables", "workflow", "spec", "types")


class Pipeline:
    def __init__(
        self,
        read: ReadFile,
        entry: Any,
        list_files: ListFiles | None,
        elsewhere: Elsewhere,
        depth: int = 0,
    ) -> None:
        self._config = MergedConfig(read, entry, list_files, elsewhere, is_child=depth > 0)
        self._elsewhere = elsewhere
        self._read, self._list_files, self._depth = read, list_files, depth

    @cached_property
    def jobs(self) -> list[JobDefinition]:
        """Its own, then those of its child pipelines."""
        own = (job for key, spec in self._specs.items() for job in self._legs(key, spec))
        jobs, size = [], 0
        for job in own:
            jobs.append(job)
            size += 1 + len(str(job.steps)) // 5000  # a long script counts as several jobs
            if size > MAX_JOBS:
                raise FixError(
                    f"The pipeline has over {MAX_JOBS:,} jobs. List `checks` in .stitch.yml."
                )
        givers = {j.key: j for j in jobs if not j.optional and (j.cached or self._artifacts(j.key))}
        first = sorted(givers.values(), key=lambda job: self._ranks[job.key])[:MAX_EARLIER_JOBS]
        jobs = [replace(job, receives=tuple(self._received(job, first))) for job in jobs]
        return jobs + [job for child in self._children.values() for job in child.jobs]

    @property
    def unread_includes(self) -> list[str]:
        """Those whose jobs are not known: all that could not be read, but for GitLab's scanners."""
        names = [
            *self._config.unread,
            *(n for c in self._children.values() for n in c.unread_includes),
        ]
        return [name for name in dict.fromkeys(names) if not _KNOWN_INCLUDE.search(name)]

    @property
    def files(self) -> list[str]:
        return self._config.files

    @property
    def includes_stitch(self) -> bool:
        """A job written out by hand counts too."""
        return STEP_JOB in self._config.data or "stitch" in self._specs

    def spec_of(self, key: str) -> dict[str, Any]:
        """A job with all that it inherits. Empty for one of a child pipeline."""
        return self._specs.get(key, {})

    def tags_of(self, key: str) -> list[str]:
        """Those that choose the runner of a job, which may be defined elsewhere."""
        sections = (self._config.section(name) for name in (key, "default"))
        return list(map(as_text, flatten(next((s["tags"] for s in sections if "tags" in s), None))))

    def jobs_named(self, shown: str) -> list[JobDefinition]:
        key = re.sub(r"(: \[.*\]| \d+/\d+)$", "", shown)
        exact = [job for job in self.jobs if shown in job.names]
        return exact or [job for job in self.jobs if job.key == key]

    def runs_on_push(self, branch: str, job_name: str, default_branch: str) -> bool:
        return self._starts(job_name, on_push(branch, default_branch))

    def runs_on_merge_request(self, job_name: str, target: str, default_branch: str) -> bool:
        """For one from a fix branch."""
        event = on_merge_request("stitch/fix-1", default_branch)
        return self._starts(job_name, event | {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": target})

    def stops_at_manual_job(self, branch: str, default_branch: str) -> bool:
        """A manual job blocks the later stages unless it may fail, which is the default only
        outside `rules`."""
        events = events_of(branch, default_branch)
        has_rules = "rules" in self._workflow
        return any(
            when_of_job(spec, event | self._variables, has_rules) == "manual"
            and not deciding_rule(spec.get("rules"), event | self._variables).get(
                "allow_failure", spec.get("allow_failure", "rules" not in spec)
            )
            for spec in self._specs.values()
            for event in events
        )

    def resumed_by(
        self, jobs: list[JobDefinition], branch: str, default_branch: str
    ) -> list[JobDefinition]:
        """Once a retried job passes, the later stages go on by themselves."""
        ranks = self._ranks
        first = min((ranks.get(job.key, 0) for job in jobs), default=0)
        events = events_of(branch, default_branch)
        later = {
            key
            for key, spec in self._specs.items()
            if (ranks[key] > first or spec.get("needs"))
            and key != "stitch"
            and any(self._runs(key, event, at_worst=True) for event in events)
        }
        return [job for job in self.jobs if job.key in later]

    def _starts(self, job_name: str, event: CiVariables) -> bool:
        """For a job defined in another project, the workflow's rules are all there is to go by."""
        found = self.jobs_named(job_name)
        key = found[0].key if found else job_name
        for bridge, child in self._children.items():
            if key not in self._specs and child.jobs_named(job_name):
                key = bridge
        return self._runs(key, event)

    def _runs(self, key: str, event: CiVariables, at_worst: bool = False) -> bool:
        """Whether any of its legs starts by itself."""
        rules, spec = self._workflow.get("rules"), self._specs.get(key, {})
        shared = self._variables
        if rules is not None:
            rule = deciding_rule(rules, {**event, **shared}, at_worst=at_worst)
            if rule["when"] == "never":
                return False
            shared = shared | _variables(rule.get("variables"))
        own = {
            **event,
            **_inherited(shared, spec, "variables"),
            **_variables(spec.get("variables")),
        }
        return any(
            when_of_job(spec, own | leg, rules is not None, at_worst) in AUTOMATIC
            for _, leg in islice(_parallel(key, spec.get("parallel")), MAX_LEGS)
        )

    @cached_property
    def _workflow(self) -> dict[str, Any]:
        return self._config.section("workflow")

    @cached_property
    def _variables(self) -> dict[str, str]:
        return _variables(self._config.section("variables"))

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """The place of each job's stage."""
        order = [".pre", *flatten(self._config.data.get("stages") or ["build", "test", "deploy"])]
        stages = {key: spec.get("stage", "test") for key, spec in self._specs.items()}
        return {key: [*order, stage].index(stage) for key, stage in stages.items()}

    @cached_property
    def _specs(self) -> dict[str, dict[str, Any]]:
        data = self._config.data
        defaults = {
            k: v for k, v in (data | self._config.section("default")).items() if k in _DEFAULTS
        }
        specs = {}
        for key in data:
            if key not in _NOT_JOBS and not key.startswith(".") and isinstance(data[key], dict):
                spec = self._config.section(key)
                own = {name: value for name, value in spec.items() if value is not None}
                specs[key] = _inherited(defaults, spec, "default") | own
        return specs

    @cached_property
    def _children(self) -> dict[str, "Pipeline"]:
        entries = {k: as_mapping(s.get("trigger")).get("include") for k, s in self._specs.items()}
        bridges = [key for key, entry in entries.items() if entry and self._depth < 2][:20]
        return {
            k: Pipeline(self._read, entries[k], self._list_files, self._elsewhere, self._depth + 1)
            for k in bridges
        }

    def _received(
        self, job: JobDefinition, others: list[JobDefinition]
    ) -> Iterator[tuple[JobDefinition, tuple[str, ...]]]:
        """Artifacts come from the jobs that it names, or else from all earlier stages."""
        spec = self._specs[job.key]
        named = spec.get("dependencies", spec.get("needs"))
        needs = (each if isinstance(each, dict) else {"job": each} for each in flatten(named))
        givers = [need.get("job") for need in needs if need.get("artifacts", True)]
        for other in others:
            is_earlier = self._ranks[other.key] < self._ranks[job.key]
            gives = is_earlier if named is None else other.key in givers
            paths = [p for p in other.cached if p in job.cached and (is_earlier or gives)]
            if paths := paths + (self._artifacts(other.key) if gives else []):
                yield other, tuple(paths)

    def _artifacts(self, key: str) -> list[str]:
        return _paths(self._specs[key].get("artifacts"))

    def _legs(self, key: str, spec: dict[str, Any]) -> Iterator[JobDefinition]:
        shared = _inherited(self._variables, spec, "variables") | _variables(spec.get("variables"))
        environment = spec.get("environment")
        deploys = bool(environment) and as_mapping(environment).get("action", "start") in (
            "start",
            "stop",
        )
        is_usual = any(self._runs(key, event) for event in USUAL_EVENTS)
        named = kind_by_name(key) | kind_by_name(as_text(spec.get("stage")))
        for name, leg in _parallel(key, spec.get("parallel")):
            env = _expanded(shared | leg)
            submodules = env.get("GIT_SUBMODULE_STRATEGY", "")
            submodules = submodules if submodules and self._read(".gitmodules") else ""
            image = _expand(_name_of(spec.get("image")), env)
            yield JobDefinition(
                key,
                (name,),
                steps=tuple(_steps(spec, env)),
                image=VARIABLE.sub(unknown("image"), image) or None,
                matrix=leg,
                system=system_of(str(spec.get("tags"))),
                cached=tuple(filter(is_named_for_packages, _paths(spec.get("cache")))),
                services=tuple(map(_name_of, flatten(spec.get("services")))),
                other_checkouts=submodule_commands(submodules, *GITLAB),
                history_command=history_command(env.get("GIT_DEPTH", ""), *GITLAB),
                obstacle=_obstacle(spec),
                needs_secrets="secrets" in spec or "id_tokens" in spec,
                deploys=deploys or key == "pages" or "pages" in spec or "release" in spec,
                # Variables set in the project's settings reach every job, and no file shows them.
                has_credentials=not named & Kind.CHECK
                or Kind.DEPLOY in named
                or "id_tokens" in spec,
                optional=not is_usual or spec.get("allow_failure") is True,
                sums_up=sums_up_on_gitlab(spec),
                one_shell=True,
            )


def read_pipeline(
    read: ReadFile,
    path: str = GITLAB_FILE,
    list_files: ListFiles | None = None,
    elsewhere: Elsewhere = OFFLINE,
) -> Pipeline:
    return Pipeline(read, path, list_files, elsewhere)


def _steps(spec: Mapping[str, Any], env: dict[str, str]) -> Iterator[Step]:
    def script(*keys: str) -> str:
        lines = (line for key in keys for line in flatten(spec.get(key)))
        text = "\n".join(as_text(line) for line in lines if not isinstance(line, dict))
        return VARIABLE.sub(lambda found: _predefined(found, env), text)

    yield Step("script", script("before_script", "script"), env=env, pipefail=True)
    yield Step("after_script", script("after_script"), env=env, skipped=True)
    if spec.keys() & {"trigger", "run", "!unseen"} or "script" not in spec:
        yield Step("a part defined elsewhere", kind=Kind.DEPLOY, obstacle="part of it is no script")


def _predefined(found: re.Match[str], env: Mapping[str, str]) -> str:
    """GitLab's own variables are set only in CI, and some hold a commit's message."""
    name = found[1] or found[2]
    is_known = name in env or name == "CI_PROJECT_DIR" or not name.startswith("CI_")
    return found[0] if is_known else unknown(name)


def _obstacle(spec: Mapping[str, Any]) -> str:
    if "!unseen" in spec or "script" not in spec:
        return "part of it is defined outside this repository"
    return ""


def _parallel(key: str, parallel: Any) -> Iterator[tuple[str, dict[str, str]]]:
    if isinstance(parallel, int):
        for index in range(1, min(parallel, MAX_LEGS) + 1):
            leg = {"CI_NODE_INDEX": str(index), "CI_NODE_TOTAL": str(parallel)}
            yield f"{key} {index}/{parallel}", leg
        return
    for entry in map(as_mapping, flatten(as_mapping(parallel).get("matrix")) or [{}]):
        axes = ([as_text(value) for value in as_list(values)] for values in entry.values())
        for values in islice(product(*axes), MAX_LEGS):
            name = f"{key}: [{', '.join(values)}]" if values else key
            yield name, dict(zip(entry, values, strict=True))


def _inherited(offered: Mapping[str, Any], spec: Mapping[str, Any], kind: str) -> dict[str, Any]:
    choice = as_mapping(spec.get("inherit")).get(kind, True)
    return {k: v for k, v in offered.items() if choice is True or k in as_list(choice)}


def _variables(section: Any) -> dict[str, str]:
    return {
        name: as_text(value.get("value") if isinstance(value, dict) else value)
        for name, value in as_mapping(section).items()
        if name != "!unseen"
    }


def _expanded(variables: dict[str, str]) -> dict[str, str]:
    for _ in range(2):
        others = variables
        variables = {name: _expand(value, others, name) for name, value in variables.items()}
    return variables


def _expand(text: str, env: Mapping[str, str], own_name: str = "") -> str:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return env[name][:1000] if name in env and name != own_name else _predefined(found, env)

    return VARIABLE.sub(value, text)[:10_000]


def _paths(sections: Any) -> list[str]:
    """Those of `artifacts`, or of one `cache` or several."""
    paths = (path for each in flatten(sections) for path in flatten(as_mapping(each).get("paths")))
    return [as_text(path).rstrip("/*") for path in paths]


def _name_of(image: Any) -> str:
    return as_text(image.get("name") if isinstance(image, dict) else image)

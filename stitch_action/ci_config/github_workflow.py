"""A GitHub workflow: what starts it, and what its jobs do."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import re2

from stitch_action.ci_config.ci_run import CiRun
from stitch_action.ci_config.deploys import may_deploy
from stitch_action.ci_config.elsewhere import OFFLINE, Elsewhere
from stitch_action.ci_config.expressions import Partial, is_false
from stitch_action.ci_config.github_jobs import JobReader, triggers_of
from stitch_action.ci_config.github_matrix import fits
from stitch_action.ci_config.github_uses import load_mapping
from stitch_action.ci_config.jobs import JobDefinition, as_list, as_mapping, as_text
from stitch_action.ci_config.lines import StepReader
from stitch_action.config.loading import ReadFile
from stitch_action.project_files import table_in

_FILTER_SIGNS = {"**": ".*", "*": "[^/]*", "?": "?", "+": "+"}


class Workflow:
    def __init__(
        self, data: Mapping[str, Any], path: str, read: ReadFile, elsewhere: Elsewhere
    ) -> None:
        self.path = path
        self.name = as_text(data.get("name")) or path
        self.triggers = triggers_of(data)
        self._data, self._read, self._elsewhere = data, read, elsewhere

    def is_listed_in(self, names: list[str]) -> bool:
        """By its name, its path, or its file's name."""
        file = PurePosixPath(self.path)
        return not {self.path, file.name, file.stem, self.name}.isdisjoint(names)

    @cached_property
    def jobs(self) -> list[JobDefinition]:
        return list(JobReader(self._read, self.path, self._elsewhere).jobs(self._data))

    @cached_property
    def deploys(self) -> bool:
        """Whether any job may deploy or publish, whatever its `if` says."""
        reader = StepReader(self._read)
        return any(may_deploy(job, reader) for job in self.jobs)

    @property
    def dispatchable(self) -> bool:
        inputs = as_mapping(self.triggers.get("workflow_dispatch", {}).get("inputs")).values()
        needs_input = any(as_mapping(spec).get("required") for spec in inputs)
        return "workflow_dispatch" in self.triggers and not needs_input

    @property
    def guards_changes(self) -> bool:
        """Whether it runs on commits, and not only on tags, a schedule or other events."""
        return self._runs_on_branches() or any(
            event in self.triggers and as_list(self.triggers[event].get("types")) != ["closed"]
            for event in ("pull_request", "pull_request_target", "merge_group")
        )

    def runs_on_push(self, branch: str) -> bool:
        return self._runs_on_branches() and _admits(self.triggers["push"], branch)

    def runs_on_pull_request(self, base: str) -> bool:
        settings = self.triggers.get("pull_request")
        if settings is None:
            return False
        return "opened" in as_list(settings.get("types", "opened")) and _admits(settings, base)

    def watches(self, name: str) -> bool:
        """Whether the end of the workflow of that name starts this one."""
        return _selects(self.triggers.get("workflow_run", {}).get("workflows"), name)

    def jobs_named(self, shown: str, run: CiRun | None = None) -> list[JobDefinition]:
        """The jobs that GitHub could show under this name, from the surest way of telling."""
        reader = run and JobReader(self._read, self.path, self._elsewhere, run, shown)
        jobs = list(reader.jobs(self._data)) if reader else self.jobs
        exact = [job for job in jobs if shown in job.names]
        loose = [job for job in jobs if any(fits(name, shown) for name in job.names)]
        return exact or loose or [job for job in jobs if job.key == shown]

    def with_dependents(self, jobs: list[JobDefinition]) -> list[JobDefinition]:
        """Re-running a job also starts those that need it."""
        reached = list({job.key for job in jobs})
        waiting = {job.key: set(job.needs) for job in self.jobs if job.key not in reached}
        for key in reached:
            # Whatever needs a calling job needs each job that it calls.
            names = {key, *map(str, PurePosixPath(key).parents)}
            for started in [other for other, needs in waiting.items() if needs & names]:
                reached.append(started)
                del waiting[started]
        return [job for job in self.jobs if job.key not in waiting]

    def skips(self, job: JobDefinition, event: str) -> bool:
        """Whether the job's `if` surely leaves it out of a run that this event starts."""
        spec = table_in(self._data, "jobs", job.key.partition("/")[0])
        return is_false(spec.get("if"), {"github": Partial(event_name=event)})

    def _runs_on_branches(self) -> bool:
        filters = {key.removesuffix("-ignore") for key in self.triggers.get("push", {})}
        return "push" in self.triggers and ("branches" in filters or "tags" not in filters)


def read_workflow(
    content: bytes, path: str, read: ReadFile, elsewhere: Elsewhere = OFFLINE
) -> Workflow:
    """Through `read` it sees into local actions, called workflows, Makefiles and scripts."""
    return Workflow(load_mapping(content, path), path, read, elsewhere)


def _admits(settings: Mapping[str, Any], branch: str) -> bool:
    if "branches" in settings:
        return _selects(settings["branches"], branch)
    return not _selects(settings.get("branches-ignore"), branch)


def _selects(patterns: Any, branch: str) -> bool:
    """The last pattern that matches decides."""
    selected = False
    for pattern in map(as_text, as_list(patterns)):
        parts = re.findall(r"\*\*|\[[\w-]+\]|\\.|.", pattern.removeprefix("!"))
        regex = "".join(_FILTER_SIGNS.get(p) or (p if p[1:] else re.escape(p)) for p in parts)
        try:
            if re2.fullmatch(regex, branch):
                selected = not pattern.startswith("!")
        except re2.error:
            continue
    return selected

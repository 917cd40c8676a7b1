"""A fix from an execution trace: the trace is the evidence, and the usual loop does the rest."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from stitch_action.boundary import describe, public
from stitch_action.checks import Check, Runner
from stitch_action.config.schema import Config
from stitch_action.config.settings import Overrides, Settings, resolve_settings
from stitch_action.errors import FixError
from stitch_action.git.listing import MAX_FILES
from stitch_action.git.user_folder import holds_patch_on_trial
from stitch_action.git.working_copy import WorkingCopy
from stitch_action.git.workspace import Workspace
from stitch_action.redaction import redact
from stitch_action.repair.task import RepairTask
from stitch_action.repair.workflow import CIFixWorkflow
from stitch_action.repair.working_tree import apply_diff, claim_folder
from stitch_action.report.history import record_local
from stitch_action.results import Escalation, FixResult, Progress
from stitch_action.sandbox.working_tree import WorkingTreeRunner
from stitch_action.traces.bisection import Bisection, redacting
from stitch_action.traces.evidence import Evidence, TraceMode
from stitch_action.traces.history import open_history
from stitch_action.traces.reading import failing_trace, names_a_file, read_file
from stitch_action.traces.sources import Folder, GitSource, Source, config_of, locate
from stitch_action.traces.spans import Trace

DEFAULT_COLLECTOR = "http://localhost:4100"


@public
def fix_trace(
    trace_id: str | os.PathLike[str],
    collector_url: str = DEFAULT_COLLECTOR,
    source: Source = ".",
    provider: str | None = None,
    model: str | None = None,
    api_key: str | None = None,
    mode: TraceMode = "span",
    good: str | None = None,
    bad: str | None = None,
    on_progress: Progress | None = None,
    *,
    check: str | Sequence[str] = (),
    apply: bool = False,
) -> FixResult:
    """Proposes a fix for a collector's trace, or for the one in an OTLP JSON file.

    `check` proves it. With `good` and `bad`, the fix is against the commit between them that
    brought the failure in. The source is changed only with `apply`.
    """
    return TraceFix(
        trace=os.fspath(trace_id),
        collector_url=collector_url,
        source=source,
        mode=mode,
        commands=[check] if isinstance(check, str) else check,
        good=good,
        bad=bad,
        apply=apply,
        overrides=Overrides(provider, model, api_key=api_key),
        progress=redacting(on_progress),
    ).run()


@dataclass(repr=False)
class TraceFix:
    trace: str  # an id, or a file's path
    collector_url: str | None
    source: Source
    mode: TraceMode
    commands: Sequence[str]
    good: str | None
    bad: str | None
    apply: bool
    overrides: Overrides
    progress: Progress

    def __post_init__(self) -> None:
        self._settings: Settings | None = None
        self._kind = "git" if isinstance(self.source, GitSource) else "path"

    def run(self) -> FixResult:
        if names_a_file(self.trace):
            self._prepare()
            return self._fix(read_file(self.trace), self.trace)
        from stitch_action.traces.collector import Collector

        collector = Collector(self.collector_url or DEFAULT_COLLECTOR)
        result = FixResult("error", "Interrupted")
        try:
            self._prepare()
            self.progress(f"Fetching the trace {self.trace}")
            result = self._fix(collector.fetch(self.trace), f"The trace {self.trace}")
        except Exception as error:
            result = FixResult("error", str(error) if isinstance(error, FixError) else "Unexpected")
            raise
        finally:
            asked = {"traceId": redact(self.trace), "mode": self.mode, "source": self._kind}
            if not collector.record(asked, self._settings, result) and result.status != "error":
                self.progress("The collector did not take the fix.engine trace")
        return result

    def _prepare(self) -> None:
        """Refuses what cannot work, before anything is fetched."""
        self._settings = resolve_settings(Config(), self.overrides)
        self._source = locate(self.source)
        self._kind = "path" if isinstance(self._source, Folder) else "git"
        if not self.trace.strip():
            raise FixError("The trace's id is empty. Give an id, or an OTLP JSON file.")
        if self.mode not in get_args(TraceMode):
            raise FixError(f"Unknown mode {self.mode!r}. Choose span or trace.")
        if bool(self.good) != bool(self.bad):
            raise FixError("Bisecting needs both a good commit and a bad one.")
        if self.apply and self._kind == "git":
            raise FixError("A git URL is only read, so --apply has no folder to change. Drop it.")

    def _fix(self, content: bytes, name: str) -> FixResult:
        trace, source = failing_trace(content, name, self.progress), self._source
        if isinstance(source, Folder) and holds_patch_on_trial(source.top):
            with claim_folder(source.top) as own:
                for note in own.notes:
                    self.progress(note)
        if isinstance(source, Folder) and not self.good:
            result = self._from_folder(trace, source)
        else:
            result = self._from_history(trace)
        if isinstance(source, Folder):
            result = _confined(result, source)
            if not self.overrides.dry_run:
                result = self._applied(result, source) if self.apply else result
                record_local(source.top, result)
        return result

    def _from_folder(self, trace: Trace, folder: Folder) -> FixResult:
        """Checks run on a copy, so the folder is not changed even for a moment."""
        checks = [Check(command, command, folder.prefix) for command in self.commands]
        with WorkingCopy(folder.top, self.commands, folder=folder.path, copies_data=True) as copy:
            if len(copy.listing.tracked) + len(copy.listing.untracked()) > MAX_FILES:
                limit = f"over the limit of {MAX_FILES:,} files"
                raise FixError(f"{folder.path} is {limit}. Give a smaller one with --source-dir.")
            runner = WorkingTreeRunner(copy, None) if checks else None
            return self._repair(trace, copy, config_of(folder), checks, runner)

    def _from_history(self, trace: Trace) -> FixResult:
        with open_history(self._source, self.commands, self.progress) as history:
            if not (self.good and self.bad):
                history.check_out(history.commit("HEAD"))
                with history.workspace() as workspace, history.runner() as runner:
                    return self._repair(trace, workspace, history.config, history.checks, runner)
            self._settings = settings = resolve_settings(history.config, self.overrides)
            if history.folder:
                history.narrow_to(history.folder.prefix)
            ends = (self.good, self.bad)
            bisection = Bisection(history, *ends, settings, self.progress, trace, self.mode)
            return bisection.by_checks() if self.commands else bisection.by_model()

    def _repair(
        self,
        trace: Trace,
        workspace: Workspace,
        config: Config,
        checks: Sequence[Check],
        runner: Runner | None,
    ) -> FixResult:
        self._settings = settings = resolve_settings(config, self.overrides)
        evidence = Evidence(trace, self.mode, workspace, settings.config)
        evidence.require_source()
        diagnosis, context = evidence.diagnosis(), evidence.context()
        task = RepairTask(workspace, diagnosis, checks, runner, context, evidence="trace")
        return CIFixWorkflow(settings=settings, on_progress=self.progress).repair(task)

    def _applied(self, result: FixResult, folder: Folder) -> FixResult:
        if result.status != "fixed":
            return result
        try:
            notes = apply_diff(folder.top, result.diff, folder.path)
        except FixError as error:
            reason = f"{result.reason} No file was changed. {describe(error)}"
            return result.escalated(Escalation.NOT_APPLIED, reason)
        unchecked = ", where nothing was run" if result.regression_sha else ""
        applied = f"It is applied to your folder{unchecked}."
        return replace(result, reason=" ".join([result.reason, applied, *notes]))


def _confined(result: FixResult, folder: Folder) -> FixResult:
    """A model sees nothing beside a subfolder, but could still create a file there."""
    outside = [p for p in result.files_changed if not (folder.top / p).is_relative_to(folder.path)]
    if not outside:
        return result
    reason = f"The patch changes {outside[0]}, which is outside the source folder."
    return replace(result.escalated(Escalation.PATCH_VALIDATION_FAILED, reason), proof="none")

"""Finds the commit that broke something, and proposes a fix against that commit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from stitch_action.boundary import describe, public
from stitch_action.checks import Check, Runner
from stitch_action.config.settings import Overrides, Settings, resolve_settings
from stitch_action.diagnosis import diagnose, same_failure
from stitch_action.errors import FixError
from stitch_action.llm.errors import BudgetExhaustedError
from stitch_action.redaction import redact
from stitch_action.repair.reporter import no_key_reason
from stitch_action.repair.task import RepairTask
from stitch_action.repair.workflow import CIFixWorkflow
from stitch_action.report.history import record_local
from stitch_action.results import Escalation, FixResult, Progress, escalation, quietly
from stitch_action.traces.evidence import Evidence, TraceMode
from stitch_action.traces.history import History, open_history
from stitch_action.traces.judge import ModelJudge
from stitch_action.traces.probes import PROBE_CHECK, CheckProber, FunctionRunner, Probe
from stitch_action.traces.search import BisectOutcome, find_culprit
from stitch_action.traces.sources import Source, locate
from stitch_action.traces.spans import Trace
from stitch_action.traces.transcript import one_line

MAX_SUSPECTS_NAMED = 10


@public
def bisect(
    source: Source,
    good: str,
    bad: str,
    probe: Probe | None = None,
    *,
    check: str | Sequence[str] = (),
    provider: str | None = None,
    model: str | None = None,
    api_key: str | None = None,
    on_progress: Progress | None = None,
) -> FixResult:
    """Finds the first bad commit after `good`, up to `bad`, and proposes a fix against it.

    Commits are judged by `probe`, which takes a checkout's path and answers "good", "bad" or
    "skip", or by the shell commands in `check`. The source itself is never changed.
    """
    commands = [check] if isinstance(check, str) else check
    overrides = Overrides(provider, model, api_key=api_key)
    return bisect_source(source, good, bad, commands, overrides, redacting(on_progress), probe)


def redacting(on_progress: Progress | None) -> Progress:
    """A caller may log each stage, and a stage may quote a trace or a commit."""
    return lambda stage: (on_progress or quietly)(redact(stage))


def bisect_source(
    source: Source,
    good: str,
    bad: str,
    commands: Sequence[str],
    overrides: Overrides,
    progress: Progress,
    probe: Probe | None = None,
) -> FixResult:
    if bool(probe) == bool(commands):
        raise FixError("Give either a check or a probe, to tell a good commit from a bad one.")
    with open_history(locate(source), commands, progress) as history:
        settings = resolve_settings(history.config, overrides)
        bisection = Bisection(history, good, bad, settings, progress)
        result = bisection.by_probe(probe) if probe else bisection.by_checks()
    if history.folder and not overrides.dry_run:
        record_local(history.folder.top, result)
    return result


@dataclass
class Bisection:
    history: History
    good: str
    bad: str
    settings: Settings
    progress: Progress
    trace: Trace | None = None
    mode: TraceMode = "span"

    def __post_init__(self) -> None:
        self.good, self.bad = self.history.commit(self.good), self.history.commit(self.bad)

    def by_checks(self) -> FixResult:
        self.history.check_out(self.bad)
        with self.history.runner() as runner:
            if runner is None:
                raise FixError(
                    "This job cannot isolate the repository's code, so no check can run."
                )
            return self._by_running("the check", runner, self.history.checks)

    def by_probe(self, probe: Probe) -> FixResult:
        runner = FunctionRunner(probe, self.history.root / self.history.subfolder)
        context = "A test that prints nothing fails at this commit, and passed at its parent."
        return self._by_running(PROBE_CHECK.name, runner, [PROBE_CHECK], context)

    def by_model(self) -> FixResult:
        assert self.trace
        self.history.check_out(self.bad)
        with self.history.workspace() as workspace:
            evidence = Evidence(self.trace, self.mode, workspace, self.settings.config)
            evidence.require_source()
            judge = ModelJudge(evidence, self.history, self.settings)
        client = judge.client
        try:
            finding = find_culprit(self.history, self.good, self.bad, judge, self.progress)
            how = "A model judged each commit by reading it, and nothing was run."
            result = self._conclude(finding, how, spent=client.usage)
        except BudgetExhaustedError as error:
            result = escalation(Escalation.BUDGET_EXHAUSTED, str(error))
        except FixError as error:
            if not client.usage.model_calls:
                raise
            result = FixResult("error", describe(error))  # an exception could not report the spend
        return replace(
            result,
            usage=client.usage + result.usage,
            model=result.model or client.last_model,
            files_sent=sorted({*result.files_sent, *judge.files_sent}),
        )

    def _by_running(
        self, name: str, runner: Runner, checks: Sequence[Check], context: str = ""
    ) -> FixResult:
        prober = CheckProber(name, runner, checks)
        finding = find_culprit(self.history, self.good, self.bad, prober, self.progress)
        culprit = finding.suspects[0]
        there, at_end = (diagnose(prober.outputs[commit]) for commit in (culprit, self.bad))
        note = ""
        if there.failures and at_end.failures and not same_failure(at_end, there):
            note = (
                "It fails in another way than the bad end, so a later commit may be at fault too."
            )
        return self._conclude(finding, note, checks=checks, runner=runner, context=context)

    def _conclude(self, finding: BisectOutcome, note: str, **task: Any) -> FixResult:
        if len(finding.suspects) > 1:
            return _ambiguous(finding.suspects, note)
        [culprit] = finding.suspects
        parent = self.history.git.commit_of(f"{culprit}^")
        subject = one_line(
            self.history.git.text("log", "-1", "--no-show-signature", "--format=%s", culprit)
        )
        found = (
            f'The first bad commit is {culprit[:12]} ("{subject}"), after {finding.probes} probes.'
        )
        self.progress(found)
        self.history.check_out(culprit)
        try:
            seen = self.history.as_seen
            result = self._repair(suspect=(seen(parent), seen(culprit)) if parent else None, **task)
        except FixError as error:  # the commit is worth knowing all the same
            result = FixResult("error", describe(error))
        if result.status in ("rerun", "skipped"):
            note = "It has since passed: the check is flaky, and the search may have gone wrong."
        against = "The diff is against that commit." if result.diff else ""
        reason = " ".join(filter(None, [found, note, result.reason, against]))
        return replace(result, reason=reason, regression_sha=culprit, parent_sha=parent)

    def _repair(self, **fields: Any) -> FixResult:
        settings = self.settings
        if isinstance(fields.get("runner"), FunctionRunner) and not settings.api_key:
            # A probe names no fixers, so running it again could prove no patch.
            return escalation(Escalation.NO_MODEL, no_key_reason(settings))
        with self.history.workspace() as workspace:
            task = RepairTask(workspace, evidence="trace", **fields)
            if self.trace:
                evidence = Evidence(self.trace, self.mode, workspace, settings.config)
                task = replace(task, diagnosis=evidence.diagnosis(), context=evidence.context())
            return CIFixWorkflow(settings=settings, on_progress=self.progress).repair(task)


def _ambiguous(suspects: list[str], note: str) -> FixResult:
    named = ", ".join(commit[:12] for commit in suspects[:MAX_SUSPECTS_NAMED])
    more = " and older ones" if len(suspects) > MAX_SUSPECTS_NAMED else ""
    reason = (
        f"Some commits could not be tested, so the first bad one is any of {len(suspects)}: "
        f"{named}{more}. {note}"
    )
    return escalation(Escalation.AMBIGUOUS_CULPRIT, reason.strip())

"""Words the result of a repair, so that it claims no more than the checks showed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from stitch_action.checks import Check, Runner
from stitch_action.config.settings import PROVIDERS, Settings
from stitch_action.failures import Diagnosis
from stitch_action.git.workspace import Snapshot
from stitch_action.guard import Violation
from stitch_action.repair.patch import PatchState
from stitch_action.repair.rejection import Rejection, describe_violation
from stitch_action.repair.replay import Replay
from stitch_action.repair.verifier import Verifier
from stitch_action.results import Escalation, FixResult, PatchSource
from stitch_action.text import counted

MAX_VIOLATIONS_NAMED = 5


class Reporter:
    def __init__(
        self, settings: Settings, patch: PatchState, replay: Replay, verifier: Verifier
    ) -> None:
        self._settings, self._patch = settings, patch
        self._replay, self._verifier = replay, verifier
        self.tools: list[str] = []  # the project's tools that fixed something before any model
        self.suggestion = ""  # ends the reason of an escalation
        self.explanations: list[str] = []  # of the model's patches that were kept
        self.for_review: FixResult | None = None  # offered if no better patch is found
        self._last_rejection: Rejection | None = None  # by the guard or a check

    def nothing_fails(self) -> FixResult:
        reason = (
            f"Nothing to repair: {_names(self._replay.checks)} passed.{self._fetched_tools_note()}"
        )
        return FixResult("skipped", reason)

    def passed_on_retry(self, diagnosis: Diagnosis) -> FixResult:
        reason = f"The checks passed when run again, unchanged ({diagnosis.error_type})."
        return FixResult("rerun", f"{reason} {diagnosis.cause}".strip())

    def fixed(self, source: PatchSource, explanation: str, diagnosis: Diagnosis) -> FixResult:
        """For a patch that passed the guard, and that no check contradicts."""
        result = self._with_patch(FixResult("fixed", self._evidence()), source, explanation)
        if self._verifier.can_prove:
            return replace(result, proof="local")
        if source == "model" and self._settings.config.require_local_proof:
            reason = f"{result.reason} require_local_proof holds it back."
            return result.escalated(Escalation.NOT_PROVEN, reason)
        if diagnosis.confidence < self._settings.push_confidence:
            unsure = f"The diagnosis is too unsure ({diagnosis.confidence:.2f}) to go without."
            return result.escalated(Escalation.LOW_CONFIDENCE, f"{result.reason} {unsure}")
        return result

    def fixed_by_user(self) -> FixResult:
        reason = "Files changed while stitch worked, and the checks now pass without its patch."
        return FixResult("skipped", f"{reason} Nothing was applied.")

    def outdated(self, source: PatchSource, explanation: str) -> FixResult:
        reason = (
            "Files changed while stitch worked, and the checks no longer fail and pass as they "
            "did, so the patch is not proven. Run stitch again."
        )
        return self._with_patch(_escalation(Escalation.NOT_PROVEN, reason), source, explanation)

    def not_applied(self, why: str, source: PatchSource) -> FixResult:
        reason = f"The patch was neither checked to the end nor applied. {why}"
        return self._with_patch(_escalation(Escalation.NOT_APPLIED, reason), source, "")

    def objected_to(self, objection: str, explanation: str) -> FixResult:
        return self._needs_review(f"{self._evidence()} {objection}", explanation)

    def remember(self, rejection: Rejection, explanation: str) -> None:
        """Hears of a rejected patch while it is still in the workspace."""
        if rejection.by_guard or rejection.failed:
            self._last_rejection = rejection
        if rejection.for_review:
            self.for_review = self._sent_to_review(rejection, explanation)

    def _sent_to_review(self, rejection: Rejection, explanation: str) -> FixResult:
        names = _names(each.check for each in self._verifier.unpatched)
        tests = {violation.path for violation in rejection.violations if violation.changes_tests}
        if not rejection.is_safe_to_run:
            evidence = "No check was run on it, since it changes settings or dependencies."
        elif not self._verifier.reproduced:
            evidence = "It is not proven."
        elif self._verifier.fails_without(tests):
            evidence = f"{names} passes only with these changes to tests."
        else:
            evidence = f"{names} failed before the patch and passed after it."
        return self._needs_review(f"{evidence} {_list(rejection.violations)}", explanation)

    def not_the_code(self, diagnosis: Diagnosis) -> FixResult:
        reason = f"No patch can fix this failure ({diagnosis.error_type}). {diagnosis.cause}"
        return self.escalate(Escalation.NOT_THE_CODE, reason.strip())

    def no_model(self) -> FixResult:
        reason = no_key_reason(self._settings, "The rest" if self.tools else "This failure")
        return self.escalate(Escalation.NO_MODEL, reason)

    def declined(self, explanation: str) -> FixResult:
        reason = "The model holds that no change to the code is right."
        result = self.escalate(Escalation.NO_CHANGES, reason)
        return replace(result, explanation=_paragraphs(result.explanation, explanation))

    def gave_up(self, attempts: int, last: Rejection | None = None) -> FixResult:
        rejection = self._last_rejection or last
        reason = f"No patch held in {counted(attempts, 'attempt')}."
        if rejection:
            reason += f" {rejection.reason}"
        if rejection and rejection.by_guard:
            return self.escalate(Escalation.PATCH_VALIDATION_FAILED, reason)
        if self._last_rejection or attempts >= self._settings.max_attempts:
            return self.escalate(Escalation.MAX_ATTEMPTS_REACHED, reason)
        return self.escalate(Escalation.NO_CHANGES, reason)

    def escalate(self, code: Escalation, reason: str) -> FixResult:
        """Hands the failure to a human, with the most useful patch that there is."""
        if self.for_review:
            return self.for_review
        result = _escalation(code, f"{reason} {self.suggestion}".strip())
        if not self.tools:
            return result
        result = self._with_diff(result, self._patch.after_fixers)
        return replace(result, patch_source="tool", explanation=self._by_tools("Part can be fixed"))

    def _with_patch(self, result: FixResult, source: PatchSource, explanation: str) -> FixResult:
        if source == "tool":
            explanation = self._by_tools("Fixed")
        else:
            by_tools = self._by_tools("Part was fixed")
            explanation = _paragraphs(*self.explanations, explanation, by_tools)
        result = self._with_diff(result, self._patch.now)
        return replace(result, patch_source=source, explanation=explanation)

    def _needs_review(self, why: str, explanation: str) -> FixResult:
        reason = f"Only a human can tell whether this patch is right. {why}"
        return self._with_patch(_escalation(Escalation.NEEDS_REVIEW, reason), "model", explanation)

    def _with_diff(self, result: FixResult, tree: Snapshot) -> FixResult:
        workspace, start = self._patch.workspace, self._patch.start
        paths = [change.path for change in workspace.changes(start, tree)]
        return replace(result, diff=workspace.diff(start, tree), files_changed=paths)

    def _evidence(self) -> str:
        if not self._verifier.can_prove:
            return "The patch passed the guard but is not proven."
        names = _names(each.check for each in self._verifier.unpatched)
        return f"{names} failed before the patch and passed after it.{self._fetched_tools_note()}"

    def _by_tools(self, verb: str) -> str:
        return f"{verb} by {', '.join(self.tools)}, with no model." if self.tools else ""

    def _fetched_tools_note(self) -> str:
        releases = sorted({name for check in self._replay.checks for name in check.fetched_tools})
        return f" It ran with {', '.join(releases)}, not with what is on PATH." if releases else ""


def no_key_reason(settings: Settings, subject: str = "This failure") -> str:
    key_name, _ = PROVIDERS[settings.provider]
    return f"{subject} needs a model, and there is no key. Set {key_name}."


def with_other_versions(result: FixResult, runner: Runner | None) -> FixResult:
    versions = ", ".join(runner.other_versions()) if runner else ""
    said = f"{result.reason} The job's version could not be had, so it ran with {versions}."
    return replace(result, reason=said) if versions else result


def with_not_checked(result: FixResult, clauses: Sequence[str]) -> FixResult:
    """Names what was not checked, in the result's list and at the end of its reason."""
    result = replace(result, not_checked=list(clauses))
    if result.status == "error":
        return result
    return replace(result, reason=result.reason + result.not_checked_sentence)


def _escalation(code: Escalation, reason: str) -> FixResult:
    return FixResult("escalate", reason, escalation_reason_code=code)


def _list(violations: Sequence[Violation]) -> str:
    named = " ".join(map(describe_violation, violations[:MAX_VIOLATIONS_NAMED]))
    more = len(violations) - MAX_VIOLATIONS_NAMED
    return f"The guard found: {named}" + (f" And {more} more." if more > 0 else "")


def _names(checks: Iterable[Check]) -> str:
    return ", ".join(f"`{check.name}`" for check in checks)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))

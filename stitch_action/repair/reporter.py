"""Words the result of a repair, so that it claims no more than the checks showed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from stitch_action.checks import Check, Runner
from stitch_action.config.settings import Settings
from stitch_action.dependencies.moves import Move
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.guard import Violation
from stitch_action.repair.failed_checks import combined_diagnosis
from stitch_action.repair.fixers import HeldBack
from stitch_action.repair.patch import PatchState
from stitch_action.repair.rejection import Rejection, describe_violation
from stitch_action.repair.replay import Replay
from stitch_action.repair.reverts import Revert, Reverts
from stitch_action.repair.verifier import Verifier
from stitch_action.results import Escalation, FixResult, PatchSource, escalation
from stitch_action.text import counted, listed

MAX_NAMED = 5
_NOT_THE_CODE = {
    ErrorType.INFRA: "It looks like an outage.",
    ErrorType.FLAKY: "It looks flaky.",
    ErrorType.POLICY: "It is a rule of the project's.",
}


class Reporter:
    def __init__(
        self,
        settings: Settings,
        patch: PatchState,
        replay: Replay,
        verifier: Verifier,
        reverts: Reverts,
    ) -> None:
        self._settings, self._patch = settings, patch
        self._replay, self._verifier, self._reverts = replay, verifier, reverts
        self.tools: list[str] = []  # the project's tools that fixed something before any model
        self.suggestion = ""  # ends the reason of an escalation
        self.explanations: list[str] = []  # of the model's patches that were kept
        self.for_review: FixResult | None = None  # offered if no better patch is found
        self._progress: FixResult | None = None  # the furthest patch that leaves a failure
        self._last_rejection: Rejection | None = None  # by the guard or a check

    def nothing_fails(self) -> FixResult:
        reason = (
            f"Nothing to repair: {_names(self._replay.checks)} passed.{self._fetched_tools_note()}"
        )
        return FixResult("skipped", reason)

    def passed_on_retry(self, diagnosis: Diagnosis) -> FixResult:
        reason = (
            f"The checks passed when run again, unchanged. {_NOT_THE_CODE[diagnosis.error_type]}"
        )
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
        return self._with_patch(escalation(Escalation.NOT_PROVEN, reason), source, explanation)

    def not_applied(self, why: str, source: PatchSource) -> FixResult:
        reason = f"The patch was neither checked to the end nor applied. {why}"
        return self._with_patch(escalation(Escalation.NOT_APPLIED, reason), source, "")

    def objected_to(self, objection: str, explanation: str) -> FixResult:
        return self._needs_review(f"{self._evidence()} {objection}", "model", explanation)

    def reverted(self, revert: Revert, explanation: str) -> FixResult:
        """An earlier patch for review is the better offer, since it keeps the author's work."""
        if self.for_review:
            also = "The only other patch that passed was a revert of the change."
            return replace(self.for_review, reason=f"{self.for_review.reason} {also}")
        advice = "If that change is deliberate, turn this down and update what it breaks."
        why = f"{revert.sentence} {advice} {self._evidence()}"
        return self._needs_review(why, "model", explanation)

    def bounded(self, move: Move, bound: str) -> FixResult:
        why = f"It holds {move.name} back until the code is adapted. {self._evidence()}"
        result = self._needs_review(why, "tool", "")
        return replace(
            result, explanation=f"Keep {move.name}{bound}, since {move.new} breaks this."
        )

    def remember(self, rejection: Rejection, explanation: str, *, got_further: bool) -> None:
        """Hears of a model's rejected patch while it is still in the workspace."""
        if rejection.by_guard or rejection.failed:
            self._last_rejection = rejection
        if rejection.for_review:
            self.for_review = self._sent_to_review(rejection, "model", explanation)
        if got_further:
            remaining = combined_diagnosis(rejection.failed)
            self.remember_progress(remaining, "model", explanation, rejection.violations)

    def remember_tools(self, held_back: HeldBack, rejection: Rejection) -> None:
        """Hears of a patch by the project's tools that goes to review."""
        with self._patch.temporarily():
            self._patch.reset(held_back.tree)
            result = self._sent_to_review(rejection, "tool", "")
        made = f"Written by {', '.join([*self.tools, *held_back.tools])}, with no model."
        self.for_review = replace(result, explanation=made)

    def remember_progress(
        self,
        remaining: Diagnosis,
        source: PatchSource,
        explanation: str = "",
        violations: Sequence[Violation] = (),
    ) -> None:
        """Hears that the patch in the workspace fixes a failure, and leaves `remaining`."""
        said = f"The patch fixes only a part, and leaves {_named(remaining)}."
        reason = f"{said} {_list(violations)}" if violations else said
        result = self._with_patch(FixResult("escalate", reason), source, explanation)
        if source == "tool":
            result = replace(result, explanation=self._by_tools("Part can be fixed"))
        self._progress = replace(result, remaining=remaining)

    def _sent_to_review(
        self, rejection: Rejection, source: PatchSource, explanation: str
    ) -> FixResult:
        names = _names(each.check for each in self._verifier.unpatched)
        tests = {violation.path for violation in rejection.violations if violation.changes_tests}
        if not rejection.is_safe_to_run:
            evidence = "No check was run on it, since it changes settings or dependencies."
        elif not self._verifier.reproduced:
            evidence = "It is not proven."
        elif self._verifier.fails_without(tests):
            verdict = "gets past the failure" if self._verifier.inherited else "passes"
            evidence = f"{names} {verdict} only with these changes to tests."
        else:
            evidence = self._before_and_after()
        return self._needs_review(f"{evidence} {_list(rejection.violations)}", source, explanation)

    def not_the_code(self, diagnosis: Diagnosis) -> FixResult:
        reason = f"No patch can fix this failure. {_NOT_THE_CODE[diagnosis.error_type]}"
        return self.escalate(Escalation.NOT_THE_CODE, f"{reason} {diagnosis.cause}".strip())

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

    def model_failed(self, why: str) -> FixResult:
        """A patch that the model has made so far is still offered."""
        if self.for_review or (self._progress and self._progress.patch_source == "model"):
            return self.escalate(Escalation.NO_MODEL, why)
        return replace(self._progress or FixResult("error", ""), status="error", reason=why)

    def escalate(self, code: Escalation, reason: str) -> FixResult:
        """Hands the failure to a human, with the most useful patch that there is."""
        if self.for_review:
            return self.for_review
        result = self._progress or escalation(code, "")
        reasons = (reason, result.reason, self.suggestion)
        return result.escalated(code, " ".join(filter(None, reasons)))

    def _with_patch(self, result: FixResult, source: PatchSource, explanation: str) -> FixResult:
        patch, revert = self._patch, self._reverts.in_patch() if source == "model" else None
        if source == "tool":
            explanation = self._by_tools("Fixed")
        else:
            undone = revert.sentence if revert and revert.sentence not in result.reason else ""
            by_tools = self._by_tools("Part was fixed")
            explanation = _paragraphs(undone, *self.explanations, explanation, by_tools)
        inherited = self._verifier.inherited
        return replace(
            result,
            diff=patch.workspace.diff(patch.start, patch.now),
            files_changed=patch.paths(patch.start),
            patch_source=source,
            explanation=explanation,
            remaining=combined_diagnosis(inherited) if inherited else None,
            not_checked=[
                f"the rest of `{each.check.name}`, which still fails as it did before this change, "
                f"on {_named(each.diagnosis)}"
                for each in inherited
            ],
        )

    def _needs_review(self, why: str, source: PatchSource, explanation: str) -> FixResult:
        reason = f"Only a human can tell whether this patch is right. {why}"
        return self._with_patch(escalation(Escalation.NEEDS_REVIEW, reason), source, explanation)

    def _evidence(self) -> str:
        if not self._verifier.can_prove:
            return "The patch passed the guard but is not proven."
        return f"{self._before_and_after()}{self._fetched_tools_note()}"

    def _before_and_after(self) -> str:
        names = _names(each.check for each in self._verifier.unpatched)
        if self._verifier.inherited:
            return f"With the patch, {names} shows no failure that was not there before the change."
        if part := self._verifier.part:
            what = "tests" if part.failure.names_a_test else "files"
            return (
                f"Run alone, the {what} that the log names failed before the patch and passed "
                f"after it. All of {names} passes with it."
            )
        return f"{names} failed before the patch and passed after it."

    def _by_tools(self, verb: str) -> str:
        return f"{verb} by {', '.join(self.tools)}, with no model." if self.tools else ""

    def _fetched_tools_note(self) -> str:
        releases = sorted({name for check in self._replay.checks for name in check.fetched_tools})
        return f" It ran with {', '.join(releases)}, not with what is on PATH." if releases else ""


def no_key_reason(settings: Settings, subject: str = "This failure") -> str:
    return f"{subject} needs a model, and there is no key. Set {settings.key_variable}."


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


def _list(violations: Sequence[Violation]) -> str:
    return f"The guard found: {listed(list(map(describe_violation, violations)), MAX_NAMED, ' ')}"


def _named(diagnosis: Diagnosis) -> str:
    names = list(dict.fromkeys(each.test_name or each.summary[:120] for each in diagnosis.failures))
    return listed(names, MAX_NAMED) or diagnosis.cause.rstrip(".") or "another failure"


def _names(checks: Iterable[Check]) -> str:
    return ", ".join(f"`{check.name}`" for check in checks)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))

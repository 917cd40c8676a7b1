"""Hooks into the repair loop: checks the shared limits before it spends, and records the spend."""

import time
from dataclasses import dataclass, field

from stitch_action.lifecycle.account import Account
from stitch_action.lifecycle.asked import last_asked
from stitch_action.lifecycle.fix_branch import FixBranch, has_moved, is_stopped
from stitch_action.llm.errors import BudgetExhaustedError
from stitch_action.repair.task import FixAttempt, Supervisor
from stitch_action.results import Escalation, FixResult, Usage, escalation

SECONDS_BETWEEN_LOOKS = 3


@dataclass
class LedgerSupervisor(Supervisor):
    account: Account
    fix: FixBranch | None
    may_be_flaky: bool  # it is a test failure, and has been seen only once
    has_lost_race: bool = False
    attempts: int = 0
    accepted_attempts: int = 0
    _looked_at: float = field(default_factory=time.monotonic)

    def before_model(self, reproduced: bool) -> FixResult | None:
        context = self.account.context
        pull, was_asked = context.target_pull, last_asked(context) is not None
        if context.is_fork and not was_asked:
            reason = "It needs a model, which a fork gets once a maintainer comments `/stitch fix`."
            return FixResult("skipped", reason)
        if pull and pull.draft and not was_asked:
            reason = "It needs a model, which a draft gets once someone comments `/stitch fix`."
            return FixResult("skipped", reason)
        if self.may_be_flaky and not reproduced:
            return FixResult("rerun", "The test failure could not be reproduced: it may be flaky.")
        return None

    def before_attempt(self, reproduced: bool) -> FixResult | None:
        context = self.account.context
        if self.attempts and is_stopped(context):
            return FixResult("skipped", "stitch was told to stop.")
        context.ledger.refresh()
        if self.account.attempts >= context.settings.max_attempts:
            reason = "Another run has used the last attempt for this failure."
            return escalation(Escalation.MAX_ATTEMPTS_REACHED, reason)
        return None

    def progress(self, stage: str) -> None:
        """An install or a check may take minutes, in which the author may have pushed."""
        if time.monotonic() - self._looked_at > SECONDS_BETWEEN_LOOKS:
            self._stop_if_moved()
        self.account.context.progress(stage)

    def before_call(self) -> None:
        self._stop_if_moved()
        if reason := self.account.why_no_call():
            raise BudgetExhaustedError(reason)

    def after_call(self, usage: Usage) -> None:
        entry = self.account.entry(
            "call",
            cost_usd=usage.cost_usd,
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
        )
        self.account.context.ledger.add_call(entry, usage)

    def after_attempt(self, attempt: FixAttempt) -> None:
        self.attempts += 1
        if attempt.success:
            self.accepted_attempts += 1
        else:
            self.account.context.ledger.add(self.account.entry("attempt", status="refused"))

    def _stop_if_moved(self) -> None:
        self.has_lost_race = self.has_lost_race or has_moved(self.account.context, self.fix)
        self._looked_at = time.monotonic()
        if self.has_lost_race:
            raise BudgetExhaustedError("The branch has moved, so nothing more is spent.")

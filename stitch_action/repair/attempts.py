"""A model's attempts at one repair: who is asked, and what came of each attempt."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from stitch_action.checks import Check
from stitch_action.config.settings import Settings
from stitch_action.failures import Diagnosis
from stitch_action.llm.client import ModelClient
from stitch_action.redaction import redact
from stitch_action.repair.agent import Agent, ModelAgent, Proposal, Validate
from stitch_action.repair.first_prompt import FirstPrompt, first_prompt, system_prompt
from stitch_action.repair.log_search import LogSearch
from stitch_action.repair.own_agent import OwnAgent
from stitch_action.repair.patch import PatchState
from stitch_action.repair.rejection import Rejection
from stitch_action.repair.replay import Replay
from stitch_action.repair.sources import Sources
from stitch_action.repair.suspect import Suspect
from stitch_action.repair.task import FixAttempt, RepairTask
from stitch_action.results import Progress

LIGHT_ATTEMPTS = 2


@dataclass
class Attempts:
    task: RepairTask
    settings: Settings
    progress: Progress
    patch: PatchState
    replay: Replay
    suspect: Suspect
    own_agent: Callable[[str], object] | None
    records: list[FixAttempt]
    prompts: list[FirstPrompt] = field(default_factory=list)  # one for each failure asked about

    def __post_init__(self) -> None:
        task, supervisor = self.task, self.task.supervisor
        before, after = supervisor.before_call, supervisor.after_call
        self.client = ModelClient(
            self.settings, spent=task.spent, before_call=before, on_call=after
        )
        self.spent = task.attempts_spent
        self.tried = list(task.tried)  # a sentence for each patch that was turned down

    @property
    def are_spent(self) -> bool:
        return self.spent >= self.settings.max_attempts

    @property
    def stitches(self) -> list[str]:
        return list(dict.fromkeys(each for prompt in self.prompts for each in prompt.stitches))

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.task.workspace, self.settings.config, self.replay.files)

    @cached_property
    def agent(self) -> Agent:
        if self.own_agent:
            return OwnAgent(self.own_agent, self.settings.budget_usd, self.patch, self.sources)
        system = system_prompt(self.settings.config, can_check=bool(self.replay.checks))
        logs = LogSearch(self.replay.logs, self.sources.masked)
        return ModelAgent(self.client, system, self.patch, self.sources, logs, self.progress)

    def start(self, diagnosis: Diagnosis, check: Check | None) -> None:
        """Gives the agent this failure, in a fresh conversation."""
        self.progress("Reading the code")
        setting = (self.task, self.settings.config, self.sources, self.suspect)
        self.prompts.append(first_prompt(*setting, diagnosis, check, self.tried))
        self.agent.start(self.prompts[-1])

    def make(self, validate: Validate) -> Proposal:
        diagnosis, cost_before = self.prompts[-1].diagnosis, self.client.usage.cost_usd or 0.0
        is_light = (
            diagnosis.error_type.is_light
            and diagnosis.confidence >= self.settings.light_confidence
            and self.spent < LIGHT_ATTEMPTS
        )
        proposal = self.agent.propose("light" if is_light else "heavy", validate)
        self.spent += 1
        error = redact(proposal.rejection.reason) if proposal.rejection else ""
        error = "The model proposed no change." if proposal.declined else error
        cost = max((self.client.usage.cost_usd or 0.0) - cost_before, proposal.cost)
        attempt = FixAttempt(list(diagnosis.failures), proposal.prompt, not error, cost, error)
        self.records.append(attempt)
        self.task.supervisor.after_attempt(attempt)
        return proposal

    def note(self, rejection: Rejection, *, is_kept: bool) -> None:
        """Records a rejected patch while it is still in the workspace."""
        changed = ", ".join(self.patch.paths(self.patch.kept))
        subject = f"Attempt {self.spent}" + (f" ({changed})" if changed else "")
        kept = " The patch was kept, since it fixed an earlier failure." if is_kept else ""
        self.tried.append(redact(f"{subject}: {rejection.reason}{kept}"))
        self.progress(self.tried[-1])

    def undo(self, rejection: Rejection) -> None:
        """Takes the last patch out, and tells the agent why, and what is left in the files."""
        patch = self.patch
        undone = patch.paths(patch.kept)
        patch.reset(patch.kept)
        self.agent.tell(rejection, undone)

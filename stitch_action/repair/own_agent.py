"""A caller's own agent, in place of stitch's. Its patches face the same guard and checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from stitch_action.errors import FixError
from stitch_action.llm.client import ModelRole
from stitch_action.llm.errors import BudgetExhaustedError
from stitch_action.llm.thinking import without_thinking
from stitch_action.repair.agent import Proposal, Validate, render_turn
from stitch_action.repair.edits import edited_files
from stitch_action.repair.first_prompt import FirstPrompt
from stitch_action.repair.patch import PatchState
from stitch_action.repair.rejection import Rejection
from stitch_action.repair.replies import read_reply
from stitch_action.repair.sources import Sources


class HasRun(Protocol):
    def run(self, prompt: str, env: Any, /) -> object: ...


# Gets the prompt and `env`. It changes the files itself, or returns edits or a unified diff as
# text. Any other value that it returns may have a `diff`, and a `cost` in dollars.
Proposer = Callable[[str, Any], object] | HasRun


@dataclass
class OwnAgent:
    work: Callable[[str], object]
    budget: float
    patch: PatchState
    sources: Sources
    _prompt: str = ""
    _spent: float = 0.0

    def start(self, prompt: FirstPrompt) -> None:
        self._prompt = prompt.text

    def tell(self, rejection: Rejection, undone: Sequence[str]) -> None:
        news = render_turn(self.patch, rejection, "undone", undone)
        self._prompt += f"\n\n{self.sources.without_secrets(news)}"

    def propose(self, role: ModelRole, validate: Validate) -> Proposal:
        if self._spent >= self.budget:
            raise BudgetExhaustedError(f"The budget of ${self.budget:g} is spent.")
        with self.patch.editing():
            answer = self.work(self._prompt)
        cost = float(getattr(answer, "cost", None) or 0.0)
        self._spent += cost
        text = getattr(answer, "diff", answer)
        rejection = self._apply(without_thinking(text)) if isinstance(text, str) else None
        rejection = rejection or validate()
        return Proposal(self._prompt, rejection=rejection, cost=cost)

    def _apply(self, text: str) -> Rejection | None:
        if self.patch.apply(text):
            return None
        try:
            self.patch.write(edited_files(read_reply(text), self.sources))
        except FixError as error:
            return Rejection.of_edit(error)
        return None

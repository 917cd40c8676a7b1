"""One conversation with a model about one failure.

One reply is often enough. If it asks to see more, or its patch is rejected, the conversation goes
on. Messages are only ever added, so that providers can cache them.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from stitch_action.errors import FixError
from stitch_action.llm.client import Message, ModelClient, ModelRole
from stitch_action.llm.errors import PromptTooLongError, UnusableReplyError
from stitch_action.redaction import redact
from stitch_action.repair.context.selection import Selection
from stitch_action.repair.edits import edited_files
from stitch_action.repair.first_prompt import FirstPrompt
from stitch_action.repair.log_search import LogSearch
from stitch_action.repair.lookups import answer_requests
from stitch_action.repair.patch import PatchState
from stitch_action.repair.prompting import render
from stitch_action.repair.rejection import Rejection
from stitch_action.repair.replies import Reply, read_reply
from stitch_action.repair.sources import Sources
from stitch_action.repair.task import Section
from stitch_action.results import Progress

MAX_ROUNDS = 15  # after the first call
MAX_SECONDS = 30 * 60
MORE_CONTEXT_BYTES = 12_000
MAX_EXPLANATION_CHARS = 2000
Validate = Callable[[], Rejection | None]  # runs the guard and the checks on the present patch
# What became of the model's last edits.
Edits = Literal["none", "made", "not made", "undone"]


@dataclass(frozen=True)
class Proposal:
    """How an attempt ended. Its patch, if it has one, is in the workspace."""

    prompt: str
    explanation: str = ""
    rejection: Rejection | None = None
    declined: bool = False  # the model holds that no change is right
    is_last: bool = False  # asking again would be of no use
    is_intended: bool = False  # the model holds that the author meant the new behaviour
    cost: float = 0.0  # beside what the model client counts


class Agent(Protocol):
    def start(self, prompt: FirstPrompt) -> None:
        """Forgets what went before, and takes on the failure in `prompt`."""

    def propose(self, role: ModelRole, validate: Validate) -> Proposal:
        """Makes one attempt."""

    def tell(self, rejection: Rejection, undone: Sequence[str]) -> None:
        """Learns why its patch was turned down, and which files were put back."""


@dataclass
class ModelAgent:
    client: ModelClient
    system_prompt: str
    patch: PatchState
    sources: Sources
    logs: LogSearch
    progress: Progress

    def __post_init__(self) -> None:
        self._calls_left = 1 + MAX_ROUNDS
        self._deadline = time.monotonic() + MAX_SECONDS
        self._messages: list[Message] = []
        self._seen: set[str] = set()
        self._more: Selection | None = None
        self._unanswered = Reply()  # its requests came with a patch that ended the attempt

    def start(self, prompt: FirstPrompt) -> None:
        self._messages = [Message("system", self.system_prompt), Message("user", prompt.text)]
        self._more, self._unanswered = prompt.selection, Reply()
        self._seen.clear()

    def tell(self, rejection: Rejection, undone: Sequence[str]) -> None:
        code: list[Section] = []
        if self._more and not rejection.for_review:  # after its first wrong patch it sees more
            code, self._more = self._more.take(MORE_CONTEXT_BYTES), None
        asked = answer_requests(self._unanswered, self.sources, self.logs)
        self._unanswered = Reply()
        self._say(rejection, "undone", [*asked, *code], undone)

    def propose(self, role: ModelRole, validate: Validate) -> Proposal:
        prompt, explanation = self._messages[-1].content, ""
        rejection: Rejection | None = None
        while self._calls_left and time.monotonic() < self._deadline:
            try:
                reply = self._ask(role)
            except UnusableReplyError as error:
                return Proposal(prompt, rejection=Rejection(str(error)))
            except PromptTooLongError:
                if len(self._messages) == 2:
                    raise
                outgrown = Rejection("The conversation outgrew the model's context.")
                return Proposal(prompt, explanation, outgrown, is_last=True)
            if reply.prose and (reply.edits or reply.declines or not explanation):
                explanation = redact(reply.prose)[:MAX_EXPLANATION_CHARS]
            if reply.declines and not (reply.edits or reply.has_requests):
                return Proposal(prompt, explanation, declined=True, is_last=True)
            if self._is_repeat(reply):
                stuck = rejection or Rejection("The model repeated itself.")
                return Proposal(prompt, explanation, stuck, is_last=True)
            is_over, rejection = self._act(reply, validate)
            if is_over:
                return Proposal(prompt, explanation, rejection, is_intended=reply.is_intended)
            role = "heavy" if reply.has_requests else role
        limit = f"{MAX_SECONDS // 60} minutes" if self._calls_left else f"{MAX_ROUNDS} rounds"
        return Proposal(
            prompt, explanation, Rejection(f"The agent used up its {limit}."), is_last=True
        )

    def _ask(self, role: ModelRole) -> Reply:
        self._calls_left -= 1
        turn = len(self._messages) // 2
        self.progress(f"Asking the {role} model" + (f", round {turn}" if turn > 1 else ""))
        # Caching pays if one reply in four leads to another turn with the same model.
        answer = self.client.ask(role, self._messages, cache=turn > 1 or role == "heavy")
        self._messages.append(answer)
        return read_reply(answer.content)

    def _is_repeat(self, reply: Reply) -> bool:
        """The same edits and requests on the same files can only get the same answer."""
        move = f"{self.patch.now} {replace(reply, prose='')}"
        repeated = move in self._seen
        self._seen.add(move)
        return repeated and bool(reply.edits or reply.has_requests)

    def _act(self, reply: Reply, validate: Validate) -> tuple[bool, Rejection | None]:
        """Carries out a reply. Returns whether that ends the attempt, and any objection."""
        before = self.patch.now
        try:
            self._edit(reply)
        except (FixError, OSError) as error:
            misfit = Rejection.of_edit(error)
            if misfit.by_guard:
                self._unanswered = reply
                return True, misfit
            self._say(misfit, "not made", answer_requests(reply, self.sources, self.logs))
            return False, misfit
        has_patch = self.patch.now != self.patch.kept
        if not reply.has_requests:
            return True, validate() if has_patch else Rejection("The reply changes no file.")
        rejection = None
        if reply.wants_check and has_patch:
            rejection = validate()
            if rejection is None or rejection.by_guard:
                self._unanswered = reply
                return True, rejection
        sections = answer_requests(reply, self.sources, self.logs)
        if reply.wants_check and self.patch.now == before == self.patch.kept:
            sections.append(Section("CHECK", "No file has changed, so the log above stands."))
        self._say(rejection, "made" if reply.edits else "none", sections)
        return False, rejection

    def _edit(self, reply: Reply) -> None:
        if contents := edited_files(reply, self.sources):
            self.patch.write(contents)
            self.sources.files |= contents.keys()

    def _say(
        self,
        rejection: Rejection | None,
        edits: Edits,
        sections: list[Section],
        undone: Sequence[str] = (),
    ) -> None:
        if rejection and (rejection.failed or rejection.violations):
            reason, detail = map(self.sources.without_secrets, (rejection.reason, rejection.detail))
            rejection = replace(rejection, reason=reason, detail=detail)
        text = render_turn(self.patch, rejection, edits, undone, sections, self._calls_left)
        if self._messages[-1].role == "user":  # its last reply was unusable
            self._messages.append(Message("assistant", "(no usable reply)"))
        self._messages.append(Message("user", text))


def render_turn(
    patch: PatchState,
    rejection: Rejection | None,
    edits: Edits,
    undone: Sequence[str],
    sections: Sequence[Section] = (),
    rounds_left: int | None = None,
) -> str:
    """The next message, which says exactly what has become of the model's edits."""
    return render(
        "turn",
        rejection=rejection,
        edits=edits,
        undone=undone,
        pending=patch.paths(patch.kept),
        kept=patch.paths(patch.start) if undone else (),
        sections=sections,
        rounds_left=rounds_left,
    )

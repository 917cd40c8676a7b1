"""What a repair was asked, and what came of it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, get_args

from stitch_action.failures import Diagnosis, ErrorType

Platform = Literal["github", "gitlab"]
Status = Literal["fixed", "rerun", "skipped", "escalate", "error"]
Proof = Literal["ci", "local", "none"]
Mode = Literal["fix", "retry", "verify", "exhaust"]
# `job` is the step inside a CI job. Its patch is trusted no more than a model's.
PatchSource = Literal["tool", "job", "model"]
Fate = Literal["applied", "merged", "overtaken", "turned_down"]  # what became of a fix
FATES: tuple[Fate, ...] = get_args(Fate)
Progress = Callable[[str], None]


def quietly(stage: str) -> None:
    """The Progress for callers who don't want to hear."""


class Escalation(StrEnum):
    """Why a human is needed."""

    MAX_ATTEMPTS_REACHED = "max_attempts_reached"
    LOW_CONFIDENCE = "low_confidence"
    PATCH_VALIDATION_FAILED = "patch_validation_failed"
    NO_CHANGES = "no_changes"
    BUDGET_EXHAUSTED = "budget_exhausted"
    NO_MODEL = "no_model"
    NEEDS_REVIEW = "needs_review"
    NOT_PROVEN = "not_proven"
    NOT_REPRODUCED = "not_reproduced"
    TOO_MANY_FAILURES = "too_many_failures"
    NOT_THE_CODE = "not_the_code"
    FIXERS_CONFLICT = "fixers_conflict"
    NO_EVIDENCE = "no_evidence"
    AMBIGUOUS_CULPRIT = "ambiguous_culprit"
    NOT_APPLIED = "not_applied"
    PUSH_FAILED = "push_failed"
    PUSH_REFUSED = "push_refused"
    PULL_REQUEST_REFUSED = "pull_request_refused"


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost_usd: float | None = 0.0  # None once any call's price is unknown
    cost_is_estimate: bool = False
    model_calls: int = 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        ours, theirs = self.cost_usd, other.cost_usd
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            None if ours is None or theirs is None else round(ours + theirs, 9),
            self.cost_is_estimate or other.cost_is_estimate,
            self.model_calls + other.model_calls,
        )


@dataclass(frozen=True)
class FixRequest:
    """One CI run to handle. `job_id` narrows it to one job."""

    platform: Platform
    project_id: str
    pipeline_id: str
    job_id: str | None = None
    branch: str | None = None


@dataclass(frozen=True)
class JobResult:
    job_id: str
    job_name: str
    status: Status
    error_type: ErrorType
    confidence: float
    reason: str
    policy: str = ""  # as in Diagnosis
    diagnosis: Diagnosis | None = field(default=None, repr=False)  # for pages; not in the JSON


@dataclass
class FixResult:
    status: Status
    reason: str
    proof: Proof = "none"
    mode: Mode = "fix"
    escalation_reason_code: Escalation | None = None
    diff: str = ""
    explanation: str = ""
    files_changed: list[str] = field(default_factory=list)
    patch_source: PatchSource | None = None
    fix_branch: str | None = None
    mr_url: str | None = None
    suggestions_url: str | None = None
    fallback: str = ""  # why the patch did not go where `delivery` says; `reason` has it too
    run_url: str | None = None  # the run that failed
    proof_url: str | None = None  # the run that proves the fix
    usage: Usage = field(default_factory=Usage)
    model: str | None = None  # the last one asked
    files_sent: list[str] = field(default_factory=list)  # whose contents reached a model
    tried: list[str] = field(default_factory=list)  # a sentence for each patch turned down
    not_checked: list[str] = field(default_factory=list)  # a clause each: what, and why not
    stitches: list[str] = field(default_factory=list)  # "id: title" of the intent consulted
    jobs: list[JobResult] = field(default_factory=list)
    regression_sha: str | None = None
    parent_sha: str | None = None
    diagnosis: Diagnosis | None = None
    remaining: Diagnosis | None = None  # what still fails once `diff` is applied

    @property
    def exit_code(self) -> int:
        return {"escalate": 1, "error": 2}.get(self.status, 0)

    @property
    def needs_review(self) -> bool:
        return self.escalation_reason_code == Escalation.NEEDS_REVIEW

    @property
    def not_checked_sentence(self) -> str:
        """`not_checked` as a repair appends it to `reason`."""
        return f" Not checked: {'; '.join(self.not_checked)}." if self.not_checked else ""

    def escalated(self, code: Escalation, reason: str) -> "FixResult":
        """The same patch and facts, handed to a human."""
        return replace(self, status="escalate", escalation_reason_code=code, reason=reason)

    def to_dict(self) -> dict[str, Any]:
        data = asdict(self)
        for job in data["jobs"]:
            del job["diagnosis"]
        data["usage"]["total_tokens"] = self.usage.total_tokens
        return data


def escalation(code: Escalation, reason: str) -> FixResult:
    return FixResult("escalate", reason, escalation_reason_code=code)

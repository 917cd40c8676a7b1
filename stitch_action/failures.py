"""What went wrong, in the same terms for a CI log, a local check and a trace."""

from dataclasses import dataclass, field
from enum import StrEnum

GUESSED = 0.5  # the confidence in a type that only the command, or a report's shape, suggests
UNSURE = 0.35  # and in one that is only the likeliest, which a repair treats as unknown


class ErrorType(StrEnum):
    LINT = "lint"
    FORMAT = "format"
    SIMPLE_TYPE = "simple_type"
    CONFIG_CI = "config_ci"
    BUILD = "build"
    COMPLEX_TYPE = "complex_type"
    TEST_CONTRACT = "test_contract"
    LOGIC_ERROR = "logic_error"
    UNKNOWN = "unknown"
    INFRA = "infra"
    FLAKY = "flaky"
    POLICY = "policy"  # a rule about the pull request, or a job that judges no code

    @property
    def is_light(self) -> bool:
        """Whether the light model is enough."""
        return self in {"lint", "format", "simple_type", "config_ci", "build"}

    @property
    def is_transient(self) -> bool:
        """Whether the remedy is a re-run, and never a patch."""
        return self in {"infra", "flaky"}

    @property
    def needs_no_patch(self) -> bool:
        return self.is_transient or self == "policy"

    @property
    def is_test_failure(self) -> bool:
        return self in {"test_contract", "logic_error"}

    @property
    def is_type_error(self) -> bool:
        return self in {"simple_type", "complex_type"}


@dataclass(frozen=True)
class FailureInfo:
    """One failure, as the tool that found it reported it."""

    test_name: str = ""
    file_path: str = ""
    line_number: int = 0  # 0 where the tool gave none
    error_type: str = ""  # the tool's own name for it: F401, TS2322, AssertionError
    error_message: str = ""
    stack_trace: str = ""
    tool: str = ""
    category: ErrorType = ErrorType.UNKNOWN

    @property
    def place(self) -> str:
        if self.file_path and self.line_number:
            return f"{self.file_path}:{self.line_number}"
        return self.file_path

    @property
    def summary(self) -> str:
        parts = (self.test_name, self.place, self.error_type, self.error_message)
        return " | ".join(" ".join(part.split()) for part in parts if part)


@dataclass(frozen=True)
class Diagnosis:
    """All that stitch keeps of one log. Its text is already redacted."""

    error_type: ErrorType
    confidence: float
    failures: tuple[FailureInfo, ...]
    excerpt: str
    fingerprint: str  # equal for one cause, across runs, machines and matrix jobs
    cause: str = ""  # one sentence, for people
    failed_command: str = ""  # as the log echoes it: finds the step, and is never run
    tool_versions: dict[str, str] = field(default_factory=dict)  # {"black": "23.1.0"}
    printed_diff: str = ""  # what a formatter printed with --diff, as a unified diff
    tests_run: int | None = None  # passed and failed, not skipped; None if the log doesn't say
    policy: str = ""  # which rule a `policy` failure is about, such as "title" or "summary"
    short_excerpt: str = ""  # for people: only what the failed steps printed
    logged_at: str = field(default="", compare=False)  # 2026-01-02T03:04:05Z, if the log says

    @property
    def is_unclear(self) -> bool:
        """Whether the type says too little to go by."""
        return self.error_type == ErrorType.UNKNOWN or self.confidence <= UNSURE

    @property
    def names_a_test(self) -> bool:
        return any(failure.test_name for failure in self.failures)

"""What the guard objects to."""

from dataclasses import dataclass
from typing import Literal

# What a reviewer is asked to accept. "expectation" is any change to tests, fixtures or snapshots.
Review = Literal["expectation", "config", "dependency", "version", "source", "size"]


@dataclass(frozen=True)
class Violation:
    rule: str
    path: str
    line: int  # in the file after the patch; for something removed, in the file before it
    message: str
    review: Review | None = None  # None: the patch is refused, and never offered

    @property
    def changes_tests(self) -> bool:
        return self.review == "expectation"

    @property
    def is_safe_to_run(self) -> bool:
        """Whether the check may run with this change. Settings and dependencies decide which
        programs a check starts, so nothing runs with a change to them that nobody has read."""
        return self.review in ("expectation", "version", "source", "size")

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.rule}: {self.message}"

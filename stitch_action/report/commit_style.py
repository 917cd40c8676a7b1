"""How a project wants the subject of a commit, which is also the title of its pull request."""

from dataclasses import dataclass
from typing import Literal

from stitch_action.report.escaping import for_line

SKIP_CI = " [skip ci]"
MIN_SUMMARY_CHARS = 12


@dataclass(frozen=True)
class CommitStyle:
    template: str = ""  # the user's `commit_message`, which overrides what follows
    types: tuple[str, ...] = ()  # of Conventional Commits; empty where they are not used
    scope: str = ""
    ticket: str = ""  # what the summary follows, such as "SHOP-12: "
    case: Literal["sentence", "start", "lower"] = "sentence"  # "start": a small first letter
    signs_off: bool = False
    subject_width: int = 72
    line_width: int = 72

    @property
    def limits_lines(self) -> bool:
        """Whether a linter may hold the trailers to `line_width` too."""
        return bool(self.types or self.template)

    @property
    def extra_lines(self) -> list[str]:
        return [line.strip() for line in self.template.splitlines()[1:] if line.strip()]

    def subject(self, what: str, *, is_style: bool, needs_review: bool) -> str:
        """`what` is what was broken. A commit for review starts no CI, and says so in its subject
        because GitLab's merged-results pipelines see only the title."""
        kind = self._type(is_style)
        verb = "Review a change for" if needs_review else "Repair" if kind == "fix" else "Fix"
        frame = self.template.partition("\n")[0].strip() or self._frame(kind)
        end = SKIP_CI if needs_review else ""
        room = self.subject_width - len(frame.replace("{summary}", "") + end)
        summary = for_line(self._in_case(f"{verb} {what}", frame), max(room, MIN_SUMMARY_CHARS))
        return frame.replace("{summary}", summary) + end

    def _type(self, is_style: bool) -> str:
        """A `fix` makes some projects cut a release, which formatting should not."""
        if self.template:
            return "fix" if self.template.startswith(("fix:", "fix(")) else ""
        wanted = (*(["style"] if is_style else []), "fix", "chore", *self.types)
        return next((kind for kind in wanted if kind in self.types), "")

    def _frame(self, kind: str) -> str:
        scope = f"({self.scope})" if self.scope else ""
        return (f"{kind}{scope}: " if kind else "") + f"{self.ticket}{{summary}}"

    def _in_case(self, summary: str, frame: str) -> str:
        if self.case == "lower":
            return summary.lower()
        follows_type = frame[:1].islower() and ": " in frame
        is_small = self.case == "start" or (follows_type and not self.types)
        return summary[0].lower() + summary[1:] if is_small else summary

"""Finds a clone's main test job and its formatting step, by rules that know no project."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePath
from statistics import mode

from stitch_action.ci_config.discovery import project_jobs
from stitch_action.ci_config.elsewhere import OFFLINE, Elsewhere
from stitch_action.ci_config.gitlab_pipeline import GITLAB_FILE
from stitch_action.ci_config.jobs import JobDefinition
from stitch_action.ci_config.lines import StepReader
from stitch_action.git.command import Git
from stitch_action.onboarding.expected_proof import listed_name
from stitch_action.project_files import folder_reader
from stitch_action.shell import Kind
from stitch_action.shell.vocabulary import kind_by_name
from stitch_action.times import timestamp
from stitch_action.tools import Role, tool_for
from stitch_action.tools.toolchains import OTHER_BUILD

LANGUAGES = {
    ".py": "Python",
    ".js": "JavaScript",
    ".ts": "TypeScript",
    ".go": "Go",
    ".rs": "Rust",
    ".java": "Java",
    ".kt": "Kotlin",
    ".cs": "C#",
    ".rb": "Ruby",
    ".php": "PHP",
    ".c": "C",
    ".cpp": "C++",
    ".cc": "C++",
}
_ASIDE = re.compile(r"(?i)(^|/)(tests?|specs?|docs?|examples?|vendor|bench\w*|\..*)/|[._]test\.")
_ODD_LEG = re.compile(rf"{OTHER_BUILD.pattern}|aarch64|\barm|i[36]86|mips|riscv|s390|musl|wasm")
_MAIN = re.compile(r"ci|tests?|main|build")
_SIDE_JOB = re.compile(
    r"(?i)msrv|minim|min.ver|lowest|oldest|\bold\b|cover|nightly|miri|\btypes\b|native|deploy|publish"
    r"|fuzz|bench|analy|codeql|docs|document|manpage|32.?bit|docker|windows|sanitiz"
)
_ENDS_A_STATEMENT = re.compile(rb"(?m)^(?:[ \t]*(?:\}|end)|import \w+|from [\w.]+ import \w+)$")


@dataclass(frozen=True)
class Place:
    """A job, or one line of one of its steps."""

    path: str  # of the CI file
    job: JobDefinition
    step: str = ""
    command: str = ""

    @property
    def name(self) -> str:
        return listed_name(self.job)


@dataclass
class Project:
    root: Path
    elsewhere: Elsewhere = OFFLINE

    @cached_property
    def platform(self) -> str:
        return "gitlab" if (self.root / GITLAB_FILE).exists() else "github"

    @cached_property
    def committed_at(self) -> str:
        seconds = int(Git(self.root).text("log", "-1", "--format=%ct"))
        return timestamp(datetime.fromtimestamp(seconds, UTC))

    @cached_property
    def language(self) -> str:
        names = Counter(LANGUAGES.get(PurePath(path).suffix) for path in self._files)
        return next((name for name, _ in names.most_common() if name), "other")

    @cached_property
    def main_job(self) -> Place | None:
        """The first Linux job that tests, going by its commands and then by its name."""

        def rank(place: Place) -> tuple[bool, ...]:
            steps = self._reader.steps(place.job)
            job, file = place.job, PurePath(place.path).name.lower()
            named = kind_by_name(job.key) | kind_by_name(job.name)
            tests = any(step.has(Kind.TEST, but_not=Kind.DEPLOY) for step in steps)
            # A job that could not be read may test too, if it is named for that or for building.
            is_unread = job.obstacle or any(
                s.step.shell or s.has(Kind.BUILD | Kind.UNREAD, Kind.DEPLOY) for s in steps
            )
            may_test = tests or bool(is_unread and named & (Kind.TEST | Kind.BUILD))
            is_usual = not _SIDE_JOB.search(f"{job.key} {job.name}")
            is_main = [bool(_MAIN.fullmatch(name)) for name in (file.partition(".")[0], job.key)]
            return (
                may_test and is_usual,
                tests,
                is_usual,
                bool(is_unread) or tests,
                *is_main,
                Kind.TEST in named,
            )

        return max(self._jobs, key=rank, default=None)

    @cached_property
    def format_step(self) -> Place | None:
        """The first line that starts a formatter, or else a linter that can fix. One that only
        rewrites files cannot fail for them, and comes last."""
        lines = [each for each in self._lines_with_tools() if "--help" not in each[0].command]
        lines.sort(key=lambda each: each[2])
        formatters = (place for place, tool, _ in lines if tool.role is Role.FORMAT)
        linters = (place for place, tool, _ in lines if tool.role is Role.LINT and tool.fix)
        return next(formatters, None) or next(linters, None)

    def formatting_breaks(self) -> Iterator[tuple[str, bytes]]:
        """Source files, each with spaces at the end of one line and blank lines after it."""
        own = [p for p in self._files if LANGUAGES.get(PurePath(p).suffix) == self.language]
        for path in sorted(own, key=lambda path: (bool(_ASIDE.search(path)), "src/" not in path)):
            content = (self.root / path).read_bytes()
            broken = _ENDS_A_STATEMENT.sub(rb"\g<0>   \n\n\n\n", content, count=1)
            if broken != content:
                yield path, broken

    @cached_property
    def _files(self) -> list[str]:
        return Git(self.root).text("ls-files", "-z").split("\0")[:-1]

    @cached_property
    def _reader(self) -> StepReader:
        return StepReader(folder_reader(self.root), self._files, in_ci=True)

    def legs_of(self, place: Place) -> list[Place]:
        return self._legs[place.path, place.job.key]

    @cached_property
    def _jobs(self) -> list[Place]:
        return list(map(_usual_leg, self._legs.values()))

    @cached_property
    def _legs(self) -> dict[tuple[str, str], list[Place]]:
        legs = defaultdict(list)
        for path, job in project_jobs(self.root, self.elsewhere):
            is_this_forges = (path == GITLAB_FILE) == (self.platform == "gitlab")
            if is_this_forges and job.system == "Linux" and not (job.optional or job.deploys):
                legs[path, job.key].append(Place(path, job))
        return legs

    def _lines_with_tools(self) -> Iterator[tuple]:
        # Many matrices lint on one leg alone.
        for place in (*self._jobs, *(leg for legs in self._legs.values() for leg in legs)):
            for each in self._reader.steps(place.job):
                for line in () if each.step.skipped or each.step.optional else each.own_lines:
                    found = Place(place.path, place.job, each.step.name, line.statement.text)
                    tools = (tool_for(command.work) for command in line.reading.commands)
                    only_writes = Kind.LINT not in line.kind
                    yield from ((found, tool, only_writes) for tool in tools if tool)


def _usual_leg(legs: list[Place]) -> Place:
    """A matrix's commonest kind of leg, at the middle one of its versions: those at the ends are
    the oldest and the newest. One for the stable release comes before those."""
    ordinary = [leg for leg in legs if not _ODD_LEG.search(leg.name)] or legs
    ordinary = [leg for leg in ordinary if "stable" in leg.name] or ordinary
    variants = [re.sub(r"[\d.]", "", leg.name) for leg in ordinary]
    alike = [leg for leg, each in zip(ordinary, variants, strict=True) if each == mode(variants)]
    return alike[len(alike) // 2]

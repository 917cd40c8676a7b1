"""The packages whose new versions may be behind a failure, and what a model is told of them."""

import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from stitch_action.dependencies.bounds import Manifest
from stitch_action.dependencies.changelogs import entries_between
from stitch_action.dependencies.ecosystems import PYPI, Ecosystem, ecosystem_of
from stitch_action.dependencies.locking import is_locked
from stitch_action.dependencies.moves import Drift, Move, describe, moves_in
from stitch_action.dependencies.patches import may_hold_versions
from stitch_action.dependencies.releases import Releases, download
from stitch_action.dependencies.specs import is_range, same_package
from stitch_action.dependencies.unlogged import unlogged_moves
from stitch_action.diagnosis import PathIndex
from stitch_action.failures import Diagnosis
from stitch_action.project_files import decoded
from stitch_action.repair.context.changed_definitions import changed_definitions
from stitch_action.repair.patch import PatchState
from stitch_action.repair.suspect import Suspect
from stitch_action.repair.task import RepairTask, Section
from stitch_action.results import Progress
from stitch_action.tools import is_lock_file

MAX_DOWNLOADS = 2
MAX_MANIFESTS = 100
MAX_FILES = 6
MAX_NAMES = 20
CHANGELOG_CHARS, DEFINITION_CHARS = 1500, 2500  # for all packages together
_WORD = re.compile(r"[A-Za-z_]\w{2,}")
# In a message, a name is quoted, called, a member, or spelt as no word is.
_NAME_IN_MESSAGE = re.compile(r"(?<=['\"`.:])[A-Za-z_]\w++|\b\w++(?=\()|\b[A-Za-z]\w*?[_A-Z]\w++")
_PLACE = re.compile(r'([\w./-]++)(?:", line |:)(\d++)')
_COMMON = {*keyword.kwlist, "self", "const", "let", "var", "new", "func", "use", "require"}


def update_of(task: RepairTask) -> list[Move]:
    """Every version that the task's branch moves, in any file that may hold one."""
    return _moves_of(Suspect(task, PatchState(task.workspace)), may_hold_versions)


def _moves_of(suspect: Suspect, is_wanted: Callable[[str], object]) -> list[Move]:
    change = suspect.change
    return (
        list(moves_in(suspect.files(change, [*filter(is_wanted, change.paths)]))) if change else []
    )


class MovedPackages:
    """Reads and downloads nothing until it is asked."""

    def __init__(self, task: RepairTask, suspect: Suspect, progress: Progress) -> None:
        self._task, self._suspect, self._progress = task, suspect, progress
        self._releases: dict[tuple[object, ...], Releases] = {}

    @cached_property
    def drift(self) -> Drift:
        """The task's, with what the registries add to the logs."""
        task, drift = self._task, self._task.drift()
        if not (task.diagnosis and task.is_ci_job):
            return drift
        unlocked = (each for each in self.manifests if not is_locked(task.workspace, each.path))
        found = list(unlogged_moves(drift, unlocked, _messages(task.diagnosis)))
        return replace(drift, moves=[*drift.moves, *found], is_only_change=True) if found else drift

    @cached_property
    def drifted(self) -> list[Move]:
        """Those that moved since the job last passed, though no file asked for it."""
        moves = self.drift.moves
        asked = {same_package(move.name) for move in self._updated} if moves else set()
        return [move for move in moves if same_package(move.name) not in asked]

    @cached_property
    def manifests(self) -> list[Manifest]:
        """Those nearest to the check's folder come first."""
        workspace, checks = self._task.workspace, self._task.usable_checks
        folder = f"{checks[0].cwd}/".removeprefix("./") if checks else ""
        paths = [
            path for path in workspace.files() if ecosystem_of(path) and not is_lock_file(path)
        ]
        paths.sort(key=lambda path: (not path.startswith(folder), path.count("/"), len(path)))
        texts = ((path, workspace.read(path) or b"") for path in paths[:MAX_MANIFESTS])
        return [Manifest(path, text.decode(errors="surrogateescape")) for path, text in texts]

    def declaring(self, move: Move) -> list[Manifest]:
        return [manifest for manifest in self.manifests if manifest.declares(move.name)]

    def suspects(self, moves: Sequence[Move], diagnosis: Diagnosis) -> list[Move]:
        """Those that the failure or its files name. Then those that the project declares, unless
        a change to the repository explains the failure better."""
        if not moves:
            return []
        said = _messages(diagnosis)
        code = "\n".join(line for lines, _ in self._failing_files(diagnosis) for line in lines)
        named = [move for text in (said, code) for move in moves if move.is_named_in(text)]
        others = (move for move in moves if move.path or self.drift.is_only_change)
        return list(dict.fromkeys([*named, *filter(self.declaring, others)]))

    def ecosystem_of(self, move: Move) -> Ecosystem | None:
        """None for a package that only a log speaks of, which is never downloaded or installed."""
        if path := move.path or next((each.path for each in self.declaring(move)), ""):
            return ecosystem_of(path)
        runner, checks = self._task.runner, self._task.usable_checks
        asking = "python -c 'import sys, importlib.metadata as m; m.version(sys.argv[1])'"
        if not (runner and checks and re.fullmatch(PYPI.name, move.name)):
            return None
        return PYPI if runner.run(checks[0], f"{asking} {move.name}").passed else None

    def evidence(self, diagnosis: Diagnosis) -> Iterator[Section]:
        """The task's own further evidence, and then that about packages."""
        yield from self._task.more_evidence(diagnosis)
        drifted = self.suspects(self.drifted, diagnosis)
        updated = self.suspects(self._updated, diagnosis)
        if updated:
            title = "dependencies that the change updates: keep them, and adapt the code"
            yield Section(title, describe(updated))
        if drifted:
            title = "dependencies that moved since the job last passed: adapt the code if you can"
            yield Section(title, describe(drifted))
        chosen = self.suspects([*updated, *drifted], diagnosis)[:MAX_DOWNLOADS]
        for move in chosen:
            yield from self._about(move, diagnosis, len(chosen))

    @cached_property
    def _updated(self) -> list[Move]:
        """Those that the suspect change moved, each once, as exactly as a file or the log says."""
        task, found = self._task, dict[str, Move]()
        if self.drift.is_only_change:
            return []
        versions = task.diagnosis.tool_versions if task.diagnosis else {}
        logged = {same_package(name): version for name, version in versions.items()}
        moves = [move for move in _moves_of(self._suspect, ecosystem_of) if move.old]
        own = {(move.old, move.new) for move in moves if move.name == "version"}
        for move in (move for move in moves if (move.old, move.new) not in own):
            name = same_package(move.name)
            exact = replace(move, new=logged.get(name, move.new)) if is_range(move.new) else move
            found.setdefault(name, exact)
        return list(found.values())

    def _about(self, move: Move, diagnosis: Diagnosis, sharing: int) -> Iterator[Section]:
        runner, checks = self._task.runner, self._task.usable_checks
        if not (runner and checks and (ecosystem := self.ecosystem_of(move))):
            return
        names = self._names(move, diagnosis)
        if (key := (move, *names)) not in self._releases:
            self._progress(f"Reading {move}")
            self._releases[key] = download(runner, checks[0], ecosystem, move, names)
        releases = self._releases[key]
        room = CHANGELOG_CHARS // sharing
        if entries := entries_between(releases.changelogs, move.old, move.new, names, room):
            yield Section(f"changelog of {move}", entries)
        room = DEFINITION_CHARS // sharing
        if definitions := changed_definitions(releases, names, ecosystem.sources, room):
            yield Section(f"definitions that changed in {move}", definitions)

    def _names(self, move: Move, diagnosis: Diagnosis) -> list[str]:
        """Those in the failure's messages, then on its lines, then where the package is named."""
        files = self._failing_files(diagnosis)
        failing = [lines[n - 1] for lines, numbers in files for n in numbers if n <= len(lines)]
        uses = [line for lines, _ in files for line in lines if move.is_named_in(line)]
        if not uses:
            module = same_package(move.name).replace("-", ".")
            importing = rf"^\s*(import|from|use|const) .*\b{module}\b"
            uses = self._task.workspace.search("-hIiE", "-e", importing).split("\n")[:MAX_NAMES]
        said = (each.error_message for each in diagnosis.failures)
        names = _NAME_IN_MESSAGE.findall("\n".join(said)[:4000] or diagnosis.cause)
        names += _WORD.findall("\n".join(line[:200] for line in [*failing, *uses]))
        return [name for name in dict.fromkeys(names) if name not in _COMMON][:MAX_NAMES]

    def _failing_files(self, diagnosis: Diagnosis) -> list[tuple[list[str], list[int]]]:
        """The lines of each of the project's files that the failure points at, and where."""
        places: dict[str, list[int]] = {}
        for failure in diagnosis.failures[:MAX_FILES]:
            for path, line in _PLACE.findall(f"{failure.place}\n{failure.stack_trace}"):
                places.setdefault(self._index.resolve(path, ".") or "", []).append(int(line))
        contents = ((self._task.workspace.read(path), places[path]) for path in places if path)
        return [(decoded(text).split("\n"), lines) for text, lines in contents if text][:MAX_FILES]

    @cached_property
    def _index(self) -> PathIndex:
        return PathIndex(self._task.workspace.files())


def _messages(diagnosis: Diagnosis) -> str:
    """Not the excerpt, where possible: it may list every package that was installed."""
    said = (f"{each.error_message}\n{each.stack_trace}" for each in diagnosis.failures)
    return "\n".join(said) or diagnosis.excerpt

"""The patch that a repair builds up in its workspace, and the snapshots that it can go back to."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from stitch_action.git.changes import FileChange
from stitch_action.git.workspace import Snapshot, Workspace
from stitch_action.guard import is_generated


class PatchState:
    """Every change to the workspace goes through here, so `now` is known without a snapshot."""

    def __init__(self, workspace: Workspace, baseline: Snapshot | None = None) -> None:
        """`baseline` is from before the earlier attempts that the workspace already holds."""
        self.workspace = workspace
        self._baseline = baseline
        self._given = workspace.snapshot()
        self._installed: set[str] = set()
        self.start = self._given  # no patch yet
        self.after_fixers = self._given  # with what the project's tools fixed
        self.kept = self._given  # and with each model patch that fixed part of the failures
        self.now = self._given

    def changes(self, since: Snapshot) -> list[FileChange]:
        return [] if since == self.now else self.workspace.changes(since, self.now)

    def paths(self, since: Snapshot) -> list[str]:
        return [change.path for change in self.changes(since)]

    def model_changes(self) -> list[FileChange]:
        """What the guard judges as a model's work: every attempt so far, and no tool's changes."""
        changes = {change.path: change for change in self.changes(self.after_fixers)}
        if self._baseline:
            earlier = {c.path for c in self.workspace.changes(self._baseline, self._given)}
            changes = {path: c for path, c in changes.items() if path not in earlier}
            changes |= {c.path: c for c in self.changes(self._baseline) if c.path in earlier}
        elif self.kept == self.after_fixers:
            return list(changes.values())
        # A model cannot edit a generated file, so one in an earlier attempt was a tool's work.
        latest = set(self.paths(self.kept))
        return [
            change
            for path, change in sorted(changes.items())
            if path in latest or not is_generated(path, change.after or b"")
        ]

    def write(self, contents: Mapping[str, bytes | None]) -> None:
        """Writes all of the files or none. None deletes one."""
        before = self.now
        try:
            with self.editing():
                for path, content in contents.items():
                    self.workspace.write(path, content)
        except Exception:
            self.reset(before)
            raise

    def apply(self, diff: str) -> bool:
        with self.editing():
            return self.workspace.apply(diff)

    def reset(self, snapshot: Snapshot) -> None:
        if snapshot != self.now:
            self.workspace.restore(snapshot)
            self.now = snapshot

    def revert(self, paths: Collection[str]) -> None:
        """Takes these files out of the patch."""
        with self.editing():
            self.workspace.restore(self.start, paths)

    @contextmanager
    def editing(self) -> Iterator[None]:
        """What changes in this block becomes part of the patch."""
        try:
            yield
        finally:
            self.now = self.workspace.snapshot()

    @contextmanager
    def temporarily(self) -> Iterator[None]:
        """What changes in this block is undone at its end."""
        before = self.now
        try:
            yield
        finally:
            self.workspace.restore(before)
            self.now = before

    @contextmanager
    def installing(self) -> Iterator[None]:
        """For install steps, which run before any patch. Their new files stay until the repair
        ends, outside the patch. Their other changes are undone."""
        with self.editing():
            yield
        changes = self.changes(self.start)
        self._installed = {change.path for change in changes if change.before is None}
        if changed := {change.path for change in changes} - self._installed:
            self.revert(changed)
        self.start = self.after_fixers = self.kept = self.now

    def close(self, *, keep: bool) -> None:
        """Leaves the workspace as it was given, with or without the patch."""
        if not keep:
            self.reset(self._given)
        elif self._installed:
            self.workspace.restore(self._given, self._installed)

"""The ledger: what has been tried and spent, kept in the repository under refs/notes/stitch.

The note on a failed commit is one JSON object a line. It holds no code and no log text.
"""

import contextlib
import random
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from stitch_action.lifecycle.remote import AUTHOR, LostRaceError, PushError, Remote
from stitch_action.lifecycle.screening import FIX_BRANCH_PREFIX
from stitch_action.report.history import Record
from stitch_action.results import Usage
from stitch_action.times import timestamp

REF = "refs/notes/stitch"
MAX_RACES = 12


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    version: int = 1
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    at: str = Field(default_factory=timestamp)
    # call: a model call.  attempt: a model's patch.  branch: the name of the commit's fix branch.
    # outcome: how a failure was left.  told: the channels heard.  merged: a fix ended the failure.
    kind: Literal["call", "attempt", "branch", "outcome", "told", "merged"]
    branch: str
    commit: str = Field(pattern=r"^[0-9a-f]+$")  # what reaches git as an argument is checked
    run: int = 0  # the failed run that stitch was handling
    fingerprint: str = ""
    error_type: str = ""
    status: str = ""
    code: str = ""
    proof: str = ""
    source: str = ""
    fix_branch: str = Field(default="", pattern=rf"^({FIX_BRANCH_PREFIX}[0-9]+)?$")
    fix_commit: str = Field(default="", pattern=r"^[0-9a-f]*$")  # the fix branch's tip, then
    prompt_tokens: int = Field(default=0, ge=0)
    completion_tokens: int = Field(default=0, ge=0)
    cost_usd: float | None = Field(default=0.0, ge=0, allow_inf_nan=False)

    def is_duplicate_of(self, other: "Entry") -> bool:
        return self == other.model_copy(update={"id": self.id, "at": self.at, "run": self.run})

    @property
    def usage(self) -> Usage:
        calls = int(self.kind == "call")
        return Usage(self.prompt_tokens, self.completion_tokens, self.cost_usd, model_calls=calls)


class Ledger:
    def __init__(self, remote: Remote, *, read_only: bool = False) -> None:
        self._remote = remote
        self._read_only = read_only  # or a note could not be pushed
        self._tip: str | None = None
        self._notes: dict[str, bytes] = {}  # by path, which `git notes` may have split into folders
        self._stored: list[Entry] = []
        self._unstored: list[Entry] = []
        self.usage = Usage()  # of the calls that this process recorded
        self.refresh()

    @property
    def entries(self) -> list[Entry]:
        return sorted(self._stored + self._unstored, key=lambda entry: entry.at)

    def refresh(self) -> None:
        tip = self._remote.fetch_ref(REF)
        if tip == self._tip:
            return
        git = self._remote.git
        rows = [row.split(None, 3) for row in git.fields("ls-tree", "-rz", tip)] if tip else []
        blobs = {path: name for _, kind, name, path in rows if kind == "blob"}
        self._tip = tip
        self._notes = dict(zip(blobs, git.read_objects(list(blobs.values())), strict=True))
        self._stored = [entry for note in self._notes.values() for entry in _parse(note)]

    def add(self, *entries: Entry, unless: Callable[[Entry], bool] = lambda entry: False) -> None:
        """Adds entries about one commit, `unless` an existing entry matches. The test and the
        write are atomic among runners. Entries that cannot be pushed are kept in memory."""
        for race in range(MAX_RACES):
            ours = {entry.id for entry in entries}
            if not entries or any(unless(old) or old.id in ours for old in self.entries):
                return
            if self._read_only:
                break
            try:
                self._push(entries)
                return
            except LostRaceError:
                time.sleep(random.uniform(0, 0.1 * race))
                self.refresh()
            except PushError:
                self._read_only = True
        self._unstored += entries

    def add_call(self, entry: Entry, usage: Usage) -> None:
        self.usage += usage
        self.add(entry)

    def as_history(self) -> Iterator[Record]:
        for entry in self.entries:
            if entry.kind in ("call", "outcome"):
                yield Record(
                    id=entry.id,
                    at=entry.at,
                    repository=self._remote.url,
                    incident=f"{entry.branch} {entry.commit} {entry.fingerprint}",
                    branch=entry.branch,
                    fingerprint=entry.fingerprint,
                    error_type=entry.error_type,
                    status=entry.status,
                    proof=entry.proof,
                    model_calls=entry.usage.model_calls,
                    tokens=entry.usage.total_tokens,
                    cost_usd=entry.cost_usd,
                )

    def _push(self, entries: tuple[Entry, ...]) -> None:
        commit = entries[0].commit
        path = next((path for path in self._notes if path.replace("/", "") == commit), commit)
        lines = [entry.model_dump_json().encode() for entry in entries]
        note = b"\n".join([*self._notes.get(path, b"").splitlines(), *lines, b""])
        parent = f"from {self._tip}\n" if self._tip else ""
        script = (
            f"commit {REF}\ncommitter {AUTHOR[0]} <{AUTHOR[1]}> now\n"
            f"data <<END\nRecord what stitch did\nEND\n{parent}"
            f"M 100644 inline {path}\ndata {len(note)}\n"
        )
        git = self._remote.git
        git.raw(
            "fast-import", "--quiet", "--force", "--date-format=now", stdin=script.encode() + note
        )
        tip = git.text("rev-parse", REF)
        self._remote.push(tip, REF, self._tip)
        self._tip, self._notes[path] = tip, note
        self._stored += entries


def _parse(note: bytes) -> Iterator[Entry]:
    """A line that this release cannot read is passed over, and stays in the note."""
    for line in note.splitlines():
        with contextlib.suppress(ValidationError):
            yield Entry.model_validate_json(line)

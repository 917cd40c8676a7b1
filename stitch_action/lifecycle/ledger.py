"""The ledger: what has been tried and spent, kept in the repository under refs/notes/stitch.

The note on a failed commit is one JSON object a line. It holds no code, and of a log only the
names of flaky tests.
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
from stitch_action.results import Fate, Usage
from stitch_action.times import timestamp

REF = "refs/notes/stitch"
MAX_RACES = 12
_OWN_FIELDS = {"version", "id", "at"}


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    version: int = 2  # 1 is still read
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    at: str = Field(default_factory=timestamp)
    # call: a model call.  attempt: a model's patch.  branch: the name of the commit's fix branch.
    # outcome: how a failure was left.  told: the channels heard.  asked: a `/stitch fix`.
    # flaky: a test passed when it was re-run.  A Fate: what became of the commit's fix.
    kind: Literal["call", "attempt", "branch", "outcome", "told", "asked", "flaky"] | Fate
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
    patch: str = ""  # its id, from `patch_ids`
    failed_at: str = ""  # when the job went red
    test: str = ""
    pull: int = 0  # where a command was given, and in which comment
    comment: int = 0
    prompt_tokens: int = Field(default=0, ge=0)
    completion_tokens: int = Field(default=0, ge=0)
    cost_usd: float | None = Field(default=0.0, ge=0, allow_inf_nan=False)

    def anew(self, **changes: str) -> "Entry":
        """A new entry with the same facts, but for `changes`."""
        return Entry.model_validate(self.model_dump(exclude=_OWN_FIELDS) | changes)

    def is_duplicate_of(self, other: "Entry") -> bool:
        ignored = {*_OWN_FIELDS, "run", "failed_at"}
        return self.model_dump(exclude=ignored) == other.model_dump(exclude=ignored)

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

    @property
    def url(self) -> str:
        return self._remote.url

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
        ours = {entry.id for entry in entries}
        for race in range(MAX_RACES):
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

    def _push(self, entries: tuple[Entry, ...]) -> None:
        commit = entries[0].commit
        path = next((path for path in self._notes if path.replace("/", "") == commit), commit)
        lines = [entry.model_dump_json().encode() for entry in entries]
        note = b"\n".join([*self._notes.get(path, b"").splitlines(), *lines, b""])
        parent = f"from {self._tip}\n" if self._tip else ""
        script = (
            f"commit {REF}\nmark :1\ncommitter {AUTHOR[0]} <{AUTHOR[1]}> now\n"
            f"data <<END\nRecord what stitch did\nEND\n{parent}"
            f"M 100644 inline {path}\ndata {len(note)}\n"
        )
        importing = ("fast-import", "--quiet", "--force", "--date-format=now")
        tip = self._remote.git.text(*importing, stdin=script.encode() + note + b"\nget-mark :1\n")
        self._remote.push(tip, REF, self._tip)
        self._tip, self._notes[path] = tip, note
        self._stored += entries


def _parse(note: bytes) -> Iterator[Entry]:
    """A line that this release cannot read is passed over, and stays in the note."""
    for line in note.splitlines():
        with contextlib.suppress(ValidationError):
            yield Entry.model_validate_json(line)

"""Past outcomes and spend, in SQLite: local runs, and a copy of each repository's ledger."""

import contextlib
import itertools
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

from stitch_action.config.settings import variable
from stitch_action.errors import FixError
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.git.command import Git
from stitch_action.git.patch_ids import patch_id
from stitch_action.redaction import redact
from stitch_action.results import Fate, FixResult
from stitch_action.text import well_formed
from stitch_action.times import timestamp

MAX_PATCH_CHARS = 200_000
MAX_OPEN_PATCHES = 10  # of one folder, that are still followed
# The statements that bring a database from each version to the next.
_MIGRATIONS = (
    (
        """CREATE TABLE IF NOT EXISTS records (
            id TEXT PRIMARY KEY, at TEXT NOT NULL, repository TEXT NOT NULL, incident TEXT NOT NULL,
            branch TEXT NOT NULL, fingerprint TEXT NOT NULL, error_type TEXT NOT NULL,
            status TEXT NOT NULL, proof TEXT NOT NULL, model_calls INTEGER NOT NULL,
            tokens INTEGER NOT NULL, cost_usd REAL, patch TEXT NOT NULL
        )""",
    ),
    (
        "ALTER TABLE records ADD fate TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE records ADD patch_id TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE records ADD written_on TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE records ADD seconds_to_fix REAL",
        "ALTER TABLE records ADD flaky_test TEXT NOT NULL DEFAULT ''",
        "UPDATE records SET fate = 'open' WHERE patch != ''",
    ),
)


@dataclass(frozen=True)
class Record:
    """An outcome, some spend, or both. The records of one failure share an `incident`."""

    id: str
    at: str  # ISO time in UTC, so that it sorts
    repository: str  # a folder, or a web address
    incident: str
    branch: str
    fingerprint: str
    error_type: str
    status: str  # empty where the record only holds spend
    proof: str
    model_calls: int
    tokens: int
    cost_usd: float | None
    patch: str = ""
    fate: str = ""  # a Fate, or "open" for a patch in a folder that is not committed yet
    patch_id: str = ""
    written_on: str = ""  # the commit that was checked out when the patch was written
    seconds_to_fix: float | None = None  # from the red job to the offer
    flaky_test: str = ""  # if it is set, the record says nothing else


def record_local(root: Path | str, result: FixResult, *, was_written: bool = False) -> None:
    """`root` is the folder that was repaired, or a repository's address. `was_written` says that a
    fix is now in that folder."""
    diagnosis, usage = result.diagnosis, result.usage
    if diagnosis is None:
        return
    name, patch = uuid.uuid4().hex, result.diff if _should_cache_patch(result) else ""
    record = Record(
        id=name,
        at=timestamp(),
        repository=root if isinstance(root, str) else str(root.resolve()),
        incident=name,
        branch="",
        fingerprint=diagnosis.fingerprint,
        error_type=diagnosis.error_type,
        status=result.status,
        proof=result.proof,
        model_calls=usage.model_calls,
        tokens=usage.total_tokens,
        cost_usd=usage.cost_usd,
        patch=patch,
        patch_id=patch_id(result.diff),
    )
    if patch and was_written:
        record = replace(record, fate="open", written_on=Git(Path(root)).commit_of("HEAD") or "")
    # In CI the ledger names a flaky test, once its re-run has passed.
    is_flaky = isinstance(root, Path) and diagnosis.error_type == ErrorType.FLAKY
    tests = {redact(each.test_name) for each in diagnosis.failures if each.test_name and is_flaky}
    flaky = (replace(record, id=f"{name} {test}", flaky_test=test) for test in tests)
    with contextlib.suppress(FixError):  # history never stops a fix
        store([record, *flaky])


def record_answer(root: Path, diff: str, *, is_accepted: bool) -> None:
    """Records what the user said to a patch for review."""
    fate: Fate = "applied" if is_accepted else "turned_down"
    with contextlib.suppress(FixError):
        for record in _in_folder(root, "patch_id = ?", patch_id(diff))[:1]:
            set_fate(record, fate)


def set_fate(record: Record, fate: Fate) -> None:
    with _database() as database:
        values = (fate, record.patch_id or patch_id(record.patch), record.id)
        database.execute("UPDATE records SET fate = ?, patch_id = ? WHERE id = ?", values)


def open_patches(root: Path) -> list[Record]:
    return _in_folder(root, "fate = ?", "open")[:MAX_OPEN_PATCHES]


def turned_down_patches(root: Path) -> set[str]:
    """Their ids."""
    return {record.patch_id for record in _in_folder(root, "fate = ?", "turned_down")}


def proven_patches(root: Path) -> Callable[[Diagnosis], list[str]]:
    """Looks up the patches that fixed a failure in this folder before, newest first."""

    def look_up(diagnosis: Diagnosis) -> list[str]:
        records = _in_folder(root, "fingerprint = ? AND patch != ''", diagnosis.fingerprint)
        return list(dict.fromkeys(record.patch for record in records))[:3]

    return look_up


def store(records: Iterable[Record]) -> None:
    """A record that is there already only takes on the new address of its repository, which may
    have several: over SSH or HTTPS, with `.git` or without."""
    placeholders = ", ".join("?" * len(fields(Record)))
    moving = "ON CONFLICT (id) DO UPDATE SET repository = excluded.repository"
    with _database() as database:
        rows = (_row(*astuple(record)) for record in records)
        database.executemany(f"INSERT INTO records VALUES ({placeholders}) {moving}", rows)


def records_since(start: str) -> list[Record]:
    with _database() as database:
        rows = database.execute("SELECT * FROM records WHERE at >= ? ORDER BY at, rowid", (start,))
        return [Record(*row) for row in rows]


def _in_folder(root: Path, condition: str, value: str) -> list[Record]:
    """Newest first. A history that cannot be read has none."""
    query = f"SELECT * FROM records WHERE repository = ? AND {condition} ORDER BY at DESC"
    with contextlib.suppress(FixError), _database() as database:
        return [Record(*row) for row in database.execute(query, _row(str(root.resolve()), value))]
    return []


def _row(*values: object) -> list[object]:
    return [well_formed(value) if isinstance(value, str) else value for value in values]


def _should_cache_patch(result: FixResult) -> bool:
    """Whether to cache the patch: a tool's is free to make again, and a secret is never stored."""
    return (
        (result.status, result.patch_source) == ("fixed", "model")
        and result.proof != "none"
        and len(result.diff) <= MAX_PATCH_CHARS
        and well_formed(redact(result.diff)) == result.diff
    )


def _location() -> Path:
    if chosen := variable("STITCH_HISTORY_PATH"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_data_path("stitch") / "history.db"


@contextlib.contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = _location()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(path, timeout=10)) as database, database:
            if _version(database) != len(_MIGRATIONS):
                _migrate(database, path)
            yield database
    except (OSError, sqlite3.Error) as error:
        remedy = "Set STITCH_HISTORY_PATH to a file that stitch may write."
        raise FixError(f"The history at {path} cannot be used: {error}. {remedy}") from None


def _migrate(database: sqlite3.Connection, path: Path) -> None:
    database.execute("BEGIN IMMEDIATE")  # another run may be about to do the same
    version = _version(database)
    if version > len(_MIGRATIONS):
        raise FixError(f"{path} was written by a newer stitch. Upgrade stitch to read it.")
    if version == 0:
        path.chmod(0o600)  # it holds patches of private code
    for statement in itertools.chain(*_MIGRATIONS[version:]):
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
    database.commit()


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])

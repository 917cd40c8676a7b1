"""Past outcomes and spend, in SQLite: local runs, and a copy of each repository's ledger."""

import contextlib
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from stitch_action.config.settings import variable
from stitch_action.errors import FixError
from stitch_action.failures import Diagnosis
from stitch_action.redaction import redact
from stitch_action.results import FixResult
from stitch_action.text import well_formed
from stitch_action.times import timestamp

SCHEMA_VERSION = 1
MAX_PATCH_CHARS = 200_000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (
    id TEXT PRIMARY KEY, at TEXT NOT NULL, repository TEXT NOT NULL, incident TEXT NOT NULL,
    branch TEXT NOT NULL, fingerprint TEXT NOT NULL, error_type TEXT NOT NULL,
    status TEXT NOT NULL, proof TEXT NOT NULL, model_calls INTEGER NOT NULL,
    tokens INTEGER NOT NULL, cost_usd REAL, patch TEXT NOT NULL
)
"""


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


def record_local(root: Path | str, result: FixResult) -> None:
    """`root` is the folder that was repaired, or a repository's address."""
    diagnosis, usage = result.diagnosis, result.usage
    if diagnosis is None:
        return
    name = uuid.uuid4().hex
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
        patch=result.diff if _should_cache_patch(result) else "",
    )
    with contextlib.suppress(FixError):  # history never stops a fix
        store([record])


def proven_patches(root: Path) -> Callable[[Diagnosis], list[str]]:
    """Looks up the patches that fixed a failure in this folder before, newest first."""
    query = (
        "SELECT patch FROM records WHERE repository = ? AND fingerprint = ? AND patch != ''"
        " GROUP BY patch ORDER BY max(at) DESC LIMIT 3"
    )

    def look_up(diagnosis: Diagnosis) -> list[str]:
        with contextlib.suppress(FixError), _database() as database:
            rows = database.execute(query, _row(str(root.resolve()), diagnosis.fingerprint))
            return [patch for (patch,) in rows]
        return []

    return look_up


def store(records: Iterable[Record]) -> None:
    placeholders = ", ".join("?" * len(fields(Record)))
    with _database() as database:
        rows = (_row(*astuple(record)) for record in records)
        database.executemany(f"INSERT OR IGNORE INTO records VALUES ({placeholders})", rows)


def records_since(start: str) -> list[Record]:
    with _database() as database:
        rows = database.execute("SELECT * FROM records WHERE at >= ? ORDER BY at, rowid", (start,))
        return [Record(*row) for row in rows]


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
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise FixError(f"{path} was written by a newer stitch. Upgrade stitch to read it.")
            if version == 0:
                path.chmod(0o600)  # it holds patches of private code
                database.execute(_SCHEMA)
                database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
            yield database
    except (OSError, sqlite3.Error) as error:
        remedy = "Set STITCH_HISTORY_PATH to a file that stitch may write."
        raise FixError(f"The history at {path} cannot be used: {error}. {remedy}") from None

"""Copies a repository's ledger into the local history."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from stitch_action.config.settings import without_sign_in
from stitch_action.errors import FixError
from stitch_action.forges.servers import git_token_for
from stitch_action.git.command import Git
from stitch_action.lifecycle.connection import Connection
from stitch_action.lifecycle.ledger import Entry, Ledger
from stitch_action.lifecycle.offers import offers_patch, read_offers
from stitch_action.lifecycle.remote import Remote
from stitch_action.report import history


def copy_ledger_of(checkout: Path) -> str | None:
    """Reads it from `origin`, as the user, without touching the checkout. Returns the address under
    which it is kept, or None if there is no such remote."""
    found = Git(checkout).attempt("remote", "get-url", "origin")
    if found.returncode:
        return None
    url = found.stdout.decode(errors="replace").strip()
    parts = urlsplit(url)
    user, token = "oauth2", parts.password or git_token_for(url)
    if parts.scheme in ("http", "https") and parts.username:
        user, token = parts.username, token or parts.username
        url = without_sign_in(url)
    elif (checkout / url).is_dir():
        url = str((checkout / url).resolve())
    with tempfile.TemporaryDirectory(prefix="stitch-") as scratch:
        store = Path(scratch, "ledger")
        access = Git(store).with_token(url, user, token) if token else None
        history.store(_records(Ledger(Remote(store, url, access), read_only=True)))
    return url


def save_history(connection: Connection) -> None:
    """Copies the ledger, if this invocation has read it."""
    if connection.has_opened_ledger and not connection.settings.dry_run:
        with contextlib.suppress(FixError):  # history never stops a fix
            history.store(_records(connection.ledger))


def _records(ledger: Ledger) -> Iterator[history.Record]:
    for entry in ledger.entries:
        if entry.kind in ("call", "outcome", "flaky"):
            yield _record(ledger, entry)
    for offer in read_offers(ledger.entries):
        if offer.fate and offer.stands:
            last = _record(ledger, offer.outcomes[-1])
            yield replace(last, id=f"{last.id} {offer.fate}", fate=offer.fate)


def _record(ledger: Ledger, entry: Entry) -> history.Record:
    return history.Record(
        id=entry.id,
        at=entry.at,
        repository=ledger.url,
        incident=f"{entry.branch} {entry.commit} {entry.fingerprint}",
        branch=entry.branch,
        fingerprint=entry.fingerprint,
        error_type=entry.error_type,
        status=entry.status,
        proof=entry.proof,
        model_calls=entry.usage.model_calls,
        tokens=entry.usage.total_tokens,
        cost_usd=entry.cost_usd,
        seconds_to_fix=_seconds_since_red(entry) if offers_patch(entry) else None,
        flaky_test=entry.test,
    )


def _seconds_since_red(entry: Entry) -> float | None:
    with contextlib.suppress(ValueError, TypeError):  # the forge gave no time
        waited = datetime.fromisoformat(entry.at) - datetime.fromisoformat(entry.failed_at)
        return max(waited.total_seconds(), 0)
    return None

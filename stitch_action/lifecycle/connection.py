"""A repository as stitch reaches it: its settings, its API, git and the ledger."""

import contextlib
import functools
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from stitch_action.config.loading import read_config
from stitch_action.config.settings import Settings, resolve_settings, secret, variable
from stitch_action.forges.protocol import Forge
from stitch_action.git.command import Git
from stitch_action.lifecycle.ledger import Ledger
from stitch_action.lifecycle.options import Options
from stitch_action.lifecycle.remote import Remote
from stitch_action.lifecycle.screening import FIX_BRANCH_PREFIX
from stitch_action.network import CA_VARIABLES
from stitch_action.results import PatchSource, Usage


@dataclass(frozen=True)
class Connection:
    """git and the ledger open on first use, so a re-run needs neither."""

    forge: Forge
    settings: Settings
    options: Options
    scratch: Path

    @property
    def token_starts_ci(self) -> bool | None:
        """Whether a push starts CI. None if unknown: an App's token looks like the workflow's
        own, whose pushes start nothing. The action passes the workflow's token, to compare."""
        if self.forge.platform == "gitlab" or not self.forge.token.startswith("ghs_"):
            return True
        workflow_token = secret("STITCH_WORKFLOW_TOKEN")
        return None if workflow_token is None else workflow_token != self.forge.token

    @functools.cached_property
    def remote(self) -> Remote:
        return self._connect("code")

    @functools.cached_property
    def ledger(self) -> Ledger:
        return Ledger(self._connect("ledger"), read_only=self.settings.dry_run)

    @property
    def has_opened_ledger(self) -> bool:
        return "ledger" in vars(self)

    @property
    def may_have_fixes(self) -> bool:
        """False if there is plainly nothing to clean up, so that git can stay closed."""
        deliveries = map(self.settings.config.delivery_for, get_args(PatchSource))
        return self.has_opened_ledger or "comment" in deliveries or self._has_fix_branches

    @functools.cached_property
    def _has_fix_branches(self) -> bool:
        return self.forge.has_branches(FIX_BRANCH_PREFIX)

    @property
    def usage(self) -> Usage:
        """What this invocation has spent."""
        return self.ledger.usage if self.has_opened_ledger else Usage()

    def progress(self, stage: str) -> None:
        self.options.progress(stage)

    def _connect(self, name: str) -> Remote:
        url, store = self.forge.repository().clone_url, self.scratch / name
        # git has a variable of its own for the certificates that the API clients trust.
        names = (*CA_VARIABLES, "GIT_SSL_CAINFO")
        bundles = [Path(path) for path in map(variable, names) if path and Path(path).is_file()]
        env = {}
        if bundles:
            joined = self.scratch / "certificates.pem"
            joined.write_bytes(b"\n".join(bundle.read_bytes() for bundle in set(bundles)))
            env["GIT_SSL_CAINFO"] = os.fspath(joined)
        access = Git(store, env).with_token(url, self.forge.git_user, self.forge.token)
        return Remote(store, url, access)


@contextlib.contextmanager
def connect(forge: Forge, options: Options) -> Iterator[Connection]:
    default_branch = forge.repository().default_branch
    config = read_config(lambda name: forge.read_file(name, default_branch))
    settings = resolve_settings(config, options.overrides)
    with tempfile.TemporaryDirectory(prefix="stitch-") as scratch:
        yield Connection(forge, settings, options, Path(scratch))

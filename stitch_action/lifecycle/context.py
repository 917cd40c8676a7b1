"""What every action is given: the failed run, the settings, and the connections to the forge."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.ci_config.files import CiFiles
from stitch_action.config.loading import ReadFile
from stitch_action.config.settings import Settings, is_in_ci, secret, variable
from stitch_action.forges.protocol import Forge, PullRequest, Run
from stitch_action.git.command import Git
from stitch_action.lifecycle.ledger import Entry, Ledger
from stitch_action.lifecycle.options import Options
from stitch_action.lifecycle.remote import Remote
from stitch_action.lifecycle.runs import RunCache
from stitch_action.network import CA_VARIABLES
from stitch_action.results import Usage


@dataclass(frozen=True)
class Context:
    """Connections open on first use, so a re-run needs neither git nor the ledger."""

    forge: Forge
    settings: Settings
    options: Options
    origin: Run  # a run that failed on the commit to fix
    woken_by: Run  # `origin`, or a run on its fix branch
    runs: RunCache
    scratch: Path

    @property
    def target(self) -> str:
        """The branch to fix."""
        return self.origin.branch

    @property
    def is_on_default_branch(self) -> bool:
        return self.target == self.forge.repository().default_branch

    @property
    def in_ci(self) -> bool:
        return is_in_ci()

    @property
    def token_starts_ci(self) -> bool | None:
        """Whether a push starts CI. None if unknown: an App's token looks like the workflow's
        own, whose pushes start nothing. The action passes the workflow's token, to compare."""
        if self.forge.platform == "gitlab" or not self.forge.token.startswith("ghs_"):
            return True
        workflow_token = secret("STITCH_WORKFLOW_TOKEN")
        return None if workflow_token is None else workflow_token != self.forge.token

    @functools.cached_property
    def target_pulls(self) -> list[PullRequest]:
        return [] if self.is_on_default_branch else self.forge.pulls_from(self.target)

    @property
    def target_pull(self) -> PullRequest | None:
        """The open pull request whose CI failed."""
        return next((pull for pull in self.target_pulls if pull.state == "open"), None)

    @property
    def base_branch(self) -> str:
        """The branch that the target is to be merged into."""
        return self.target_pull.base if self.target_pull else self.forge.repository().default_branch

    @functools.cached_property
    def read_file(self) -> ReadFile:
        """Reads from the failed commit, without a clone."""
        return functools.cache(lambda path: self.forge.read_file(path, self.origin.sha))

    @functools.cached_property
    def elsewhere(self) -> Elsewhere:
        return self.forge.ci_elsewhere(self.origin.sha)

    @functools.cached_property
    def ci_files(self) -> CiFiles:
        return CiFiles(self.read_file, self.forge.platform, self.elsewhere)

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
    def usage(self) -> Usage:
        """What this invocation has spent."""
        return self.ledger.usage if self.has_opened_ledger else Usage()

    def entry(self, **facts: Any) -> Entry:
        """A ledger entry about the failed commit."""
        return Entry(branch=self.target, commit=self.origin.sha, run=int(self.origin.id), **facts)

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

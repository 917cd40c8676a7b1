"""What every action is given: the failed run, and the connection to its repository."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.ci_config.files import CiFiles
from stitch_action.config.loading import ReadFile
from stitch_action.config.settings import is_in_ci
from stitch_action.forges.protocol import PullRequest, Run
from stitch_action.lifecycle.connection import Connection
from stitch_action.lifecycle.conversation import Conversation
from stitch_action.lifecycle.ledger import Entry
from stitch_action.lifecycle.runs import RunCache


@dataclass(frozen=True)
class Context(Connection):
    origin: Run  # a run that failed on the commit to fix
    woken_by: Run  # `origin`, or a run on its fix branch
    runs: RunCache

    @classmethod
    def of(
        cls, connection: Connection, origin: Run, woken_by: Run, job_id: str | None = None
    ) -> "Context":
        forge, settings, options = connection.forge, connection.settings, connection.options
        runs = RunCache(forge, origin, options.progress, settings.config.jobs, job_id)
        scratch = Path(tempfile.mkdtemp(dir=connection.scratch))
        return cls(forge, settings, options, scratch, origin, woken_by, runs)

    @property
    def target(self) -> str:
        """The branch to fix."""
        return self.origin.branch

    @property
    def is_fork(self) -> bool:
        """A fork's code is never run, and its commits are never pushed."""
        return self.origin.from_fork

    def target_head(self) -> str | None:
        """Where the target is now. A fork's branch shows only through its pull request."""
        if not self.is_fork:
            return self.forge.branch_head(self.target)
        return self.forge.pull(self.target_pull.number).head_sha if self.target_pull else None

    @property
    def is_on_default_branch(self) -> bool:
        return self.target == self.forge.repository().default_branch

    @property
    def in_ci(self) -> bool:
        return is_in_ci()

    @functools.cached_property
    def target_pulls(self) -> list[PullRequest]:
        return [] if self.is_on_default_branch else self.forge.pulls_from(self.target)

    @property
    def target_pull(self) -> PullRequest | None:
        """The open pull request whose CI failed."""
        return next((pull for pull in self.target_pulls if pull.state == "open"), None)

    @functools.cached_property
    def conversation(self) -> Conversation | None:
        """None where there is nowhere to write, and in a dry run."""
        pull = None if self.settings.dry_run else self.target_pull
        return Conversation(self.forge, pull, self.origin.sha) if pull else None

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

    def entry(self, **facts: Any) -> Entry:
        """A ledger entry about the failed commit."""
        return Entry(branch=self.target, commit=self.origin.sha, run=int(self.origin.id), **facts)

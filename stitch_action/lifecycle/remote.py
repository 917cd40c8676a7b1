"""The repository over git: shallow fetches, and pushes that overwrite nothing."""

import contextlib
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from stitch_action.git.command import THROWAWAY, Git, GitError

PAUSES = (0.5, 1.0, 2.0)  # seconds between tries
MERGE_DEPTHS = (20, 200, 2000)
AUTHOR = ("stitch", "stitch@noreply.invalid")
# A failure is retried unless git's message shows that the server understood and said no.
_REFUSAL = re.compile(
    r"\[(remote )?rejected\]|(error:|HTTP) 4(?!08|29)\d\d|Authentication failed|could not read User"
    r"|Permission denied|not found|couldn't find remote ref|not our ref|unadvertised object"
    r"|does not appear to be a git repository|certificate"
)
# The forges report some of their own faults as a rejected ref.
_SERVER_FAULT = re.compile(
    r"Internal Server Error|Internal API|fatal error in commit_refs|unpacker error|\(failure\)"
)
_SETTINGS = (
    *THROWAWAY,
    ("core.autocrlf", "false"),
    ("user.name", AUTHOR[0]),
    ("user.email", AUTHOR[1]),
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "120"),
)


class LostRaceError(Exception):
    """Someone else moved the ref first."""


class PushError(GitError):
    """A push failed on every try. The message holds git's words."""


class PushRefusedError(PushError):
    """The server understood a push and said no, so trying again will not help."""


class Remote:
    def __init__(self, store: Path, url: str, access: Git | None = None) -> None:
        """`access` holds what git needs to reach `url`, beyond the user's own settings."""
        access = access or Git(store)
        store.mkdir()
        self.url = url
        env = {**access.env, "GIT_LFS_SKIP_SMUDGE": "1"}
        self._online = Git(store, env, access.settings + _SETTINGS)
        self.git = Git(store, {"GIT_LFS_SKIP_SMUDGE": "1"}, _SETTINGS)
        self.git.raw("init", "-q", "--bare", "--template=")
        self._present: set[str] = set()

    def refs(self, *patterns: str) -> dict[str, str]:
        listing = self._output("ls-remote", "--", self.url, *patterns)
        return {name: sha for sha, name in re.findall(r"(.+)\t(.+)", listing)}

    def heads(self, *branches: str) -> dict[str, str]:
        """By name, for those that exist. A name may hold a `*`."""
        refs = self.refs(*(f"refs/heads/{name}" for name in branches))
        return {ref.removeprefix("refs/heads/"): sha for ref, sha in refs.items()}

    def fetch(self, *shas: str, depth: int = 1) -> None:
        self._output("fetch", "-q", "--no-tags", f"--depth={depth}", "--", self.url, *shas)

    def fetch_missing(self, *shas: str) -> None:
        unseen = (sha for sha in shas if sha not in self._present)
        if missing := [sha for sha in unseen if not self.git.commit_of(sha)]:
            self.fetch(*missing)
        self._present.update(shas)

    def has_parents(self, sha: str, parents: Sequence[str]) -> bool:
        """Fetches a commit and its parents. False if the server has dropped it."""
        with contextlib.suppress(GitError):
            self.fetch(sha, depth=2)
            return self.git.text("rev-parse", f"{sha}^@").split() == list(parents)
        return False

    def fetch_merge_base(self, one: str, other: str) -> None:
        """Fetches more and more history, until the two commits meet."""
        for depth in MERGE_DEPTHS:
            self.fetch(one, other, depth=depth)
            if self.git.attempt("merge-base", one, other).returncode == 0:
                return

    def merge(self, first: str, second: str, message: str) -> str:
        """Makes a merge commit here. A conflict raises GitError."""
        tree = self.git.text("merge-tree", "--write-tree", first, second)
        return self.git.text("commit-tree", tree, "-p", first, "-p", second, "-m", message)

    def changed_paths(self, before: str, after: str) -> list[str]:
        return self.git.fields("diff-tree", "-r", "-z", "--name-only", before, after)

    def fetch_ref(self, ref: str) -> str | None:
        """Fetches the tip of a ref, if there is such a ref."""
        done = self._with_retries(
            "fetch", "-q", "--no-tags", "--depth=1", "--", self.url, f"+{ref}:{ref}"
        )
        if b"couldn't find remote ref" in done.stderr:
            return None
        if done.returncode:
            raise GitError(f"git could not fetch {ref}: {_message(done)}")
        return self.git.commit_of(ref)

    def push(self, sha: str, ref: str, expected: str | None) -> None:
        """Moves `ref` from `expected`, an ancestor, to `sha`; or creates it, if that is None.

        The lease is a compare-and-swap and forces nothing: without it, a push would bring back a
        branch that someone has just deleted.
        """
        lease = f"--force-with-lease={ref}:{expected or ''}"
        done = self._with_retries("push", "-q", lease, "--", self.url, f"{sha}:{ref}")
        if done.returncode == 0:
            return
        now = self.refs(ref).get(ref)
        if now == (sha or None):  # it took effect, and only the answer was lost
            return
        if now != expected:
            raise LostRaceError
        raise (PushRefusedError if _is_refusal(done) else PushError)(_message(done))

    def delete(self, ref: str, expected: str) -> None:
        self.push("", ref, expected)

    def _output(self, *args: str) -> str:
        done = self._with_retries(*args)
        if done.returncode:
            check_token = "Check that the token may read the repository's contents."
            remedy = check_token if _is_refusal(done) else "Try again later."
            raise GitError(f"git {args[0]} failed: {_message(done)} {remedy}")
        return done.stdout.decode(errors="replace")

    def _with_retries(self, *args: str) -> subprocess.CompletedProcess[bytes]:
        for pause in (*PAUSES, None):
            done = self._online.attempt(*args)
            if pause is None or done.returncode == 0 or _is_refusal(done):
                break
            time.sleep(pause)
        return done


def _is_refusal(done: subprocess.CompletedProcess[bytes]) -> bool:
    said = done.stderr.decode(errors="replace")
    return bool(_REFUSAL.search(said)) and not _SERVER_FAULT.search(said)


def _message(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").splitlines()
    useful = [line for line in lines if not line.startswith(("To ", "hint:", "error: failed to"))]
    return " ".join(" ".join(useful).replace("remote:", "").split())[-600:]

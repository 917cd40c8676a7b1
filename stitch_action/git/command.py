"""Runs git, ignoring the caller's GIT_* variables and the repository's hooks."""

import base64
import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from stitch_action.errors import FixError
from stitch_action.redaction import hold_secret

TIMEOUT_SECONDS = 900
# A git hook's GIT_DIR or GIT_INDEX_FILE would point us at the wrong repository. These only say
# how to reach a server, or where the user's own settings are.
_KEPT_VARIABLES = ("GIT_SSL_", "GIT_SSH", "GIT_PROXY_", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "init.defaultRefFormat": "files",  # stitch writes HEAD and packed-refs in its own repositories
    # The user pointed stitch at this folder; in a container it belongs to another uid.
    "safe.directory": "*",
}
# For a repository that is deleted when stitch ends.
THROWAWAY = (("core.fsync", "none"), ("fastimport.unpackLimit", "0"))
_NO_REDIRECTS = ("http.followRedirects", "false")
_REDIRECTED = re.compile(rb"returned error: 30[1278]")
_CREDENTIAL_HELPER = (
    """!f() { printf 'username=%s\\npassword=%s\\n' "$GIT_USER" "$GIT_TOKEN"; }; f"""
)


class GitError(FixError):
    """git refused. The message holds what it said."""


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    settings: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def attempt(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Runs git and leaves the exit status to the caller."""
        try:
            done = subprocess.run(
                ["git", *args],
                cwd=self.cwd,
                env=self._environment(),
                input=stdin,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {args[0]} gave no answer in {TIMEOUT_SECONDS} s.") from None
        if done.returncode and _NO_REDIRECTS in self.settings and _REDIRECTED.search(done.stderr):
            return self._following_redirects().attempt(*args, stdin=stdin)
        return done

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            raise GitError(f"git {args[0]} failed: {said[-2000:]}")
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return self.raw(*args, stdin=stdin).decode(errors="replace").strip()

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The NUL-separated output of a command that was given -z."""
        return nul_fields(self.raw(*args, stdin=stdin))

    def commit_of(self, revision: str) -> str | None:
        done = self.attempt("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^0")
        return None if done.returncode else done.stdout.decode().strip()

    def head(self) -> str:
        """`ref: BRANCH` or a commit, as in a HEAD file. With a reftable, that file is a dummy."""
        branch = self.attempt("symbolic-ref", "-q", "HEAD").stdout.strip()
        return f"ref: {os.fsdecode(branch)}" if branch else self.commit_of("HEAD") or ""

    def file_at(self, revision: str, path: str) -> bytes | None:
        done = self.attempt("cat-file", "blob", f"{revision}:{path}")
        return None if done.returncode else done.stdout

    def read_objects(self, names: list[str]) -> list[bytes]:
        """The contents of many objects, from one process."""
        if not names:
            return []
        batch = self.raw("cat-file", "--batch", stdin="\n".join([*names, ""]).encode())
        contents, start = [], 0
        for _ in names:
            body = batch.index(b"\n", start) + 1
            end = body + int(batch[start:body].split()[-1])
            contents.append(batch[body:end])
            start = end + 1
        return contents

    def with_env(self, **env: str) -> "Git":
        return Git(self.cwd, {**self.env, **env}, self.settings)

    def with_setting(self, key: str, value: str) -> "Git":
        return replace(self, settings=(*self.settings, (key, value)))

    def in_work_tree(self, folder: Path) -> "Git":
        """The same repository, on the files of another folder."""
        return replace(self.with_env(GIT_WORK_TREE=str(folder)), cwd=folder)

    def with_pathspec_magic(self) -> "Git":
        """A git that reads globs and `:(exclude)` in paths. `check-ignore` runs with no other."""
        return self.with_env(GIT_LITERAL_PATHSPECS="0")

    def paths(self, *names: str) -> list[Path]:
        """Where git keeps its files of these names, such as `index`. Empty outside a repository."""
        asked = (word for name in names for word in ("--git-path", name))
        done = self.attempt("rev-parse", "--path-format=absolute", *asked)
        return [] if done.returncode else list(map(Path, os.fsdecode(done.stdout).splitlines()))

    def with_token(self, url: str, user: str, token: str) -> "Git":
        """A git that signs in to `url`, with the token in its environment alone.

        A header saves a round trip, but git would send it to any host that a redirect names. So
        after a redirect the token comes from a credential helper, which serves one server only.
        """
        credentials = base64.b64encode(f"{user}:{token}".encode()).decode()
        hold_secret(token)
        hold_secret(credentials)
        header, parts = f"http.{url}.extraHeader", urlsplit(url)
        # The empty value drops a header that an earlier checkout left: two make the server refuse.
        sign_in = (
            (header, ""),
            (header, f"Authorization: Basic {credentials}"),
            _NO_REDIRECTS,
            ("credential.helper", ""),
            (f"credential.{parts.scheme}://{parts.netloc}.helper", _CREDENTIAL_HELPER),
        )
        env = {**self.env, "GIT_USER": user, "GIT_TOKEN": token}
        return Git(self.cwd, env, self.settings + sign_in)

    def _following_redirects(self) -> "Git":
        kept = tuple(
            (key, value)
            for key, value in self.settings
            if (key, value) != _NO_REDIRECTS and not value.startswith("Authorization:")
        )
        return replace(self, settings=kept)

    def _environment(self) -> dict[str, str]:
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        settings = [*_SETTINGS.items(), *self.settings]
        for index, (key, value) in enumerate(settings):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return env | {
            "GIT_CONFIG_COUNT": str(len(settings)),
            "GIT_FLUSH": "0",  # output is read at the end, so it need not come line by line
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
            **self.env,
        }


def nul_separated(fields: Iterable[str]) -> bytes:
    """The input of a command that was given -z."""
    return os.fsencode("\0".join([*fields, ""]))


def nul_fields(output: bytes) -> list[str]:
    """The output of a command that was given -z."""
    return os.fsdecode(output).split("\0")[:-1]


def repository_root(folder: Path) -> Path:
    """The top of the git checkout that holds `folder`."""
    if not folder.is_dir():
        raise FixError(f"{folder} is not a folder. Give the path of a git checkout.")
    done = Git(folder).attempt("rev-parse", "--show-toplevel")
    if done.returncode:
        raise FixError(
            f"{folder.resolve()} is not in a git repository. Run stitch in one, or run `git init`."
        )
    return Path(os.fsdecode(done.stdout.rstrip(b"\r\n")))

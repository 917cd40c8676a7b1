"""A private copy of a repository, and a checkout of any of its commits."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from stitch_action.checks import Check, Runner
from stitch_action.config.globs import path_matcher
from stitch_action.config.loading import read_config
from stitch_action.config.settings import is_in_ci
from stitch_action.errors import FixError
from stitch_action.git.command import Git, GitError
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.git.listing import named_in
from stitch_action.git.scratch import ScratchCheckout, scratch_checkout
from stitch_action.results import Progress
from stitch_action.sandbox import LocalRunner, open_sandbox
from stitch_action.sandbox.installed import InstalledPackages
from stitch_action.traces.sources import Folder, GitSource, config_of

_DEPTHS = (16, 128, 1024, 8192, 2**31 - 1)  # the last is git's word for all of it
_EVERY_REF = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# Untracked files that any commit may need. Others, such as build products, belong to one commit.
_NEEDED_BY_ANY_COMMIT = (".env", ".env.*", "_version.py")


class History:
    """The user's repository is cloned, since git's alternates would change its files' dates."""

    def __init__(
        self, source: Folder | GitSource, checkout: ScratchCheckout, commands: Sequence[str]
    ) -> None:
        self._source, self._checkout = source, checkout
        self._store, self.root = checkout.root.parent / "history.git", checkout.root
        self._fetched = ["HEAD"]
        self._only: tuple[str, ...] = ()
        self.git = Git(self._store, {"GIT_DIR": str(self._store)})
        self.folder = source if isinstance(source, Folder) else None
        if isinstance(source, Folder):
            self._copy(source, commands)
            self.git = replace(self.git, settings=_lazy_remote(Git(source.top)))
            self.config, env = config_of(source), self._packages.env
        else:
            self._clone(source)
            self.config, env = read_config(lambda path: self.git.file_at("HEAD", path)), {}
        self.subfolder = self.folder.prefix if self.folder else "."
        self.checks = [Check(command, command, self.subfolder, env) for command in commands]

    def workspace(self) -> FolderWorkspace:
        """A workspace on the commit that is checked out."""
        return FolderWorkspace(self.root, self._checkout.git_on(self.git))

    @contextmanager
    def runner(self) -> Iterator[Runner | None]:
        """With no check, none of the repository's code is run."""
        if not self.checks:
            yield None
        elif self.folder:
            yield LocalRunner(self.root)
        else:
            with open_sandbox(self.root, in_ci=is_in_ci()) as runner:
                yield runner

    def commit(self, revision: str) -> str:
        if isinstance(self._source, Folder):
            found = Git(self._source.top).commit_of(revision)
        else:
            found = self._fetch_commit(revision)
        if not found:
            raise FixError(f"There is no commit {revision} in the repository. Check its name.")
        return found

    def require_range(self, good: str, bad: str) -> None:
        """Every commit between the two must be here with its parents."""

        def is_whole() -> bool:
            return self._cut_off().isdisjoint(self.git.text("rev-list", bad, f"^{good}").split())

        if not (is_whole() or (isinstance(self._source, GitSource) and self._deepen(is_whole))):
            raise FixError("The clone is too shallow for that range. Run `git fetch --unshallow`.")

    def narrow_to(self, subfolder: str) -> None:
        """From now on, a checkout holds nothing beside this folder."""
        self._only = Path(subfolder).parts

    def as_seen(self, commit: str) -> str:
        """The commit itself, or one like it that holds only the folder it was narrowed to."""
        if not self._only:
            return commit
        inside = os.fsdecode(self.git.raw("ls-tree", "-d", commit, "--", "/".join(self._only)))
        tree = inside.split()[2] if inside else self.git.text("mktree")
        for name in reversed(self._only):
            tree = self.git.text("mktree", "-z", stdin=os.fsencode(f"040000 tree {tree}\t{name}\0"))
        identity = (("user.name", "stitch"), ("user.email", "stitch@localhost"))
        git = replace(self.git, settings=identity)
        return git.text("commit-tree", "--no-gpg-sign", "-m", "Copy", tree)

    def check_out(self, commit: str) -> None:
        """Leaves nothing of what was there before, ignored files included."""
        commit = self.as_seen(commit)
        git = self._checkout.check_out(self.git, commit)
        is_local = isinstance(self._source, Folder)
        if is_local:
            rules = [*self._packages.link(), *self._packages.copy(self._loose_files)]
            (self._store / "info").mkdir(exist_ok=True)
            (self._store / "info/exclude").write_bytes(os.fsencode("\n".join([*rules, ""])))
        self._checkout.add_repository(git, share_objects=is_local, only="" if is_local else commit)

    def _copy(self, folder: Folder, commands: Sequence[str]) -> None:
        if not folder.in_git:
            raise FixError(f"{folder.path} is not in a git repository, so it has no history.")
        # Settings in the environment don't reach the serving side, and in a container the
        # repository is another user's.
        serve = "--upload-pack=git -c safe.directory='*' upload-pack"
        cloning = ("clone", "-q", "--mirror", "--no-hardlinks", "--template=", serve)
        Git(self._store.parent).raw(*cloning, "--", str(folder.top), str(self._store))
        own = Git(folder.top)
        untracked = own.fields("ls-files", "-z", "--others", "--directory")
        folders = [path for path in untracked if (folder.top / path).is_dir()]
        self._packages = InstalledPackages(folder.top, folder.path, folders, self._checkout.root)
        # A script that reproduces the bug is often written for the occasion, and never committed.
        named = (place for command in commands for place in named_in(command, folder.path))
        needed = (
            folder.top / path for path in filter(path_matcher(_NEEDED_BY_ANY_COMMIT), untracked)
        )
        tracked = {folder.top / path for path in own.fields("ls-files", "-z")}
        self._loose_files = {*named, *needed} - tracked

    def _clone(self, source: GitSource) -> None:
        cloning = ("clone", "-q", "--bare", "--depth=1", "--no-tags", "--no-local", "--template=")
        try:
            self._signed_in(Git(self._store.parent)).raw(
                *cloning, "--", self._url, str(self._store)
            )
        except GitError as error:
            remedy = "Check the URL, and the token in STITCH_GIT_TOKEN."
            raise FixError(f"{source.url} cannot be cloned ({error}). {remedy}") from None
        self.git.raw("update-ref", "--no-deref", "HEAD", self.commit(source.ref or "HEAD"))

    @property
    def _url(self) -> str:
        assert isinstance(self._source, GitSource)
        return self._source.url

    def _signed_in(self, git: Git) -> Git:
        source = self._source
        if isinstance(source, GitSource) and source.token and re.match("https?:", source.url):
            return git.with_token(source.url, source.user, source.token)
        return git

    def _fetch_commit(self, revision: str) -> str | None:
        """A server gives a branch, a tag or a whole id. The rest takes more of its history."""
        name, steps = re.split(r"(?=[~^]|\Z)", revision.removeprefix("origin/"), maxsplit=1)
        if not re.fullmatch(r"[^-+\s:*][^\s:*]*", name):
            return None
        if name != "HEAD" and not self.git.commit_of(name):
            wanted = f"+{name}:refs/wanted/{len(self._fetched)}"
            try:
                self._fetch(1, [wanted])
                self._fetched.append(wanted)
                name = wanted.partition(":")[2]
            except GitError:
                if not re.fullmatch("[0-9a-f]{4,64}", name):
                    return None
                self._fetched += _EVERY_REF
        if not self.git.commit_of(name + steps):
            self._deepen(lambda: bool(self.git.commit_of(name + steps)))
        return self.git.commit_of(name + steps)

    def _deepen(self, is_enough: Callable[[], bool]) -> bool:
        for depth in _DEPTHS:
            self._fetch(depth, self._fetched)
            if is_enough():
                return True
        return False

    def _fetch(self, depth: int, refs: Sequence[str]) -> None:
        fetching = ("fetch", "-q", "--no-tags", f"--depth={depth}", "--", self._url, *refs)
        self._signed_in(self.git).raw(*fetching)

    def _cut_off(self) -> set[str]:
        """The commits whose parents were not fetched."""
        shallow = self._store / "shallow"
        listed = shallow.read_text().split() if shallow.exists() else []
        commits = zip(listed, self.git.read_objects(listed), strict=True)
        return {name for name, body in commits if b"\nparent " in body.partition(b"\n\n")[0]}


def _lazy_remote(own: Git) -> tuple[tuple[str, str], ...]:
    """A partial clone lacks its old files, so the copy must fetch them from the same place."""
    found = own.attempt("config", "--get-regexp", r"^remote\..*\.promisor$", "true").stdout
    if not found:
        return ()
    remote = os.fsdecode(found).partition(".promisor ")[0]
    url = own.text("config", f"{remote}.url")
    return ("remote.lazy.url", url), ("remote.lazy.promisor", "true")


@contextmanager
def open_history(
    source: Folder | GitSource, commands: Sequence[str], progress: Progress
) -> Iterator[History]:
    progress("Copying the history" if isinstance(source, Folder) else f"Cloning {source.url}")
    with scratch_checkout() as checkout:
        yield History(source, checkout, commands)

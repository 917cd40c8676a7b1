"""A scratch checkout: a temporary folder where repository code may do what it likes."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stitch_action.git.command import Git
from stitch_action.git.files import Stamp, stamp_of
from stitch_action.git.temporary import temporary_folder

# Beside the checkout, which has its project's name. No forge lets such a name end in `.git`.
_PRIVATE = "private.git"


@dataclass(frozen=True)
class ScratchCheckout:
    """Checks expect a repository, so `root` gets a `.git`. stitch never reads that one, since a
    check could have changed it."""

    root: Path  # its parent is private to this checkout too

    def git_on(self, store: Git) -> Git:
        """stitch's own git here: the objects and refs of the bare `store`, with a HEAD and an
        index of its own."""
        places = {
            "GIT_DIR": str(self.root.parent / _PRIVATE),
            "GIT_COMMON_DIR": str(store.cwd),
            "GIT_WORK_TREE": str(self.root),
            "GIT_LFS_SKIP_SMUDGE": "1",
        }
        return Git(self.root, {**store.env, **places}, store.settings)

    def check_out(self, store: Git, commit: str) -> Git:
        """Leaves nothing of what was there before, ignored files and `.git` included."""
        git, own, private = self.git_on(store), self.root / ".git", self.root.parent / _PRIVATE
        if own.is_dir() and not own.is_symlink():
            shutil.rmtree(own)
        own.unlink(missing_ok=True)
        private.mkdir(exist_ok=True)
        (private / "HEAD").write_text(f"{commit}\n")
        (private / "commondir").write_bytes(os.fsencode(store.cwd))
        git.raw("read-tree", "--reset", "-u", commit)
        git.raw("clean", "-ffdxq")
        return git

    def copy_from(self, folder: Path, paths: Iterable[str]) -> dict[str, Stamp | None]:
        """Copies the files that can be read, and returns the stamp that each shares with its copy.
        A link is copied as a link."""
        is_plain: dict[str, bool] = {}
        stamps = {}
        for path in paths:
            parent = path.rpartition("/")[0]
            if parent not in is_plain:
                is_plain[parent] = (folder / parent).resolve() == folder / parent
                if is_plain[parent]:
                    (self.root / parent).mkdir(parents=True, exist_ok=True)
            if is_plain[parent] and _copy(f"{folder}/{path}", f"{self.root}/{path}"):
                stamps[path] = stamp_of(f"{self.root}/{path}")
        return stamps

    def add_repository(self, history: Git, *, share_objects: bool, only: str = "") -> None:
        """Gives the folder a `.git` with the HEAD, refs and index of `history`. Without
        `share_objects` it gets a copy of the objects, for a sandbox that hides `history`: of all
        of them, or `only` of that commit."""
        found = history.paths("objects", "index", "shallow", "info/exclude")
        if not found:
            return
        objects, *files = found
        own = self.root / ".git"
        hashing = history.text("rev-parse", "--show-object-format")
        Git(self.root).raw("init", "-q", "--template=", f"--object-format={hashing}")
        (own / "info").mkdir(exist_ok=True)
        alternates = own / "objects/info/alternates"
        if share_objects:
            alternates.write_bytes(os.fsencode(objects))
        elif only:
            # git moves a new pack from its own repository, which fails across file systems.
            alternates.write_bytes(os.fsencode(objects))
            needed = history.raw("rev-list", "--objects", "--no-walk", only)
            Git(self.root).raw("pack-objects", "-q", str(own / "objects/pack/pack"), stdin=needed)
            alternates.unlink()
        else:
            shutil.copytree(objects, own / "objects", dirs_exist_ok=True)
        for file in (*files, *files[0].parent.glob("sharedindex.*")):
            if file.is_file():
                shutil.copy2(file, own / ("info" if file.name == "exclude" else "."))
        (own / "HEAD").write_bytes(os.fsencode(f"{history.head()}\n"))
        if only:
            (own / "shallow").write_text(f"{only}\n")
        else:
            (own / "packed-refs").write_bytes(history.attempt("show-ref").stdout)

    def add_origin(self, url: str) -> None:
        """A job's checkout has one. Tools read the project's address there, and fetch from it."""
        Git(self.root).raw("remote", "add", "--", "origin", url)


@contextmanager
def scratch_checkout(like: Path | None = None, name: str = "repo") -> Iterator[ScratchCheckout]:
    """Empty at first: fill it with `check_out` or `copy_from`. Its path ends in `like`, so there
    is room above and beside it for what lies around that folder. Or else it ends in `name`."""
    with temporary_folder() as parent:
        root = Path(f"{parent}/files{like}") if like else parent / name
        root.mkdir(parents=True)
        yield ScratchCheckout(root)


def _copy(source: str, target: str) -> bool:
    """The copy is writable, and has the date that the file had before it was read."""
    try:
        status = os.lstat(source)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return False
        shutil.copyfile(source, target, follow_symlinks=False)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError):
        return False
    if stat.S_ISREG(status.st_mode):
        os.chmod(target, status.st_mode & 0o777 | stat.S_IWUSR)  # noqa: PTH101 - a Path is slower
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)
    return True

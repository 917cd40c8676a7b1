"""Where the code comes from: a folder, or a git URL."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from stitch_action.config.globs import literal_glob
from stitch_action.config.loading import CONFIG_NAMES, load_config
from stitch_action.config.schema import Config
from stitch_action.config.settings import secret
from stitch_action.errors import FixError
from stitch_action.git.command import repository_root
from stitch_action.redaction import hold_secret

_URL = re.compile(r"[a-z][a-z+]*://|[\w.-]+@[\w.-]+:")
_SIGN_IN = re.compile(r"(https?://)([^/]*)@(.*)", re.I | re.S)


@dataclass(frozen=True, repr=False)  # the URL may hold a token too
class GitSource:
    """A repository to clone. `token` defaults to STITCH_GIT_TOKEN, `ref` to its default branch."""

    url: str
    token: str | None = None
    ref: str | None = None
    user: str = "x-access-token"  # GitHub and GitLab take any name with a token


@dataclass(frozen=True)
class Folder:
    """The user's own source. Paths are counted from `top`, as `git apply` counts them."""

    path: Path
    top: Path  # of the git checkout that holds it; the folder itself where there is none
    in_git: bool

    @property
    def prefix(self) -> str:
        return self.path.relative_to(self.top).as_posix()


Source = str | os.PathLike[str] | GitSource


def locate(source: Source) -> Folder | GitSource:
    if isinstance(source, str) and _URL.match(source):
        source = GitSource(source)
    return _signed_in(source) if isinstance(source, GitSource) else _folder(Path(source))


def _signed_in(source: GitSource) -> GitSource:
    """Credentials are taken out of the URL, which goes into git's arguments and its config."""
    hold_secret(source.token)
    if ":" not in source.url and Path(source.url).is_dir():  # git will run in another folder
        return replace(source, url=str(Path(source.url).resolve()))
    if found := _SIGN_IN.fullmatch(source.url):
        user, _, password = (unquote(part) for part in found[2].partition(":"))
        token = password or source.token or secret("STITCH_GIT_TOKEN")
        source = replace(source, url=found[1] + found[3], token=token or user)
        return replace(source, user=user) if token and user else source
    return replace(source, token=source.token or secret("STITCH_GIT_TOKEN"))


def _folder(given: Path) -> Folder:
    path = given.expanduser().resolve()
    if not path.is_dir():
        raise FixError(f"{given} is not a folder. Give the folder that holds the source.")
    with suppress(FixError):
        if path.is_relative_to(top := repository_root(path).resolve()):
            return Folder(path, top, in_git=True)
    return Folder(path, path, in_git=False)


def config_of(folder: Folder) -> Config:
    """The repository's settings, or the subfolder's own. A path that either protects stays so."""
    outer = load_config(folder.top)
    if folder.path == folder.top or not any((folder.path / n).is_file() for n in CONFIG_NAMES):
        return outer
    own = load_config(folder.path)

    def from_top(glob: str) -> str:
        if glob.startswith("!"):
            return f"!{from_top(glob[1:])}"
        bare = glob.removeprefix("./")
        is_anchored = "/" in bare.rstrip("/")
        return f"{literal_glob(folder.prefix)}/{bare.lstrip('/')}" if is_anchored else bare

    protected = [*map(from_top, own.validation.protected_paths), *outer.validation.protected_paths]
    validation = own.validation.model_copy(update={"protected_paths": protected})
    never_send = [*map(from_top, own.never_send), *outer.never_send]
    return own.model_copy(update={"never_send": never_send, "validation": validation})

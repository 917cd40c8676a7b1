"""What git ignores in a folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from stitch_action.git.command import Git, nul_fields, nul_separated
from stitch_action.git.not_source import LITTER
from stitch_action.git.store import ObjectStore


def with_ignore_rules(store: ObjectStore, history: Git) -> Git:
    """The store's git, told what the repository ignores beyond its `.gitignore` files."""
    rules = "".join(f"{pattern}\n" for pattern in LITTER).encode()
    for file in filter(Path.is_file, history.paths("info/exclude")):
        rules += file.read_bytes()
    (store.path / "info/exclude").write_bytes(rules)
    named = history.attempt("config", "--path", "core.excludesFile").stdout.rstrip(b"\n")
    if not named:
        return store.git
    return store.git.with_setting("core.excludesFile", str(history.cwd / os.fsdecode(named)))


def ignored_among(git: Git, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that match an ignore rule, tracked or not."""
    asking = git.with_pathspec_magic()
    names = nul_separated(f"./{path}" for path in paths)
    if not names:
        return set()
    done = asking.attempt("check-ignore", "--no-index", "-z", "--stdin", stdin=names)
    return {name.removeprefix("./") for name in nul_fields(done.stdout)}

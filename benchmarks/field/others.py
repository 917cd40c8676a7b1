"""Stands in for github.com where a job reads another repository's workflow, hook or files."""

import os
import shlex
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.git.command import Git
from tests.simulators.core import Simulator

OWN_NAME = "acme/widgets"


class OtherRepositories:
    def __init__(self, folder: Path | None) -> None:
        """Each clone in `folder` is named `owner+name`."""
        found = folder.resolve().glob("*+*") if folder else ()
        self._roots = {root.name.replace("+", "/"): root for root in found}
        self.files_read: dict[tuple[str, str], dict[str, bytes]] = {}  # by repository and ref
        self.elsewhere = Elsewhere(self._read_file)

    def publish_on(self, forge: Simulator) -> None:
        for (repository, ref), files in self.files_read.items():
            forge.publish(repository, files, ref)

    def serve_as_own(self, root: Path) -> None:
        """A job that clones to depth 0 fetches its own history, as a public project's can."""
        self._own.unlink(missing_ok=True)
        self._own.symlink_to(root)

    @contextmanager
    def served_to_git(self, folder: Path) -> Iterator[None]:
        """A sandbox is given no git settings, so a `git` first on PATH leads the clones here."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        git, options = shutil.which("git"), []
        self._own = folder / "served" / OWN_NAME
        self._own.parent.mkdir(parents=True)
        for server in ("github.com", "gitlab.com"):
            rule = f"url.git://127.0.0.1:{port}/{OWN_NAME}.insteadOf=https://{server}/{OWN_NAME}"
            options += ["-c", rule]
        for name, root in self._roots.items():
            for link in (folder / "served" / name, folder / "served" / f"{name}.git"):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(root)
            rule = f"url.git://127.0.0.1:{port}/{name}.insteadOf=https://github.com/{name}"
            options += ["-c", rule]
        (wrapper := folder / "bin/git").parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([git, *options])} "$@"\n')
        wrapper.chmod(0o755)
        os.environ["PATH"] = f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"
        serving = ("--listen=127.0.0.1", f"--port={port}", f"--base-path={folder}/served")
        with subprocess.Popen([git, "daemon", "--export-all", *serving]) as daemon:
            try:
                yield
            finally:
                daemon.terminate()

    def _read_file(self, repository: str, path: str, ref: str) -> bytes | None:
        if root := self._roots.get(repository):
            for name in (ref, f"origin/{ref}"):
                shown = Git(root).attempt("show", "--end-of-options", f"{name}:{path}")
                if shown.returncode == 0:
                    self.files_read.setdefault((repository, ref), {})[path] = shown.stdout
                    return shown.stdout
        return None

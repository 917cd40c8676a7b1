"""`stitch ci` in a process of its own, to be raced or killed, with its imports already paid."""

import contextlib
import json
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        __name__,
        "stitch_action.cli.ci",
        "stitch_action.lifecycle.handlers",
        "stitch_action.forges.github.forge",
        "stitch_action.forges.gitlab.forge",
        "stitch_action.llm.openai_chat",
    ]
)


class Runner:
    def __init__(self, env):
        self._folder = Path(tempfile.mkdtemp(prefix="runner-"))
        self._folder.chmod(0o711)
        env = os.environ | env | {"TMPDIR": str(self._folder)}
        self._process = _CONTEXT.Process(target=_main, args=(dict(env), self._folder))
        self._process.start()

    def kill(self):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def result(self):
        """What it printed as JSON, or None if it was killed."""
        self._process.join()
        stdout, stderr = ((self._folder / name).read_text() for name in ("stdout", "stderr"))
        self.printed = stdout + stderr
        shutil.rmtree(self._folder, ignore_errors=True)
        return None if self._process.exitcode < 0 else json.loads(stdout)


def start(env):
    return Runner(env)


def _main(env, folder):
    from stitch_action.cli.main import main
    from stitch_action.lifecycle.context import Context

    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    if os.geteuid() != 0:  # see isolation_or_laptop
        Context.in_ci = False
    sys.argv = ["stitch", "ci", "--output", "json"]
    with (folder / "stdout").open("w") as sys.stdout, (folder / "stderr").open("w") as sys.stderr:
        main()

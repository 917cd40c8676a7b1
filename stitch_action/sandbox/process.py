"""Runs one command to its end, with a time limit and a cap on its output."""

import os
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from stitch_action.checks import Check, CommandResult

TIME_LIMIT_SECONDS = 900.0
MAX_OUTPUT_BYTES = 8_000_000
NOT_FOUND = 127
_GRACE_SECONDS = 5


class CappedOutput:
    """Keeps the start and end of a command's output, which hold its first error and its summary."""

    def __init__(self) -> None:
        self._head, self._tail, self._dropped = bytearray(), bytearray(), 0

    def add(self, chunk: bytes) -> None:
        room = MAX_OUTPUT_BYTES // 2 - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        excess = max(0, len(self._tail) - MAX_OUTPUT_BYTES // 2)
        del self._tail[:excess]
        self._dropped += excess

    def result(self, exit_code: int, timed_out_after: float | None) -> CommandResult:
        gap = f"\n[{self._dropped:,} bytes of output left out]\n" if self._dropped else ""
        text = (self._head + gap.encode() + self._tail).decode(errors="replace")
        if timed_out_after is None:
            return CommandResult(exit_code, text)
        return CommandResult(
            124, f"{text}\n[stopped at the limit of {timed_out_after:g} s]\n", True
        )


def shell_arguments(check: Check, script: str) -> list[str]:
    """The arguments that run `script` as CI does: it stops at the first command that fails."""
    if bash := shutil.which("bash"):
        pipefail = ["-o", "pipefail"] if check.pipefail else []
        return [bash, "--noprofile", "--norc", *pipefail, "-ec", script]
    return ["/bin/sh", "-ec", script]


def setup_failure(step: Check, result: CommandResult) -> str:
    return f"its set-up (`{step.run.rpartition(chr(10))[2]}`) failed: {last_words(result.output)}"


def last_words(output: str) -> str:
    return " ".join(output[-2000:].split())[-300:]


def run_process(
    arguments: Sequence[str], cwd: Path, env: Mapping[str, str], time_limit: float
) -> CommandResult:
    """Runs a command, and kills its process group when it ends, times out or is interrupted."""
    try:
        process = subprocess.Popen(
            arguments,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return CommandResult(NOT_FOUND, f"The command could not be started: {error}\n")
    output = CappedOutput()
    with process:
        assert process.stdout
        try:
            ended = _collect(process, process.stdout, output, time.monotonic() + time_limit)
        finally:
            # On SIGTERM, a sandbox's launcher also kills the processes that left the group.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    code = process.returncode
    return output.result(code if code >= 0 else 128 - code, None if ended else time_limit)


def _collect(
    process: "subprocess.Popen[bytes]", pipe: IO[bytes], output: CappedOutput, deadline: float
) -> bool:
    """Reads the output, and says if the command ended in time. A child may hold the pipe open."""
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while time.monotonic() < deadline:
            ended = process.poll() is not None
            chunk = (
                os.read(pipe.fileno(), 1 << 20) if selector.select(0 if ended else 0.1) else None
            )
            output.add(chunk or b"")
            if ended:
                return True
            if chunk == b"":
                with suppress(subprocess.TimeoutExpired):
                    process.wait(deadline - time.monotonic())
    return process.poll() is not None

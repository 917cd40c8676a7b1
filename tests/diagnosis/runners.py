"""Puts a tool's output in a job's log, as each forge's runner writes one."""

TIME = "2026-01-02T03:04:05.1234567Z"
INSTALL = [f"Collecting package{n}==1.{n}" for n in range(300)]
INSTALL += ["ERROR: pip's dependency resolver does not currently take into account all packages"]
CLEAN_UP = [
    "Post job cleanup.",
    "error: could not lock config file",
    "Cleaning up orphan processes",
]


def github_step(command, output, failed=False):
    script = [f"\x1b[36;1m{line}\x1b[0m" for line in command.split("\n")]
    header = [f"##[group]Run {command.splitlines()[0]}", *script, "shell: /usr/bin/bash -e {0}"]
    verdict = ["##[error]Process completed with exit code 1."] * failed
    return [*header, "env:", "  CI: true", "##[endgroup]", *output.splitlines(), *verdict]


def github(output, command="make check", before="", failed=True):
    lines = github_step("make install", "\n".join(INSTALL) + "\n" + before)
    lines += github_step(command, output, failed) + CLEAN_UP
    return "\ufeff" + "".join(f"{TIME} {line}\n" for line in lines)


def section(name, lines):
    return [f"section_start:1:{name}\r\x1b[0K", *lines, f"section_end:2:{name}\r\x1b[0K"]


def gitlab(output, command="make check", verdict="exit code 1", prefixed=False, before=""):
    script = ["\x1b[32;1m$ make install\x1b[0;m", *INSTALL, *before.splitlines()]
    script += [f"\x1b[32;1m$ {command}\x1b[0;m"]
    lines = ["\x1b[0KRunning with gitlab-runner 18.7.0"]
    lines += section("step_script", script + output.splitlines())
    lines += section("after_script", ["$ ./report", "Error: no report to upload"])
    lines += [f"\x1b[31;1mERROR: Job failed: {verdict}"]
    if not prefixed:
        return "\n".join(lines) + "\n"
    # The runner writes a line in as many parts as it was flushed in.
    parts = ((line[:20], line[20:]) for line in lines)
    return "".join(
        f"{TIME} 01O {first}\n" + (f"{TIME} 01O+{rest}\n" if rest else "") for first, rest in parts
    )


def filler(megabytes, line="ok {} - handles an error"):
    return "".join(line.format(n) + "\n" for n in range(int(megabytes * 1e6) // (len(line) + 4)))

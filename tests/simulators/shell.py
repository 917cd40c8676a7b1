"""Runs a job's commands for real, in a fresh checkout."""

import os
import re
import subprocess
import tempfile
import uuid
from pathlib import Path

# The tools on PATH stand for what a job installs: a real install would change the tests' own.
_INSTALL = re.compile(
    r"\b(?:(?:python[\d.]* -m |uv )?pip3? install|pipx install|apt(?:-get)? (?:install|update))"
    r"(?:\\\n|[^\n;&|])*"
)
# Nor does a simulated job reach a registry to publish.
_PUBLISH = re.compile(r"(?m)^\s*(?:(?:npm|pnpm|yarn|cargo|poetry|uv) publish|twine upload)\b")
_NEXT = "\0next command\0"


def run_steps(store, sha, steps, env, *, one_shell, shown_as, job=None):
    """Gives (step, output, exit status) for each step that ran. `job` is given its artifacts."""
    with tempfile.TemporaryDirectory(dir=store.path.parent) as home:
        checkout = Path(home).resolve() / "checkout"
        env = store.env | {"PATH": os.environ["PATH"], "HOME": home, "CI": "true", **env}
        env |= {"LANG": "C.UTF-8", "PIP_NO_INDEX": "1"}
        temporary = checkout.with_name("temp")
        temporary.mkdir()
        env |= {"CI_PROJECT_DIR": str(checkout)} if one_shell else {"RUNNER_TEMP": str(temporary)}
        store.check_out(sha, checkout)

        def bash(script, step):
            if not (checkout / step.cwd).is_dir():
                return f"No such directory: {step.cwd}\n", 1
            (temporary / f"{uuid.uuid4()}.sh").write_text(script)
            done = subprocess.run(
                ["bash", "-ec", _INSTALL.sub("true ", _PUBLISH.sub("true", script))],
                cwd=checkout / step.cwd,
                env=env | step.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=600,
            )
            output = done.stdout.decode(errors="replace")
            return output.replace(str(checkout), shown_as), done.returncode

        outputs = _in_one_shell(steps, bash) if one_shell else _one_by_one(steps, bash)
        if job and one_shell:
            _finish_gitlab_job(job, outputs[-1][2], bash, checkout)
        for step, _, _ in outputs if job else ():
            if step.uses.startswith("actions/upload-artifact@"):
                paths = (checkout / path for path in str(step.inputs.get("path", "")).split())
                if files := {path.name: path.read_bytes() for path in paths if path.is_file()}:
                    job.artifacts[step.inputs.get("name", "artifact")] = files
        return outputs


def _finish_gitlab_job(job, code, bash, checkout):
    if step := job.plan.after_script:
        status = f"export CI_JOB_STATUS={'failed' if code else 'success'}"
        job.after_script_output, _ = bash(f"{status}\n{step.script}", step)
    wanted = job.plan.artifacts
    if wanted.get("when", "on_success") in ("always", "on_failure" if code else "on_success"):
        paths = (path for path in wanted.get("paths", []) if (checkout / path).is_file())
        job.artifacts["artifacts"] = {path: (checkout / path).read_bytes() for path in paths}


def _one_by_one(steps, bash):
    outputs, ok = [], True
    for step in steps:
        if step.runs(ok):
            output, code = ("", 0) if step.script is None else bash(step.script, step)
            outputs.append((step, output, code))
            ok = ok and (not code or step.may_fail)
    return outputs


def _in_one_shell(steps, bash):
    mark = "printf '\\0next command\\0'"
    script = "".join(f"{mark}\n{step.script}\n(exit $?)\n" for step in steps)
    output, code = bash(f"set -o pipefail\n{script}", steps[0])
    parts = output.split(_NEXT)[1:] or [output]
    codes = [0] * (len(parts) - 1) + [code]
    return list(zip(steps, parts, codes, strict=False))

"""How CI runners mark the start and the end of a step."""

import re

JOB_END = "(end of job)"  # stands where a log of several jobs lacks the runner's last line
_JOB_END = rf"^Cleaning up orphan processes|^{re.escape(JOB_END)}$"
STARTS = {
    "command": r"^\$ \S",
    "job name": r"^Complete job name: (?P<name>.+)",
    "github step": rf"^##\[group\]Run |^Post job cleanup\.|{_JOB_END}",
    "github job": rf"^Current runner version: |{_JOB_END}",  # its start or end
    "github run": r"^##\[group\]Run ",
    "gitlab runner": r"^Running with gitlab-runner ",
    "gitlab script": r'^section_start:\d+:(?:step|build)_script|^Executing "step_script"',
}

ENDS = {
    "github error": r"^##\[error\]",
    "github exit": r"^##\[error\]Process completed with exit code",
    "gitlab clean-up": (
        r"^section_end:\d+:(?:step|build)_script|^Running after.script"
        r"|^Uploading artifacts for failed job|^Cleaning up (?:project directory|file based)"
    ),
    "gitlab upload": r"^section_start:\d+:upload_artifacts_on_success",
    "gitlab exit": r"^ERROR: Job failed",
    "travis exit": (
        r'(?:^The command "(?P<command>.*))?" (?:failed and )?exited with (?P<status>\d+)'
        r"(?:\.| during .*)$|^No output has been received in the last|^The job exceeded the maximum"
    ),
}

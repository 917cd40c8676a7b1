"""Where a job's unknown steps may be tried: by default, only on a forge's own runners.

Those are thrown away after each job. Any other machine may reach a private network or a cloud
role, which the sandbox does not close off.
"""

import os
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from stitch_action.config.schema import Config
from stitch_action.config.settings import variable

GITLAB_COM = "gitlab.com"
_GITLAB_RUNNERS = "runners-manager.gitlab.com"  # is in the description of each of GitLab's own


def may_try(config: Config, *, on_hosted_runner: bool) -> bool:
    return on_hosted_runner if config.run_unknown_steps is None else config.run_unknown_steps


def are_hosted_labels(labels: Iterable[str]) -> bool:
    """Whether a job's `runs-on` or `tags` ask for one of the forge's own Linux runners."""
    return all(re.match(r"ubuntu-|saas-linux-|gitlab-org", label) for label in labels)


def is_on_hosted_runner() -> bool:
    # act and gitlab-ci-local pose as a runner on a laptop.
    is_imitation = variable("ACT") or variable("GITLAB_CI") == "false"
    if is_imitation or variable("RUNNER_ENVIRONMENT") == "self-hosted":
        return False
    if server := variable("CI_SERVER_HOST") or urlsplit(variable("CI_SERVER_URL") or "").hostname:
        runner = os.environ.get("CI_RUNNER_DESCRIPTION", _GITLAB_RUNNERS)
        return server == GITLAB_COM and _GITLAB_RUNNERS in runner
    return variable("GITHUB_ACTIONS") == "true"

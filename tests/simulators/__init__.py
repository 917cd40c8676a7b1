"""GitHub and GitLab on loopback, each with a real repository and CI that really runs.

    with GitHubSimulator(tmp_path, token="default") as forge:  # or GitLabSimulator(tmp_path)
        forge.push({**forge.ci_files({"lint": "ruff check ."}), "app.py": "x = 1\\n"})
        forge.push({"app.py": "import os\\n"}, branch="feature")
        forge.open_pull("feature")
        results = forge.drain(lambda env: stitch("ci", "--output", "json", env=env).json)
        assert forge.pulls[-1].base == "feature"

CI runs inside the push that starts it, so there is nothing to wait for. A pull request's run tests
its merge into the base: always on GitHub, and under `rules.merged_results` on GitLab.

| to | use |
| --- | --- |
| act as a person | `push`, `tag`, `delete_branch`, `open_pull`, `fork_pull`, `close_pull`, |
| | `merge_pull`, `label`, `comment`, `approve`, `cancel`, `queue_for_merge` |
| | `push_to_pull`, `review_comment`, `apply_suggestions` (of those that `suggestions` lists) |
| | on GitLab, `retry_stitch` |
| share CI | `publish` another repository's workflows, actions, includes or components |
| look | `head`, `branches`, `files`, `git`, `runs`, `pulls`, `requests`, `writes`, `signed` |
| handle events | `events` (each has `.env`, `.run`, `.finish()`), `drain`; `env` for `stitch fix` |
| pace CI | `hold`, `release`; `runner = lambda job, files: (state, log)` in place of a shell, |
| | where the state may also be `timed_out` |
| inject faults | `fail(502, path=..., after_effect=True)`, `fault_for`, `before`, `after_write`, |
| | `fail_push`, `latency` |
| refuse things | the fields of `rules` (see `model.Rules`), `roles`, and `token=` |

On GitHub a `/stitch` comment and a closed pull request queue events too. On GitLab they do not.

Tokens: `pat` (the default), `read_only`, `default` (GITHUB_TOKEN or CI_JOB_TOKEN) and `app`.
"""

from tests.simulators.github import GitHubSimulator
from tests.simulators.gitlab import GitLabSimulator
from tests.simulators.server import Fault

SIMULATORS = {"github": GitHubSimulator, "gitlab": GitLabSimulator}

__all__ = ["SIMULATORS", "Fault", "GitHubSimulator", "GitLabSimulator"]

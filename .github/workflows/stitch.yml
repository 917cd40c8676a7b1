name: stitch

# These triggers have secrets even for a fork's pull request. stitch runs none of a fork's code.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    types: [completed]
    workflows:
      - CI
  issue_comment:
    types: [created]
  pull_request_target:
    types: [closed]

permissions: {}

jobs:
  stitch:
    # A failure, a time-out (which is `cancelled`), any run on a fix, a re-run that passed and so
    # shows a flaky test, a command, or a closed pull request to clean up after.
    if: >-
      github.event.workflow_run.conclusion == 'failure' ||
      github.event.workflow_run.conclusion == 'timed_out' ||
      github.event.workflow_run.conclusion == 'startup_failure' ||
      github.event.workflow_run.conclusion == 'cancelled' ||
      startsWith(github.event.workflow_run.head_branch, 'stitch/fix-') ||
      (github.event.workflow_run.conclusion == 'success' && github.event.workflow_run.run_attempt > 1) ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/stitch')) ||
      github.event_name == 'pull_request_target'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      actions: write
      checks: read
      contents: write
      pull-requests: write
    # On the job, so that an event which the `if` turns away cannot displace one that waits.
    concurrency:
      group: stitch-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}-${{ github.event.workflow_run.head_sha }}-${{ github.event.comment.id }}-${{ github.event.pull_request.id }}
      cancel-in-progress: false
    steps:
      - uses: org/stitch@v1 # zizmor: ignore[unpinned-uses]
        with:
          openrouter-api-key: ${{ secrets.STITCH_OPENROUTER_API_KEY }}

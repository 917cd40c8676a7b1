"""Runs that can be skipped at a glance, with no request and no heavy import."""

import re

from stitch_action.forges.protocol import Run

FIX_BRANCH_PREFIX = "stitch/fix-"
OWN_WORKFLOW = "stitch"
OPT_OUT_LABEL = "no-stitch"


def origin_run_id(branch: str) -> str | None:
    """The failed run that a fix branch is named after; None for any other branch."""
    found = re.fullmatch(rf"{FIX_BRANCH_PREFIX}([0-9]+)", branch)
    return found[1] if found else None


def reason_to_ignore(run: Run) -> str:
    """Empty if the run may need something."""
    if run.workflow == OWN_WORKFLOW:
        return "This is stitch's own workflow."
    if run.trigger == "tag":
        return "The run is for a tag, which no fix can be merged into."
    if run.trigger == "merge_queue":
        return "The run belongs to a merge queue or train, whose commit is temporary."
    if run.state in ("pending", "held"):
        return "The run has not finished."
    # On a fix branch this may be the last event that there will be.
    if run.state in ("cancelled", "skipped") and (run.from_fork or not origin_run_id(run.branch)):
        return f"The run was {run.state}."
    if not run.branch:
        return "The run belongs to no branch."
    if run.from_fork and run.state == "success":
        return "The run passed."
    if run.branch.startswith(FIX_BRANCH_PREFIX) and not origin_run_id(run.branch):
        return "The branch is named like a fix branch, but stitch did not make it."
    return ""


def is_ordinary_pass(run: Run) -> bool:
    return run.state == "success" and not origin_run_id(run.branch)

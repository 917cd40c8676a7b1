"""What `doctor` says of where fixes go, and of when they go somewhere else."""

from collections.abc import Iterator

from stitch_action.config.schema import DeliveryKind
from stitch_action.onboarding.context import DoctorContext
from stitch_action.onboarding.findings import Finding

_WAYS: dict[DeliveryKind, str] = {
    "suggestion": (
        "A fix appears as suggestions on the failing pull request. Lines outside its diff can take "
        "none, so the comment then has the patch and /stitch apply. With no open pull request, as "
        "on the default branch, stitch opens one."
    ),
    "commit": (
        "A proven fix is committed to the failing branch. An unproven one, and one for the default "
        "branch or a protected one, gets a pull request."
    ),
    "pull_request": "A fix gets a pull request of its own.",
    "comment": "A fix is shown in a comment, and pushed only if it could not be copied from there.",
}


def examine_delivery(context: DoctorContext, *, token_starts_ci: bool) -> Iterator[Finding]:
    for kind in _kinds(context):
        if kind == "commit" and not token_starts_ci:
            message = "`commit` falls back to a pull request, as GITHUB_TOKEN starts no CI."
            remedy = "Use `delivery: suggestion`, or pass an App's token as `github-token`."
            yield Finding("warning", "delivery", message, remedy)
        else:
            yield Finding("ok", "delivery", _WAYS[kind])


def opens_drafts(context: DoctorContext) -> bool:
    """Whether every fix may get a draft pull request, which starts CI."""
    return set(_kinds(context)) <= {"pull_request", "commit"}


def _kinds(context: DoctorContext) -> list[DeliveryKind]:
    config = context.settings.config
    return list(dict.fromkeys([config.delivery_for("tool"), config.delivery_for("model")]))

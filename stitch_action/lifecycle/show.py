"""Shows the author what stitch has: first the diagnosis, then each result in its place."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from stitch_action.boundary import describe
from stitch_action.config.settings import variable
from stitch_action.errors import FixError
from stitch_action.forges.protocol import RefusedError, Review
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.conversation import Conversation
from stitch_action.lifecycle.delivery import delivery_for, with_fallback
from stitch_action.lifecycle.failures import Failure
from stitch_action.lifecycle.fix_branch import FixBranch, leading_message
from stitch_action.lifecycle.job_roles import by_role
from stitch_action.lifecycle.outcomes import Outcome, combined, unique
from stitch_action.lifecycle.suggestions import CannotSuggestError, suggestions_for
from stitch_action.report.pull_request import Situation, comment_text, linked_job, review_texts
from stitch_action.results import Escalation, FixResult, Proof

_HELD_BACK = (Escalation.NOT_PROVEN, Escalation.LOW_CONFIDENCE)
_NO_PATCH = "<!-- stitch:no-patch "  # then the fingerprints that the comment is about


def show_progress(
    context: Context, failures: Sequence[Failure], done: Sequence[Outcome] = ()
) -> None:
    """Shows the diagnosis, and any patch so far. A fault here must not cost the fix."""
    if not (conversation := context.conversation):
        return
    pending = [f for f in failures if all(f.key != outcome.failure.key for outcome in done)]
    result = combined([*done, *(Outcome(f, FixResult("skipped", "")) for f in pending)])

    def misses_a_failure(marker: str) -> bool:
        return marker.startswith(_NO_PATCH) and any(f.fingerprint not in marker for f in failures)

    # A suggestion cannot be edited, so it waits for a patch that answers every failure.
    is_suggestion = not pending and delivery_for(context, result.patch_source) == "suggestion"
    if is_suggestion and conversation.is_working:
        result = _with_suggestions(context, conversation, None, result)
    text = _text(context, result, Situation(is_working=True))
    with contextlib.suppress(FixError):
        conversation.put_working(text, misses_a_failure)
        if conversation.is_working and not result.suggestions_url:
            _remove_suggestions(context, conversation)


def show_end(context: Context, result: FixResult) -> None:
    """For an invocation that has shown its progress, and then ends with nothing to announce."""
    with contextlib.suppress(FixError):
        if context.conversation and context.conversation.is_working:
            failures = by_role(context, context.runs.failures())
            told = combined([Outcome(each, result) for each in failures]) if failures else result
            if context.conversation.replace_working(_text(context, told, Situation())):
                _remove_suggestions(context, context.conversation)


def show_result(
    context: Context, fix: FixBranch | None, result: FixResult, situation: Situation
) -> FixResult:
    """Updates the suggestions and the comment. The result's reason names a refusal."""
    if not (conversation := context.conversation):
        return result
    is_suggestion = delivery_for(context, result.patch_source) == "suggestion"
    if is_suggestion and _may_suggest(result, situation) and not (fix and fix.pull):
        if situation.awaits_ci and result.patch_source != "tool":
            situation = replace(situation, will_suggest=True)
        else:
            result = _with_suggestions(context, conversation, fix, result)
    if not result.suggestions_url:
        with contextlib.suppress(RefusedError):
            _remove_suggestions(context, conversation)
    elif fix:
        message = leading_message(context, fix)
        subject = "" if fix.trailers.review else message.partition("\n")[0]
        situation = replace(situation, subject=subject, signs_off="\nSigned-off-by: " in message)
    try:
        conversation.put(_text(context, result, situation), _marker(fix, result, situation))
    except RefusedError as refusal:
        return replace(result, reason=f"{result.reason} {refusal}")
    return result


def proof_in_comment(context: Context, fix: FixBranch) -> Proof | None:
    """The proof that the comment gives the fix, if its text is final."""
    if conversation := context.conversation:
        return next((p for p in get_args(Proof) if conversation.ends_with(_offered(fix, p))), None)
    return None


def patch_on_offer(result: FixResult, situation: Situation) -> str:
    """The diff that the author is asked to take. Of those that build on a fix which CI turned
    down, only a whole fix or a patch for review is."""
    is_whole = result.status == "fixed" or result.needs_review
    stands = is_whole or situation.patch_is_on_branch
    return result.diff if stands and result.escalation_reason_code not in _HELD_BACK else ""


def _marker(fix: FixBranch | None, result: FixResult, situation: Situation) -> str:
    if fix:
        return _offered(fix, result.proof) if situation.is_final else ""
    fingerprints = unique(job.diagnosis.fingerprint for job in result.jobs if job.diagnosis)
    return "" if result.diff else f"{_NO_PATCH}{' '.join(fingerprints)} -->"


def _offered(fix: FixBranch, proof: Proof) -> str:
    return f"<!-- stitch:offered {fix.head} {proof} -->"


def _may_suggest(result: FixResult, situation: Situation) -> bool:
    """Whether the patch on offer is for the pull request's head."""
    is_for_head = situation.patch_is_on_branch and not result.fallback
    return is_for_head and bool(patch_on_offer(result, situation))


def _with_suggestions(
    context: Context, conversation: Conversation, fix: FixBranch | None, result: FixResult
) -> FixResult:
    head = context.origin.sha
    try:
        if fix and fix.trailers.base:
            raise CannotSuggestError(f"it needs a merge with {context.base_branch}")
        suggestions = suggestions_for(
            result.diff,
            lambda path: context.remote.git.file_at(head, path),
            conversation.changed_files,
        )
        texts = review_texts(replace(result, run_url=context.origin.url), head)
        review = Review(head, *texts, tuple(suggestions))
        return replace(result, suggestions_url=conversation.put_suggestions(review))
    except CannotSuggestError as why:
        return with_fallback(result, f"The patch cannot be offered as suggestions: {why}.")
    except FixError as error:
        return with_fallback(result, f"The suggestions were not posted. {describe(error)}")


def _remove_suggestions(context: Context, conversation: Conversation) -> None:
    if "suggestion" in (delivery_for(context, "tool"), delivery_for(context, "model")):
        conversation.remove_suggestions()


def _job_to_retry(context: Context) -> str:
    """stitch's job in the failed pipeline. One on the fix branch would go with that branch."""
    if context.woken_by is context.origin or not context.conversation:
        return variable("CI_JOB_URL") or context.origin.url
    return linked_job(context.conversation.body) or context.origin.url


def _text(context: Context, result: FixResult, situation: Situation) -> str:
    situation = replace(
        situation,
        takes_commands=True,
        job_to_retry=_job_to_retry(context) if context.forge.platform == "gitlab" else "",
        is_committed=result.fix_branch == context.target,
    )
    return comment_text(replace(result, run_url=context.origin.url), situation)

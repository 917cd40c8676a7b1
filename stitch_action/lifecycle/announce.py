"""Tells people: the fix's pull request, one comment on theirs, and the channels, once each."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from stitch_action.boundary import describe
from stitch_action.forges.protocol import PullRequest, RefusedError
from stitch_action.git.command import GitError
from stitch_action.lifecycle.account import Account
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.delivery import opens_pull
from stitch_action.lifecycle.fix_branch import FixBranch, title_of
from stitch_action.lifecycle.ledger import Entry
from stitch_action.lifecycle.markers import fix_marker
from stitch_action.lifecycle.outcomes import Outcome, unique
from stitch_action.lifecycle.polling import grace_seconds, wait_until
from stitch_action.lifecycle.show import patch_on_offer, show_result
from stitch_action.lifecycle.state import State
from stitch_action.report.notifications import notify
from stitch_action.report.pull_request import Situation, pull_request_text
from stitch_action.results import Escalation, FixRequest, FixResult


def announce(
    context: Context,
    state: State,
    result: FixResult,
    situation: Situation | None = None,
    on_fix: Sequence[Outcome] = (),
) -> FixResult:
    """Comments, notifies and records. `on_fix` are the outcomes on the fix commit.

    An outcome is recorded after its notification, so that the next run sends that if this one is
    killed. The result's reason names whoever could not be told.
    """
    if context.settings.dry_run:
        return result
    fix, problems = state.fix, []
    situation = _completed(context, fix, result, situation)
    result = show_result(context, fix, result, situation)
    offered = replace(result, diff=patch_on_offer(result, situation))
    # A patch that builds on the fix, and is only shown, has that commit but no branch.
    on_commit = (fix.name if result.fix_branch else "", fix.head) if fix else ()
    try:
        for outcome in [*state.outcomes(state.failures), *on_fix]:
            account = Account.of(context, outcome.failure, fix)
            if outcome.is_news and outcome.result.status == "escalate":
                news = outcome.diagnosed_result
                news = replace(news, mr_url=result.mr_url, fix_branch=result.fix_branch)
                problems += _notify_of_escalation(account, news)
            if outcome.is_news and not outcome.is_recorded and outcome.result.status != "rerun":
                place = on_commit if outcome in on_fix else ()
                account.record(_with_patch_on_offer(outcome, offered, bool(place)), *place)
    except GitError as error:
        problems.append(f"The ledger could not be reached. {error}")
    return _with_problems(result, problems)


def announce_escalation(account: Account, result: FixResult) -> FixResult:
    """For an escalation that belongs to no job."""
    shown = show_result(account.context, None, result, Situation())
    return _with_problems(shown, _notify_of_escalation(account, result))


def announce_ready_fix(account: Account, result: FixResult, pull: PullRequest | None) -> FixResult:
    """The default branch has no pull request to comment on, so the channels hear of its fix, and
    the author of the failing commit is asked to review it."""
    context = account.context

    def send() -> list[str]:
        forge, origin = context.forge, context.origin
        author = pull and (forge.commit(origin.sha).author or origin.actor)
        if pull and author and author != pull.author:
            with contextlib.suppress(RefusedError):  # not a member, or a bot
                forge.request_review(pull, author)
        return _notify(context, result)

    if not context.is_on_default_branch:
        return result
    return _with_problems(result, _send_once(account, f"ready {context.origin.sha}", send))


def put_pull(
    context: Context, fix: FixBranch, result: FixResult, situation: Situation
) -> tuple[FixResult, PullRequest | None]:
    """Opens or updates the fix's pull request. It is a draft until it is final, and for as long
    as it is no fix. It is written only when there is news, so that people's own edits stand."""
    if context.settings.dry_run or not opens_pull(context, fix):
        return result, fix.pull
    forge, code, is_final = context.forge, result.escalation_reason_code, situation.is_final
    stage = f"{'final' if is_final else 'draft'} {code or result.status} {result.proof}"
    marker = fix_marker(context, fix.head, stage)
    situation = _completed(context, fix, result, situation)
    text = pull_request_text(replace(result, run_url=context.origin.url), context.target, situation)
    body = f"{text}\n\n{marker}"
    draft = not is_final or result.status != "fixed"
    try:
        pull = fix.pull or forge.open_pull(
            fix.name, context.target, title_of(context, fix), body, draft=draft
        )
        if marker not in pull.body:
            title = title_of(context, fix) if result.needs_review else pull.title
            # The body goes last, since its marker says that the rest is done.
            forge.update_pull(pull, title, pull.body, draft=draft)
            pull = replace(pull, title=title, draft=draft)
            forge.update_pull(pull, title, body, draft=draft)
            pull = replace(pull, body=body)
    except RefusedError as refusal:
        compare = forge.compare_url(context.target, fix.name)
        reason = f"The patch is on {fix.name}. {refusal} Open it yourself: {compare}"
        return result.escalated(Escalation.PULL_REQUEST_REFUSED, reason), fix.pull
    return replace(result, mr_url=pull.url), pull


def _with_patch_on_offer(outcome: Outcome, offered: FixResult, is_on_fix: bool) -> Outcome:
    """The ledger names only the patch that the author is offered, since commands and clean-up go
    by it. Another failure's patch may have to wait for its turn."""
    own = outcome.result
    if offered.diff and (is_on_fix or (own.diff and own.diff in offered.diff)):
        own = replace(own, diff=offered.diff, patch_source=offered.patch_source)
        return replace(outcome, result=own)
    return replace(outcome, result=replace(own, diff=""))


def _completed(
    context: Context, fix: FixBranch | None, result: FixResult, situation: Situation | None
) -> Situation:
    branch = result.escalation_reason_code == Escalation.PULL_REQUEST_REFUSED and result.fix_branch
    return replace(
        situation or Situation(),
        compare=context.forge.compare_url(context.target, branch) if branch else "",
        merged_branch=context.base_branch if fix and fix.trailers.base else "",
    )


def _notify_of_escalation(account: Account, result: FixResult) -> list[str]:
    context = account.context
    has_listeners = context.settings.config.notify.channels or context.options.on_escalation
    if context.is_fork or not has_listeners:  # a stranger must not be able to page the team
        return []
    code = result.escalation_reason_code or ""
    return _send_once(account, code, lambda: _notify(context, result))


def _send_once(account: Account, code: str, send: Callable[[], list[str]]) -> list[str]:
    """A runner records that it is sending, and later that it has sent. Another runner that finds
    only the first entry waits a little, then assumes that the first was killed, and sends."""
    if account.context.settings.dry_run:
        return []
    ledger, claim = account.context.ledger, account.entry("told", code=code)

    def is_same_news(entry: Entry) -> bool:
        return (entry.kind, entry.code) == ("told", code) and entry in account.entries

    def is_sent() -> bool:
        ledger.refresh()
        return any(is_same_news(entry) and entry.status == "done" for entry in account.entries)

    ledger.add(claim, unless=is_same_news)
    if claim not in account.entries and wait_until(is_sent, grace_seconds()):
        return []
    problems = send()
    ledger.add(account.entry("told", code=code, status="done"))
    return problems


def _notify(context: Context, result: FixResult) -> list[str]:
    forge, origin = context.forge, context.origin
    request = FixRequest(forge.platform, forge.project, origin.id, branch=origin.branch)
    link = result.mr_url or (context.target_pull.url if context.target_pull else origin.url)
    problems = list(notify(context.settings.config.notify.channels, request, result, link))
    if context.options.on_escalation and result.status == "escalate":
        try:
            context.options.on_escalation(result)
        except Exception as error:
            problems.append(f"The escalation callback failed. {describe(error)}")
    return problems


def _with_problems(result: FixResult, problems: Sequence[str]) -> FixResult:
    return replace(result, reason=" ".join(unique([result.reason, *problems])))

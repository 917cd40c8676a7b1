"""Pull requests and their comments."""

import contextlib
import functools
from collections.abc import Callable
from itertools import islice

from stitch_action.forges import drafts
from stitch_action.forges.api import HIDDEN, Query, WriteRefusedError, segment
from stitch_action.forges.comments import CommentThread
from stitch_action.forges.github import payloads, shapes
from stitch_action.forges.github.client import GitHubApi
from stitch_action.forges.protocol import MAX_OPEN_PULLS, Comment, PullRequest, RefusedError


class GitHubPulls:
    _api: GitHubApi

    def pull(self, number: int) -> PullRequest:
        return payloads.pull_from(self._api.get(f"pulls/{number}", shapes.GitHubPull))

    def pulls_from(self, branch: str) -> list[PullRequest]:
        return [payloads.pull_from(data) for data in self._from(branch, "all")]

    def open_pulls(self, base: str | None = None) -> list[PullRequest]:
        query = {"state": "open"} | ({"base": base} if base else {})
        pulls = map(payloads.pull_from, self._list(query, MAX_OPEN_PULLS))
        return [pull for pull in pulls if base in (None, pull.base) and not pull.from_fork]

    def recent_pulls(self) -> list[PullRequest]:
        return list(map(payloads.pull_from, self._list({"state": "all"}, MAX_OPEN_PULLS)))

    def open_pull(self, head: str, base: str, title: str, body: str, *, draft: bool) -> PullRequest:
        def existing() -> shapes.GitHubPull | None:
            return next((p for p in self._from(head, "open") if p["base"]["ref"] == base), None)

        fields = {"head": head, "base": base, "title": title, "body": body, "draft": draft}
        try:
            data = self._api.write(
                "POST",
                "pulls",
                fields,
                to="open the pull request",
                shape=shapes.GitHubPull,
                done=existing,
                by_anyone=True,
            )
        except WriteRefusedError as error:
            if draft and error.status == 422 and "draft" in error.reason.lower():
                return self.open_pull(head, base, drafts.marked(title, True), body, draft=False)
            if "not permitted to create" in error.reason:
                raise RefusedError(
                    "GitHub Actions may not open pull requests here. Under Settings > Actions > "
                    'General, turn on "Allow GitHub Actions to create and approve pull requests".'
                ) from None
            raise
        return payloads.pull_from(data)

    def update_pull(self, pull: PullRequest, title: str, body: str, *, draft: bool) -> None:
        if (pull.title, pull.body.strip(), pull.draft) == (title, body.strip(), draft):
            return
        path = f"pulls/{pull.number}"
        now = self._api.get(path, shapes.GitHubPull)
        is_draft = bool(now.get("draft"))
        if draft and not payloads.pull_from(now).draft:
            with contextlib.suppress(RefusedError):
                self._mutate(now, "convertPullRequestToDraft", to="make the pull request a draft")
                is_draft = True
        wanted = {"title": drafts.marked(title, draft and not is_draft), "body": body}
        present = {"title": now["title"], "body": now.get("body") or ""}
        if changed := {k: v for k, v in wanted.items() if present[k].strip() != v.strip()}:
            self._api.write("PATCH", path, changed, to="update the pull request")
        # Last, since this is what calls the reviewers.
        if is_draft and not draft:
            self._mutate(now, "markPullRequestReadyForReview", to="mark the pull request ready")

    def close_pull(self, pull: PullRequest) -> None:
        path = f"pulls/{pull.number}"
        self._api.write("PATCH", path, {"state": "closed"}, to="close the pull request")

    def request_review(self, pull: PullRequest, login: str) -> None:
        path = f"pulls/{pull.number}/requested_reviewers"
        self._api.write("POST", path, {"reviewers": [login]}, to=f"ask {login} for a review")

    def set_label(self, pull: PullRequest, label: str, *, present: bool) -> None:
        path, to = f"issues/{pull.number}/labels", f"set the label {label}"
        if present:
            self._api.write("POST", path, {"labels": [label]}, to=to)
        else:
            self._api.delete(f"{path}/{segment(label)}", to=to)

    def comments(self, pull: PullRequest) -> list[Comment]:
        listed = self._api.items(f"issues/{pull.number}/comments", list[shapes.GitHubComment])
        return sorted(map(payloads.comment_from, listed), key=lambda comment: comment.id)

    def review_texts(self, pull: PullRequest) -> list[Comment]:
        listed = self._api.items(f"pulls/{pull.number}/reviews", list[shapes.GitHubComment])
        return [payloads.comment_from(data) for data in listed if data.get("body")]

    def put_comment(
        self, pull: PullRequest, marker: str, body: str, unless: Callable[[str], bool] | None = None
    ) -> str:
        paths = (f"issues/{pull.number}/comments", "issues/comments")
        read = functools.partial(self.comments, pull)
        thread = CommentThread(self._api, *paths, "PATCH", read, self.is_own_account)
        return thread.put(marker, body, unless)

    def can_write(self, login: str) -> bool:
        # A maintainer's role counts as `write` here, and a custom role as the one it builds on.
        path = f"collaborators/{segment(login)}/permission"
        found = self._api.find(path, shapes.GitHubPermission)
        return found is not None and found["permission"] in ("admin", "write")

    def is_own_account(self, login: str) -> bool:
        # Where GitHub will not name the token, it is an App's. No person's login ends this way.
        return login == self._login if self._login else login.endswith("[bot]")

    @functools.cached_property
    def _login(self) -> str:
        if user := self._api.find("/user", shapes.GitHubUser, absent=HIDDEN):
            return payloads.login_of(user)
        # GITHUB_TOKEN and an App's token may not call /user.
        try:
            data = self._api.graphql("query { viewer { login } }", {}, to="name the token")
        except RefusedError:
            return ""
        return payloads.login_of(data.get("viewer")).removesuffix("[bot]") + "[bot]"

    def _from(self, branch: str, state: str) -> list[shapes.GitHubPull]:
        owner = self._api.project.partition("/")[0]
        head = branch if ":" in branch else f"{owner}:{branch}"
        listed = self._list({"head": head, "state": state})
        return [data for data in listed if payloads.pull_from(data).head == branch]

    def _list(self, query: Query, most: int | None = None) -> list[shapes.GitHubPull]:
        listed = islice(self._api.items("pulls", list[shapes.GitHubPull], query), most)
        return sorted(listed, key=lambda data: -data["number"])

    def _mutate(self, pull: shapes.GitHubPull, name: str, *, to: str) -> None:
        """Runs a GraphQL mutation, since REST cannot change whether a pull request is a draft."""
        query = f"mutation($id: ID!) {{ {name}(input: {{pullRequestId: $id}}) {{ __typename }} }}"
        self._api.graphql(query, {"id": pull["node_id"]}, to=to)

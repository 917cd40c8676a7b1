"""Merge requests and their notes."""

import functools
from collections.abc import Callable
from itertools import islice
from typing import Literal

from stitch_action.forges import drafts
from stitch_action.forges.api import Json, Query, segment
from stitch_action.forges.comments import CommentThread
from stitch_action.forges.gitlab import shapes
from stitch_action.forges.gitlab.client import GitLabApi
from stitch_action.forges.gitlab.project import GitLabRepository
from stitch_action.forges.protocol import (
    MAX_OPEN_PULLS,
    Comment,
    PullRequest,
    RefusedError,
    Repository,
    fork_branch,
)
from stitch_action.times import read_time

DEVELOPER = 30  # the lowest role that may push
# `locked` is the moment in which it is being merged.
_STATES: dict[str, Literal["open", "merged"]] = {
    "opened": "open",
    "locked": "open",
    "merged": "merged",
}


class GitLabMergeRequests(GitLabRepository):
    def __init__(self, api: GitLabApi, repository: Repository | None) -> None:
        super().__init__(api, repository)
        self._seen: dict[int, shapes.GitLabMergeRequest | None] = {}

    def pull(self, number: int) -> PullRequest:
        return _pull_from(self._api.get(f"merge_requests/{number}", shapes.GitLabMergeRequest))

    def pulls_from(self, branch: str) -> list[PullRequest]:
        return list(map(_pull_from, self._from(branch, {})))

    def open_pulls(self, base: str | None = None) -> list[PullRequest]:
        query = {"state": "opened"} | ({"target_branch": base} if base else {})
        pulls = map(_pull_from, self._merge_requests(query, MAX_OPEN_PULLS))
        return [pull for pull in pulls if not pull.from_fork]

    def recent_pulls(self) -> list[PullRequest]:
        return list(map(_pull_from, self._merge_requests({}, MAX_OPEN_PULLS)))

    def open_pull(self, head: str, base: str, title: str, body: str, *, draft: bool) -> PullRequest:
        between = {"target_branch": base, "state": "opened"}
        text = {"title": drafts.marked(title, draft), "description": body}
        data = self._api.write(
            "POST",
            "merge_requests",
            {"source_branch": head, "target_branch": base, **text, "remove_source_branch": True},
            to="open the merge request",
            shape=shapes.GitLabMergeRequest,
            done=lambda: next(iter(self._from(head, between)), None),
            by_anyone=True,
        )
        self._seen[data["iid"]] = data
        return _pull_from(data)

    def update_pull(self, pull: PullRequest, title: str, body: str, *, draft: bool) -> None:
        changed = {}
        if (pull.title, pull.draft) != (title, draft):
            changed["title"] = drafts.marked(title, draft)
        if pull.body.strip() != body.strip():
            changed["description"] = body
        if changed:
            self._edit(pull, changed, to="update the merge request")

    def close_pull(self, pull: PullRequest) -> None:
        self._edit(pull, {"state_event": "close"}, to="close the merge request")

    def request_review(self, pull: PullRequest, login: str) -> None:
        user = self._user_named(login)
        if user is None:
            raise RefusedError(f"GitLab has no user {login} to ask for a review.")
        request = self._api.get(f"merge_requests/{pull.number}", shapes.GitLabMergeRequest)
        asked = [reviewer["id"] for reviewer in request.get("reviewers") or []]
        if user["id"] not in asked:
            fields = {"reviewer_ids": [*asked, user["id"]]}
            self._edit(pull, fields, to=f"ask {login} for a review")

    def set_label(self, pull: PullRequest, label: str, *, present: bool) -> None:
        fields = {"add_labels" if present else "remove_labels": label}
        self._edit(pull, fields, to=f"set the label {label}")

    def comments(self, pull: PullRequest) -> list[Comment]:
        listed = self._api.items(f"merge_requests/{pull.number}/notes", list[shapes.GitLabNote])
        written = (note for note in listed if not note.get("system") and not note.get("position"))
        return sorted(map(_comment_from, written), key=lambda comment: comment.id)

    def review_texts(self, pull: PullRequest) -> list[Comment]:
        return []

    def put_comment(
        self, pull: PullRequest, marker: str, body: str, unless: Callable[[str], bool] | None = None
    ) -> str:
        path, read = f"merge_requests/{pull.number}/notes", functools.partial(self.comments, pull)
        thread = CommentThread(self._api, path, path, "PUT", read, self.is_own_account)
        return thread.put(marker, body, unless)

    def can_write(self, login: str) -> bool:
        user = self._user_named(login)
        member = user and self._api.find(f"members/all/{user['id']}", shapes.GitLabMembership)
        return member is not None and member["access_level"] >= DEVELOPER

    def is_own_account(self, login: str) -> bool:
        return login == self._user["username"]

    def compare_url(self, base: str, head: str) -> str:
        query = "&".join(
            f"merge_request%5B{side}_branch%5D={segment(branch)}"
            for side, branch in (("source", head), ("target", base))
        )
        return f"{self.repository().web_url}/-/merge_requests/new?{query}"

    @functools.cached_property
    def _user(self) -> shapes.GitLabUser:
        return self._api.get("/user", shapes.GitLabUser)

    def _user_named(self, login: str) -> shapes.GitLabUser | None:
        users = self._api.get("/users", list[shapes.GitLabUser], {"username": login})
        return next(iter(users), None)

    def _edit(self, pull: PullRequest, fields: Json, *, to: str) -> None:
        self._api.write("PUT", f"merge_requests/{pull.number}", fields, to=to)

    def _from(self, branch: str, query: Query) -> list[shapes.GitLabMergeRequest]:
        listed = self._merge_requests({"source_branch": branch.rpartition(":")[2], **query})
        return [data for data in listed if source_branch_of(data) == branch]

    def _merge_requests(
        self, query: Query, most: int | None = None
    ) -> list[shapes.GitLabMergeRequest]:
        """Newest first."""
        listed = list(
            islice(self._api.items("merge_requests", list[shapes.GitLabMergeRequest], query), most)
        )
        self._seen |= {data["iid"]: data for data in listed}
        return sorted(listed, key=lambda data: -data["iid"])

    def _open_requests_from(self, branch: str) -> list[shapes.GitLabMergeRequest]:
        """The branch's open merge requests. They are cached, so one may have closed since."""
        seen = [
            data
            for data in filter(None, list(self._seen.values()))
            if (source_branch_of(data), data["state"]) == (branch, "opened")
        ]
        return seen or self._from(branch, {"state": "opened"})

    def _merge_request(self, number: int) -> shapes.GitLabMergeRequest | None:
        """A cached merge request. Its source never changes; the rest may be out of date."""
        if number not in self._seen:
            self._seen[number] = self._api.find(
                f"merge_requests/{number}", shapes.GitLabMergeRequest
            )
        return self._seen[number]


def is_from_fork(request: shapes.GitLabMergeRequest) -> bool:
    return request.get("source_project_id") != request.get("target_project_id")


def source_branch_of(request: shapes.GitLabMergeRequest) -> str:
    branch, project = request["source_branch"], request.get("source_project_id")
    return fork_branch(project, branch) if is_from_fork(request) else branch


def username_of(user: shapes.GitLabUser | None) -> str:
    return user["username"] if user else ""


def _pull_from(data: shapes.GitLabMergeRequest) -> PullRequest:
    title, marked = drafts.unmarked(data["title"])
    return PullRequest(
        number=data["iid"],
        url=data["web_url"],
        state=_STATES.get(data["state"], "closed"),
        head=source_branch_of(data),
        head_sha=data.get("sha") or "",
        base=data["target_branch"],
        title=title,
        body=data.get("description") or "",
        draft=marked or bool(data.get("draft")),
        labels=tuple(data.get("labels") or ()),
        author=username_of(data.get("author")),
        from_fork=is_from_fork(data),
        closed_at=read_time(data.get("merged_at") or data.get("closed_at")),
        may_have_comments=data.get("user_notes_count") != 0,
    )


def _comment_from(note: shapes.GitLabNote) -> Comment:
    return Comment(
        id=note["id"],
        author=username_of(note["author"]),
        body=note.get("body") or "",
        created_at=read_time(note.get("created_at")),
    )

"""A merge request's diff, and the threads on its lines."""

from functools import partial

from stitch_action.forges.api import unless
from stitch_action.forges.gitlab import shapes
from stitch_action.forges.gitlab.merge_requests import GitLabMergeRequests, username_of
from stitch_action.forges.protocol import (
    ChangedFile,
    PullRequest,
    RefusedError,
    Review,
    ReviewComment,
    Suggestion,
)
from stitch_action.forges.reviews import Reviews, shown_lines, with_suggestion


class GitLabReviews(GitLabMergeRequests, Reviews):
    def changed_files(self, pull: PullRequest) -> dict[str, ChangedFile]:
        listed = self._api.items(f"merge_requests/{pull.number}/diffs", list[shapes.GitLabDiff])
        # GitLab 15.6 and older lack this endpoint.
        files = unless((404,), lambda: list(listed)) or []
        return {f["new_path"]: ChangedFile(f["old_path"], shown_lines(f["diff"])) for f in files}

    def review_comments(self, pull: PullRequest) -> list[ReviewComment]:
        path = f"merge_requests/{pull.number}/discussions"
        return [
            ReviewComment(
                id=note["id"],
                author=username_of(note["author"]),
                body=note.get("body") or "",
                url=f"{pull.url}#note_{note['id']}",
                path=position.get("new_path") or "",
                is_ours=self.is_own_account(username_of(note["author"])),
                is_open=not note.get("resolved"),
            )
            for thread in self._api.items(path, list[shapes.GitLabDiscussion])
            for note in thread["notes"]
            if (position := note.get("position")) and not note.get("system")
        ]

    def _post_review(self, pull: PullRequest, review: Review, notes: dict[str, Suggestion]) -> None:
        """Threads, since publishing a review would publish the token's owner's own drafts too."""
        path = f"merge_requests/{pull.number}"
        refs = self._api.get(path, shapes.GitLabMergeRequest).get("diff_refs")
        if not refs or refs["head_sha"] != review.commit:
            raise RefusedError("GitLab's diff of the merge request is for another commit.")
        for note, each in notes.items():
            place = {"position_type": "text", "old_path": each.old_path, "new_path": each.path}
            lines = {"new_line": each.last_line, "old_line": each.old_line}
            position = {**refs, **place, **{side: line for side, line in lines.items() if line}}
            body = with_suggestion(note, each, f":-{each.last_line - each.first_line}+0")
            self._api.write(
                "POST",
                f"{path}/discussions",
                {"body": body, "position": position},
                to="post a suggestion",
                done=partial(self._has_note, pull, note),
            )

    def _delete_review_comment(self, pull: PullRequest, comment: ReviewComment) -> None:
        path = f"merge_requests/{pull.number}/notes/{comment.id}"
        self._api.delete(path, to="remove its suggestion")

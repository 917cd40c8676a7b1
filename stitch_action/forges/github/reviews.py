"""A pull request's diff, and the comments on its lines."""

from stitch_action.forges.api import Json
from stitch_action.forges.github import payloads, shapes
from stitch_action.forges.github.pulls import GitHubPulls
from stitch_action.forges.protocol import (
    ChangedFile,
    PullRequest,
    Review,
    ReviewComment,
    Suggestion,
)
from stitch_action.forges.reviews import Reviews, shown_lines, with_suggestion


class GitHubReviews(GitHubPulls, Reviews):
    def changed_files(self, pull: PullRequest) -> dict[str, ChangedFile]:
        listed = self._api.items(f"pulls/{pull.number}/files", list[shapes.GitHubChangedFile])
        return {
            file["filename"]: ChangedFile(
                file.get("previous_filename", file["filename"]), shown_lines(file.get("patch", ""))
            )
            for file in listed
        }

    def review_comments(self, pull: PullRequest) -> list[ReviewComment]:
        path = f"pulls/{pull.number}/comments"
        return [
            ReviewComment(
                id=data["id"],
                author=payloads.login_of(data.get("user")),
                body=data.get("body") or "",
                url=data["html_url"],
                path=data["path"],
                is_ours=self.is_own_account(payloads.login_of(data.get("user"))),
                is_open=bool(data.get("line")) or data.get("subject_type") == "file",
            )
            for data in self._api.items(path, list[shapes.GitHubReviewComment])
        ]

    def _post_review(self, pull: PullRequest, review: Review, notes: dict[str, Suggestion]) -> None:
        comments = [_comment(note, suggestion) for note, suggestion in notes.items()]
        fields = {"commit_id": review.commit, "event": "COMMENT", "body": review.summary}
        self._api.write(
            "POST",
            f"pulls/{pull.number}/reviews",
            {**fields, "comments": comments},
            to="post the suggestions",
            done=lambda: self._has_note(pull, next(iter(notes))),
        )

    def _delete_review_comment(self, pull: PullRequest, comment: ReviewComment) -> None:
        self._api.delete(f"pulls/comments/{comment.id}", to="remove its suggestion")


def _comment(note: str, suggestion: Suggestion) -> Json:
    first, last = suggestion.first_line, suggestion.last_line
    start = {"start_line": first, "start_side": "RIGHT"} if first < last else {}
    body = with_suggestion(note, suggestion)
    return {"path": suggestion.path, "line": last, "side": "RIGHT", "body": body, **start}

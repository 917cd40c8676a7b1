"""A pull request's diff, comments on its lines, and applying the suggestions in them."""

import re

from tests.simulators import github_json, gitlab_json
from tests.simulators.core import PERSON
from tests.simulators.model import Review, ReviewComment
from tests.simulators.server import Refusal, Response, route

_SUGGESTION = re.compile(r"(?ms)^(`{3,})suggestion(?::-(\d+)\+(\d+))?\n(.*?)^ {0,3}\1`* *$")


class Reviews:
    def review_comment(self, pull, path, line, body, author=PERSON, start_line=None):
        content = self.files(pull.head_sha)[path]
        comment = ReviewComment(next(self.ids), author, body, path, line, start_line, content)
        pull.review_comments.append(comment)
        return comment

    def suggestions(self, pull):
        """The comments whose suggestion can be applied."""
        return [
            c for c in pull.review_comments if _SUGGESTION.search(c.body) and self._fits(pull, c)
        ]

    def apply_suggestions(self, pull, comments=None, author=PERSON):
        """A person commits them in one batch; by default, all that can be applied."""
        with self.lock:
            comments = self.suggestions(pull) if comments is None else comments
            assert comments, "There is no suggestion to apply."
            files, below = {}, {}
            for comment in sorted(comments, key=lambda comment: -comment.line):
                first, last = self._span(comment)
                assert last < below.get(comment.path, last + 1), "The suggestions overlap."
                lines = files.setdefault(
                    comment.path, _lines(self.files(pull.head_sha)[comment.path])
                )
                # As in GitLab's source: a blank text deletes, and the last line keeps its ending.
                text = _SUGGESTION.search(comment.body)[4].replace("\r", "").removesuffix("\n")
                ending = re.search(rb"\r?\n?\Z", lines[last - 1])[0]
                lines[first - 1 : last] = [text.encode() + ending] if text.strip() else []
                below[comment.path], comment.resolved = first, True
            files = {path: b"".join(lines) for path, lines in files.items()}
            return self.push_to_pull(pull, files, "Apply suggestions from code review", author)

    def _span(self, comment):
        found = _SUGGESTION.search(comment.body)
        above, below = (min(int((found and found[n]) or 0), 100) for n in (2, 3))
        return comment.start_line or max(comment.line - above, 1), comment.line + below

    def _fits(self, pull, comment):
        """Whether its lines are still as they were."""
        first, last = self._span(comment)
        versions = (comment.content, self.files(pull.head_sha).get(comment.path, b""))
        then, now = (_lines(content)[first - 1 : last] for content in versions)
        return then == now

    def _patch(self, pull, path):
        base = self.store.merge_base(self.head(pull.base), pull.head_sha)
        diff = self.store.git("diff", base, pull.head_sha, "--", f":(literal){path}")
        return "".join(diff.decode(errors="replace").partition("\n@@")[1:]).removeprefix("\n")

    def _hunks(self, pull, path):
        """For each hunk, (old line or None, new line) of each line that it shows of the head."""
        for hunk in re.split(r"(?m)^(?=@@)", self._patch(pull, path))[1:]:
            header, *lines = hunk.split("\n")
            old, new = map(int, re.findall(r"[-+](\d+)", header)[:2])
            shown = []
            for sign in (line[:1] for line in lines if line[:1] not in ("", "\\")):
                shown += {" ": [(old, new)], "+": [(None, new)], "-": []}[sign]
                old, new = old + (sign != "+"), new + (sign != "-")
            yield shown


def _lines(content):
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


class GitHubReviews(Reviews):
    @route("GET", r"~/pulls/(\d+)/files")
    def list_files(self, request, number):
        pull = self.one(self.pulls, number, "number")

        def show(path):
            patch = self._patch(pull, path).removesuffix("\n")
            return {"filename": path} | ({"patch": patch} if patch else {})

        return self.page(request, self.changed_by(pull), show)

    @route("GET", r"~/pulls/(\d+)/comments")
    def list_review_comments(self, request, number):
        pull = self.one(self.pulls, number, "number")

        def show(comment):
            line = {"line": comment.line} if self._fits(pull, comment) else {}
            url = f"{self.pull_url(pull)}#discussion_r{comment.id}"
            said = {
                "id": comment.id,
                "body": comment.body,
                "user": github_json.user(comment.author),
            }
            return said | line | {"path": comment.path, "html_url": url}

        return self.page(request, pull.review_comments, show)

    @route("POST", r"~/pulls/(\d+)/reviews")
    def create_review(self, request, number):
        """One comment outside the diff refuses the whole review."""
        pull, body, author = (
            self.one(self.pulls, number, "number"),
            request.json,
            request.token.login,
        )
        for each in body["comments"]:
            ends = {each.get("start_line", each["line"]), each["line"]}
            hunks = ({new for _, new in hunk} for hunk in self._hunks(pull, each["path"]))
            if each.get("start_line", 0) >= each["line"] or not any(ends <= h for h in hunks):
                raise Refusal(422, "Unprocessable Entity", errors=["Line could not be resolved"])
            if len(each["body"]) > 65_536:
                raise Refusal(422, "Unprocessable Entity", errors=["Body is too long"])
        pull.reviews.append(Review(next(self.ids), author, body["body"]))
        for each in body["comments"]:
            place = (each["path"], each["line"])
            comment = self.review_comment(
                pull, *place, each["body"], author, each.get("start_line")
            )
            comment.content = self.files(body["commit_id"])[comment.path]
        return Response(200, {"id": pull.reviews[-1].id})

    @route("DELETE", r"~/pulls/comments/(\d+)")
    def delete_review_comment(self, request, comment_id):
        pull, comment = self.find_comment(comment_id)
        pull.remove_comment(comment)


class GitLabReviews(Reviews):
    def diff_refs(self, pull):
        start = self.head(pull.base) or pull.head_sha
        base = self.store.merge_base(start, pull.head_sha)
        return {"base_sha": base, "start_sha": start, "head_sha": pull.head_sha}

    @route("GET", r"~/merge_requests/(\d+)/diffs")
    def list_diffs(self, request, number):
        pull = self.one(self.pulls, number, "number")

        def show(path):
            return {"old_path": path, "new_path": path, "diff": self._patch(pull, path)}

        return self.page(request, self.changed_by(pull), show)

    @route("GET", r"~/merge_requests/(\d+)/discussions")
    def list_discussions(self, request, number):
        pull = self.one(self.pulls, number, "number")
        return self.page(request, [*pull.comments, *pull.review_comments], _discussion)

    @route("POST", r"~/merge_requests/(\d+)/discussions")
    def create_discussion(self, request, number):
        pull, at = self.one(self.pulls, number, "number"), request.json["position"]
        shown = (line for hunk in self._hunks(pull, at["new_path"]) for line in hunk)
        is_current = self.diff_refs(pull).items() <= at.items()
        if not is_current or (at.get("old_line"), at["new_line"]) not in shown:
            raise Refusal(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')
        body, author = self._text(request.json["body"]), request.token.login
        return _discussion(self.review_comment(pull, at["new_path"], at["new_line"], body, author))


def _discussion(comment):
    note = gitlab_json.note(comment)
    if isinstance(comment, ReviewComment):
        position = {"new_path": comment.path, "new_line": comment.line}
        note |= {"type": "DiffNote", "position": position, "resolved": comment.resolved}
    return {"id": f"{comment.id:040x}", "notes": [note]}

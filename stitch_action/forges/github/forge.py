"""The Forge for GitHub: the repository itself here, runs and pull requests beside it."""

import base64
import contextlib
from collections.abc import Iterator, Sequence
from functools import cache

from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.forges.api import HIDDEN, Json, segment, unless
from stitch_action.forges.github import payloads, shapes
from stitch_action.forges.github.artifacts import Artifacts
from stitch_action.forges.github.client import GitHubApi
from stitch_action.forges.github.runs import GitHubRuns
from stitch_action.forges.paths import path_in_repository
from stitch_action.forges.protocol import Access, Commit, Job, RefusedError, Repository
from stitch_action.git.changes import SUBMODULE, FileChange
from stitch_action.results import Platform


class GitHubForge(GitHubRuns):
    platform: Platform = "github"
    git_user = "x-access-token"
    max_body_chars = 65_536

    def __init__(self, api: GitHubApi, repository: Repository | None, signer: GitHubApi) -> None:
        """`signer` makes commits. GitHub signs those of an App or a workflow, not a person's."""
        super().__init__(api)
        self._signer = signer
        self.project, self.token = api.project, api.token
        self._repository = repository
        self._artifacts = Artifacts(api)

    def repository(self) -> Repository:
        if self._repository is None:
            self._repository = payloads.repository_from(self._api.get("", shapes.GitHubRepository))
        return self._api.with_trusted_clone_url(self._repository)

    def full_name(self) -> str:
        return "/".join(self.repository().web_url.split("/")[-2:])

    def read_file(self, path: str, ref: str) -> bytes | None:
        return self._read_file_in(self.project, path, ref)

    def ci_elsewhere(self, ref: str) -> Elsewhere:
        def read_file(repository: str, path: str, ref: str) -> bytes | None:
            return unless(HIDDEN, lambda: self._read_file_in(repository, path, ref))

        def is_public(repository: str) -> bool:
            path = f"/repos/{segment(repository, safe='/')}"
            found = self._api.find(path, shapes.GitHubRepository, absent=HIDDEN)
            return repository == self.project or bool(found and not found.get("private"))

        return Elsewhere(cache(read_file), cache(is_public))

    def artifact_files(self, job: Job, name: str) -> Iterator[bytes]:
        return self._artifacts.files(job.run_id, name)

    def _read_file_in(self, repository: str, path: str, ref: str) -> bytes | None:
        home = "" if repository == self.project else f"/repos/{segment(repository, safe='/')}/"
        inside = path_in_repository(path)
        if not inside:
            return None
        shape: Json = shapes.GitHubFile | list[object]
        file = self._api.find(f"{home}contents/{segment(inside, safe='/')}", shape, {"ref": ref})
        if not isinstance(file, dict) or "content" not in file:  # a folder, or a submodule
            return None
        if file.get("encoding") == "none":  # over 1 MB
            file = self._api.get(f"{home}git/blobs/{file['sha']}", shapes.GitHubBlob)
        return bytes(file["content"])

    def has_branches(self, prefix: str) -> bool:
        path = f"git/matching-refs/heads/{segment(prefix, safe='/')}"
        return bool(self._api.get(path, list[shapes.GitHubRef]))

    def is_protected(self, branch: str) -> bool:
        found = self._api.find(f"branches/{segment(branch)}", shapes.GitHubBranchRules)
        return found is not None and found["protected"]

    def commit(self, sha: str) -> Commit:
        # The page size is that of the commit's list of files, which is not needed.
        data = self._api.get(f"commits/{segment(sha)}", shapes.GitHubCommit, {"per_page": 1})
        parents = tuple(parent["sha"] for parent in data["parents"])
        author = payloads.login_of(data.get("author"))
        return Commit(data["sha"], data["commit"]["message"], parents, author)

    def create_commit(
        self, branch: str, parent: str, message: str, changes: Sequence[FileChange], *, new: bool
    ) -> str:
        base = self._api.get(f"git/commits/{segment(parent)}", shapes.GitHubCommitTree)["tree"]
        entries = list(map(self._entry, changes))
        tree = self._store("trees", {"base_tree": base["sha"], "tree": entries})
        # GitHub signs a commit only if it names no author and no committer.
        content = {"message": message, "tree": tree, "parents": [parent]}
        made = self._signer.write(
            "POST", "git/commits", content, to="make the commit", shape=shapes.GitHubNewCommit
        )
        if (made.get("verification") or {}).get("verified") is False:
            raise RefusedError(
                "The commit must be signed, and GitHub signs none for a personal token. "
                "Run stitch as the action, or with an App's token."
            )
        sha = made["sha"]
        fields: Json
        if new:
            verb, path, fields = "POST", "git/refs", {"ref": f"refs/heads/{branch}", "sha": sha}
        elif self.branch_head(branch) == parent:
            path = f"git/refs/heads/{segment(branch, safe='/')}"
            verb, fields = "PATCH", {"sha": sha, "force": False}
        else:
            raise RefusedError(f"{branch} has moved on from {parent[:12]}, so it was left alone.")
        self._api.write(
            verb, path, fields, to=f"write {branch}", done=lambda: self.branch_head(branch) == sha
        )
        return sha

    def compare_url(self, base: str, head: str) -> str:
        span = f"{segment(base, safe='/')}...{segment(head, safe='/')}"
        return f"{self.repository().web_url}/compare/{span}?expand=1"

    def access(self) -> Access:
        reply = self._api.read("")
        repository = self._api.parse(reply, shapes.GitHubRepository, "")
        path = "actions/permissions/workflow"
        setting = self._api.find(path, shapes.GitHubWorkflowPermissions, absent=HIDDEN) or {}
        allowed = setting.get("can_approve_pull_request_reviews")
        if self._api.find("/user", shapes.GitHubUser, absent=HIDDEN) is None:
            # `permissions` describes a person's role, and says nothing of an App's token.
            return Access(actions_may_open_pulls=allowed)
        rights = repository.get("permissions") or {}
        listed = reply.headers.get("x-oauth-scopes")  # a fine-grained token has none to list
        scopes = None if listed is None else tuple(listed.replace(",", " ").split())
        enough = {"repo"} if repository.get("private") else {"repo", "public_repo"}
        in_scope = None if scopes is None else not enough.isdisjoint(scopes)
        can_write = rights.get("push") and in_scope
        return Access(can_push=can_write, can_open_pulls=can_write, actions_may_open_pulls=allowed)

    def _entry(self, change: FileChange) -> Json:
        mode = change.mode_before if change.after is None else change.mode_after
        entry = {"path": change.path, "mode": mode, "type": "blob"}
        if change.after is None:
            return entry | {"sha": None}
        if mode == SUBMODULE:
            return entry | {"type": "commit", "sha": change.after.decode()}
        with contextlib.suppress(UnicodeDecodeError):  # text needs no request of its own
            return entry | {"content": change.after.decode()}
        blob = {"content": base64.b64encode(change.after).decode(), "encoding": "base64"}
        return entry | {"sha": self._store("blobs", blob)}

    def _store(self, kind: str, fields: Json) -> str:
        """Stores a git object. Nothing shows until a ref points at it, so a repeat is harmless."""
        path, shape = f"git/{kind}", shapes.GitHubObject
        return self._api.write("POST", path, fields, to="make the commit", shape=shape)["sha"]

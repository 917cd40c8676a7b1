"""The Forge for GitLab."""

from collections.abc import Iterator
from functools import cache

from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.forges.api import HIDDEN, Json, segment, unless
from stitch_action.forges.gitlab import shapes
from stitch_action.forges.gitlab.merge_requests import DEVELOPER
from stitch_action.forges.gitlab.pipelines import GitLabPipelines
from stitch_action.forges.protocol import Access, Job, RefusedError, Variable
from stitch_action.results import Platform


class GitLabForge(GitLabPipelines):
    platform: Platform = "gitlab"
    git_user = "oauth2"
    max_body_chars = 250_000  # the limit is a million bytes, and a character takes up to four

    def dispatch(self, workflow_path: str, branch: str) -> str | None:
        raise RefusedError("Only GitHub workflows are dispatched. On GitLab a push starts CI.")

    def ci_elsewhere(self, ref: str) -> Elsewhere:
        def merged_yaml() -> bytes | None:
            query = {"content_ref": ref}
            lint = self._api.find("ci/lint", shapes.GitLabLint, query, absent=HIDDEN) or {}
            merged = lint.get("merged_yaml")
            return merged.encode() if merged and lint.get("valid") else None

        def merge(content: str) -> bytes | None:
            # Part of a configuration may be invalid alone, as with no job, and is merged anyway.
            body, shape = {"content": content}, shapes.GitLabLint
            lint = self._api.write("POST", "ci/lint", body, to="read an include", shape=shape)
            return (lint.get("merged_yaml") or "").encode() or None

        return Elsewhere(merged_yaml=cache(merged_yaml), merge=cache(merge))

    def artifact_files(self, job: Job, name: str) -> Iterator[bytes]:
        if content := self._api.download(f"jobs/{segment(job.id)}/artifacts/{segment(name)}"):
            yield content

    def access(self) -> Access:
        memberships = (self._api.get("", shapes.GitLabProject).get("permissions") or {}).values()
        level = max((held["access_level"] for held in memberships if held), default=None)
        token = self._api.find(
            "/personal_access_tokens/self", shapes.GitLabToken, absent=(400, *HIDDEN)
        )
        scopes = tuple(token["scopes"]) if token else None

        def may(*enough: str) -> bool | None:
            in_role = None if level is None else level >= DEVELOPER
            in_scope = None if scopes is None else not set(enough).isdisjoint(scopes)
            return False if False in (in_role, in_scope) else in_role and in_scope

        return Access(
            can_push=may("api", "write_repository"),
            can_open_pulls=may("api"),
            variables=unless(HIDDEN, self._variables),
            signatures_required=unless((403,), self._signatures_required),
        )

    def _variables(self) -> tuple[Variable, ...]:
        return tuple(
            Variable(v["key"], v["protected"], v["masked"], v.get("environment_scope", "*"))
            for v in self._api.items("variables", list[shapes.GitLabVariable])
        )

    def _signatures_required(self) -> bool:
        shape: Json = shapes.GitLabPushRule | None
        rule = self._api.find("push_rule", shape)  # not found on a tier that has no push rules
        return bool(rule and rule.get("reject_unsigned_commits"))

"""A token and a server, from which to open a project. No SDK is imported until then."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Self

from stitch_action.config.settings import checked_url, secret, variable
from stitch_action.errors import FixError
from stitch_action.forges.protocol import Forge, Repository
from stitch_action.forges.servers import SERVERS
from stitch_action.redaction import hold_secret
from stitch_action.results import Platform

if TYPE_CHECKING:
    from stitch_action.forges.api import Api


class Adapter(ABC):
    platform: Platform
    _token_advice: str

    def __init__(self, token: str | None = None, base_url: str | None = None) -> None:
        self._servers = SERVERS[self.platform]
        self._token = (token or "").strip() or variable(self._servers.token_variable)
        hold_secret(self._token)
        self._base_url = base_url
        self._opened: list[Api] = []

    @classmethod
    def for_server(cls, named: str | None) -> Self:
        """For the server that a link or a git remote names; FixError if it is not trusted."""
        return cls(base_url=SERVERS[cls.platform].base_url(named))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        while self._opened:
            self._opened.pop().session.close()

    @property
    def base_url(self) -> str:
        if self._base_url:
            return checked_url(self._base_url.strip(), "base_url")
        return self._servers.base_url()

    def forge(self, project: str, repository: Repository | None = None) -> Forge:
        """Makes no request. A `repository` that is known already saves one later."""
        name = self._servers.token_variable
        if not self._token:
            raise FixError(f"There is no token. Set {name} to {self._token_advice}.")
        if not all("!" <= character <= "~" for character in self._token):
            raise FixError(f"The token holds a space or an odd character. Set {name} afresh.")
        return self._open(self._token, str(project).strip(), repository)

    @abstractmethod
    def _open(self, token: str, project: str, repository: Repository | None) -> Forge: ...


class GitHubAdapter(Adapter):
    """github.com or GitHub Enterprise. `base_url` is that of the API or of the server."""

    platform = "github"
    _token_advice = "the workflow's GITHUB_TOKEN, an App's token or a personal access token"

    def _open(self, token: str, project: str, repository: Repository | None) -> Forge:
        from stitch_action.forges.github.client import GitHubApi
        from stitch_action.forges.github.forge import GitHubForge

        api = GitHubApi(self.base_url, token, project)
        workflows = secret("STITCH_WORKFLOW_TOKEN")
        is_personal = not token.startswith("ghs_")
        signer = GitHubApi(self.base_url, workflows, project) if workflows and is_personal else api
        self._opened += {api, signer}
        return GitHubForge(api, repository, signer)


class GitLabAdapter(Adapter):
    """gitlab.com or a self-managed GitLab. `base_url` is that of the API or of the server."""

    platform = "gitlab"
    _token_advice = (
        "an access token with the api scope (a protected variable misses unprotected branches)"
    )

    def _open(self, token: str, project: str, repository: Repository | None) -> Forge:
        from stitch_action.forges.gitlab.client import GitLabApi
        from stitch_action.forges.gitlab.forge import GitLabForge

        if token == variable("CI_JOB_TOKEN"):
            raise FixError(
                "CI_JOB_TOKEN can neither read logs nor open merge requests. "
                "Set STITCH_GITLAB_TOKEN to an access token with the api scope."
            )
        api = GitLabApi(self.base_url, token, project)
        self._opened.append(api)
        return GitLabForge(api, repository)


ADAPTERS: dict[Platform, type[Adapter]] = {"github": GitHubAdapter, "gitlab": GitLabAdapter}

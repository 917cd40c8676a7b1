"""Where a token may go: the configured server, the runner's own, or the public service.

An address from anywhere else (a link, a git remote, a reply) can only choose among these.
"""

from dataclasses import dataclass
from urllib.parse import urlsplit

from stitch_action.config.settings import checked_url, host_of, secret, variable
from stitch_action.errors import FixError
from stitch_action.results import Platform

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Servers:
    """The trusted servers of one platform, and the variables that configure it."""

    token_variable: str
    url_variable: str
    runner_variables: tuple[str, ...]  # the first has the base URL
    public_url: str

    def base_url(self, named: str | None = None) -> str:
        """The base URL to use. `named` is the server that a link or a git remote names."""
        if configured := _url_in(self.url_variable):
            return configured
        runners = _url_in(self.runner_variables[0])
        if named is None:
            return runners or self.public_url
        for trusted in filter(None, (runners, self.public_url)):
            if _host(trusted) == _host(named):
                return trusted
        raise _refusal(named, self.url_variable)

    def clone_url(self, named: str, base_url: str) -> str:
        """The path of `named`, on the runner's server if it is there, else on the API's.

        A server behind a proxy may name itself by another host, or by plain http.
        """
        origin = _origin(named)
        if origin not in self._runner_origins():
            origin = _origin(base_url)
        return f"{origin}/{urlsplit(named).path.lstrip('/')}"

    def trusts(self, url: str) -> bool:
        own = filter(None, (_url_in(self.url_variable), self.public_url))
        return _origin(url) in {*map(_origin, own), *self._runner_origins()}

    def _runner_origins(self) -> set[str]:
        return {_origin(url) for name in self.runner_variables if (url := variable(name))}


SERVERS: dict[Platform, Servers] = {
    "github": Servers(
        "STITCH_GITHUB_TOKEN",
        "STITCH_GITHUB_BASE_URL",
        ("GITHUB_API_URL", "GITHUB_SERVER_URL"),
        "https://api.github.com",
    ),
    "gitlab": Servers(
        "STITCH_GITLAB_TOKEN",
        "STITCH_GITLAB_BASE_URL",
        ("CI_SERVER_URL", "CI_REPOSITORY_URL"),
        "https://gitlab.com",
    ),
}


def git_token_for(remote: str) -> str | None:
    """STITCH_GIT_TOKEN, for the URL of a git remote. None if it is unset, or is of no use there."""
    token = secret("STITCH_GIT_TOKEN")
    if not token or urlsplit(remote).scheme not in _DEFAULT_PORTS:
        return None
    if not any(servers.trusts(remote) for servers in SERVERS.values()):
        raise _refusal(remote, " or ".join(servers.url_variable for servers in SERVERS.values()))
    return token


def _refusal(url: str, setting: str) -> FixError:
    return FixError(
        f"stitch sends no token to {_origin(url)}, which is neither the public service nor the "
        f"runner's server. If it is your server, set {setting} to its address."
    )


def _url_in(name: str) -> str | None:
    url = variable(name)
    return url and checked_url(url, name)


def _host(url: str) -> str:
    """With any unusual port. GitHub's clouds count as one host with their API's."""
    host = host_of(url).lower().removesuffix(_DEFAULT_PORTS.get(urlsplit(url).scheme, ""))
    bare = host.removeprefix("api.").removeprefix("www.")
    return bare if bare == "github.com" or bare.endswith(".ghe.com") else host


def _origin(url: str) -> str:
    return f"{urlsplit(url).scheme}://{_host(url)}"

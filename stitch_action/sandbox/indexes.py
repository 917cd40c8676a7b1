"""The user's index, proxy and CA settings, in the form that each package manager reads."""

import configparser
import os
import re
import ssl
import struct
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from stitch_action.sandbox.environment import without_own_secrets

_SETTINGS = re.compile(
    r"(?i)(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
    r"|GIT_SSL_CAINFO|CARGO_HTTP_CAINFO|GO(PROXY|NOPROXY|PRIVATE|NOSUMDB|SUMDB|TOOLCHAIN|FLAGS)"
    r"|PIP_((EXTRA_)?INDEX_URL|FIND_LINKS|NO_INDEX|CERT|PROXY|TRUSTED_HOST|(DEFAULT_)?TIMEOUT)"
    r"|UV_((DEFAULT_|EXTRA_)?INDEX(_URL|_STRATEGY)?|FIND_LINKS|INSECURE_HOST|NATIVE_TLS|OFFLINE"
    r"|SYSTEM_CERTS|HTTP_TIMEOUT|PYTHON_(DOWNLOADS|INSTALL_MIRROR))|COREPACK_NPM_REGISTRY"
    r"|NPM_CONFIG_(REGISTRY|CAFILE|(HTTPS_)?PROXY|STRICT_SSL)|YARN_(NPM_)?REGISTRY(_SERVER)?"
)
_FOR_UV = {
    "PIP_INDEX_URL": "UV_INDEX_URL",
    "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS": "UV_FIND_LINKS",
    "PIP_TRUSTED_HOST": "UV_INSECURE_HOST",
}


def install_settings() -> dict[str, str]:
    """A sandbox has another home, so what the user's files say is passed on as variables."""
    found = _pip_files() | _npm_file() | without_own_secrets()
    settings = {name: value for name, value in found.items() if _SETTINGS.fullmatch(name)}
    for source, name in (("PIP_CERT", "SSL_CERT_FILE"), ("PIP_PROXY", "HTTPS_PROXY")):
        if source in settings:
            settings.setdefault(name, settings[source])
    return settings


def without_passwords(settings: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in settings.items() if not re.search(r"//[^/ ]*@", value)}


def for_uv(settings: Mapping[str, str]) -> dict[str, str]:
    """Translates pip's settings for uv, which doesn't read them. uv's own settings win."""
    if any(re.fullmatch(r"UV_(DEFAULT_)?INDEX(_URL)?", name) for name in settings):
        return dict(settings)
    mapped = {_FOR_UV[name]: value for name, value in settings.items() if name in _FOR_UV}
    if "UV_FIND_LINKS" in mapped:
        # pip passes over a folder that is missing, and uv stops at it.
        links = (k for k in mapped.pop("UV_FIND_LINKS").split() if ":" in k or Path(k).exists())
        mapped |= {"UV_FIND_LINKS": joined} if (joined := ",".join(links)) else {}
    if "UV_EXTRA_INDEX_URL" in mapped:
        mapped["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # as pip chooses
    return mapped | dict(settings)


def java_proxy_options(settings: Mapping[str, str]) -> list[str]:
    """Java reads none of the proxy variables."""
    named = {name.lower(): value for name, value in settings.items()}
    options = []
    for scheme in ("http", "https"):
        address = named.get(f"{scheme}_proxy", "")
        with suppress(ValueError):
            proxy = urlsplit(address if "//" in address else f"//{address}")
            if proxy.hostname:
                options.append(f"-D{scheme}.proxyPort={proxy.port or 80}")
                options.append(f"-D{scheme}.proxyHost={proxy.hostname}")
    hosts = re.findall(r"[\w.*:-]+", f"localhost 127.* {named.get('no_proxy', '')}")
    direct = "|".join(f"{host.lstrip('.')}|*.{host.lstrip('*.')}" for host in hosts)
    for_maven = "-Daether.connector.http.useSystemProperties=true"
    return options and [*options, f"-Dhttp.nonProxyHosts={direct}", for_maven]


def java_trust_store() -> bytes:
    """The certificates that this machine trusts, as a JKS file with no password."""
    context = ssl.create_default_context(cafile=install_settings().get("SSL_CERT_FILE"))
    entries = [
        struct.pack(">IH8sQH5sI", 2, 8, b"%08d" % number, 0, 5, b"X.509", len(der)) + der
        for number, der in enumerate(context.get_ca_certs(binary_form=True))
    ]
    return struct.pack(">III", 0xFEEDFEED, 2, len(entries)) + b"".join(entries)


def _pip_files() -> dict[str, str]:
    home = os.environ.get("HOME", "/")
    user = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    folders = ("/etc/xdg/pip", "/etc", f"{home}/.pip", f"{user}/pip", sys.prefix)
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    files = [] if chosen == os.devnull else [*(f"{folder}/pip.conf" for folder in folders), chosen]
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error, UnicodeError):
        parser.read(files, encoding="utf-8-sig")
    return {
        _variable("PIP", key): " ".join(value.split())
        for section in ("global", "install")
        if section in parser
        for key, value in parser[section].items()
    }


def _npm_file() -> dict[str, str]:
    try:
        text = Path(os.environ.get("HOME", "/"), ".npmrc").read_text("utf-8-sig", "replace")
    except OSError:
        return {}
    pairs = re.findall(r"(?m)^([\w-]+) *= *(\S+)", text)
    return {_variable("NPM_CONFIG", key): value for key, value in pairs}


def _variable(prefix: str, key: str) -> str:
    return f"{prefix}_{key.upper().replace('-', '_')}"

"""A private CA, and a proxy."""

import pytest

from stitch_action.errors import FixError
from tests.forges.conftest import break_branch, connect, started
from tests.simulators import SIMULATORS
from tests.support.network import certificate, forget_network_settings, proxy_to


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    forget_network_settings(monkeypatch)


@pytest.fixture(params=SIMULATORS)
def private(request, tmp_path):
    with started(request.param, tmp_path, tls=certificate(tmp_path, "127.0.0.1")) as sim:
        yield sim


def last_log(sim):
    forge = connect(sim)
    return b"".join(forge.log(forge.jobs(forge.run(str(break_branch(sim).id)))[-1]))


@pytest.mark.parametrize("name", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CI_SERVER_TLS_CA_FILE"])
def test_a_private_ca(private, tmp_path, monkeypatch, name):
    monkeypatch.setenv(name, str(tmp_path / "ca.pem"))
    assert b"test went wrong" in last_log(private)


def test_an_unknown_ca_and_a_missing_file(private, tmp_path, monkeypatch):
    with pytest.raises(FixError, match=r"not trusted\. Set SSL_CERT_FILE"):
        connect(private).repository()
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "missing.pem"))
    with pytest.raises(FixError, match="REQUESTS_CA_BUNDLE names"):
        connect(private).repository()
    assert private.requests == []


def test_a_default_bundle_with_no_certificate(private, tmp_path, monkeypatch):
    (tmp_path / "empty.pem").write_text("no certificate")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "empty.pem"))
    with pytest.raises(FixError, match="SSL_CERT_FILE names"):
        connect(private).repository()


def test_a_trusted_certificate_for_another_host(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with (
        started("github", tmp_path, tls=certificate(tmp_path, "127.0.0.2")) as sim,
        pytest.raises(FixError, match="not trusted"),
    ):
        connect(sim).repository()


def test_a_proxy(private, tmp_path, monkeypatch):
    with proxy_to(private.origin) as (address, tunnels):
        monkeypatch.setenv("HTTPS_PROXY", address)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert b"test went wrong" in last_log(private)
    assert {tunnel.split()[1] for tunnel in tunnels} == {private.origin.removeprefix("https://")}
    with pytest.raises(FixError, match="Check HTTPS_PROXY"):
        connect(private).repository()

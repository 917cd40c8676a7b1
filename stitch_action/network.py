"""TLS certificates and Retry-After, for the clients of forges, models, collectors and channels."""

import contextlib
import functools
import re
import ssl
import time
from email.utils import mktime_tz, parsedate_tz

from stitch_action.config.settings import variable
from stitch_action.errors import FixError

CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "CI_SERVER_TLS_CA_FILE")


def trusted_certificates() -> ssl.SSLContext:
    """A TLS context that trusts private CAs as well as the public ones: a private forge may
    keep its logs in a public cloud, and the model is public too."""
    named = {path: name for name in CA_VARIABLES if (path := variable(name))}
    return _context_trusting(tuple(named.items()), variable("SSL_CERT_DIR"))


@functools.lru_cache(maxsize=1)
def _context_trusting(named: tuple[tuple[str, str], ...], folder: str | None) -> ssl.SSLContext:
    """Each bundle is slow to read, so none is read twice. OpenSSL finds `folder` for itself."""
    import certifi

    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    # OpenSSL has tried its default bundle, and says nothing if that failed.
    already_read = context.cert_store_stats()["x509"] and ssl.get_default_verify_paths().cafile
    context.load_verify_locations(certifi.where())
    for path, name in named:
        if path in (already_read, certifi.where()):
            continue
        try:
            context.load_verify_locations(path)
        except OSError:
            raise FixError(
                f"{name} names {path}, which holds no certificate that can be read. "
                "Point it at a PEM file, or unset it."
            ) from None
    return context


def seconds_asked(retry_after: str | None) -> float | None:
    """The wait that a Retry-After header names, as a number or as a date."""
    header = (retry_after or "").strip()
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", header):
        return float(header)
    with contextlib.suppress(ValueError, OverflowError):
        if date := parsedate_tz(header):
            return max(0, mktime_tz(date) - time.time())
    return None

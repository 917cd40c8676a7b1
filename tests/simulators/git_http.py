"""git's smart HTTP protocol, by git's own programs, with the forge's refusals in front."""

from urllib.parse import urlencode

from tests.simulators.server import Response

_listings = {}  # git's answers, by what they depend on


def serve_git(store, request, path, refusal):
    """`refusal(ref, old, new)` gives the reason to turn down one update of a push, or None."""
    if path == "/git-receive-pack":
        return _reject_push(store, request.body, refusal) or _backend(store, request, path)
    if request.method == "POST" and b"command=ls-refs" not in request.body:
        return _backend(store, request, path)
    # Most requests only ask what the server can do or what its refs are, again and again.
    asked = (urlencode(request.query), request.headers.get("git-protocol"), request.body)
    is_greeting = asked == ("service=git-upload-pack", "version=2", b"")
    refs = () if is_greeting else tuple(store.refs().items())
    key = (path, asked, refs, (store.path / "config").read_bytes())
    if key not in _listings:
        _listings[key] = _backend(store, request, path)
    return _listings[key]


def _backend(store, request, path):
    """A POST goes straight to the program that `git http-backend` would start for it."""
    env = {"GIT_PROTOCOL": request.headers.get("git-protocol", "")}
    if request.method == "POST":
        service = path.removeprefix("/git-")
        assert service in ("upload-pack", "receive-pack"), path
        command = (service, "--stateless-rpc", store.path)
        body = store.git(*command, stdin=request.body, env=env, check=False)
        return Response(200, body, {"Content-Type": f"application/x-git-{service}-result"})
    env |= {
        "GIT_PROJECT_ROOT": str(store.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": path,
        "REQUEST_METHOD": request.method,
        "QUERY_STRING": urlencode(request.query),
    }
    head, _, body = store.git("http-backend", env=env, check=False).partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Response(int(headers.pop("Status", "200").split()[0]), body, headers)


def _reject_push(store, body, refusal):
    """The response that rejects a push, or None if `refusal` allows each of its updates."""
    lines = []
    while size := int(body[:4], 16):
        lines.append(body[4:size].split(b"\0")[0].decode().split())
        body = body[size:]
    if pack := body[4:]:
        store.git("unpack-objects", "-q", stdin=pack)
    updates = [line for line in lines if line[0] != "shallow"]
    reasons = {ref: refusal(ref, _or_none(old), _or_none(new)) for old, new, ref in updates}
    if not any(reasons.values()):
        return None
    report = ["unpack ok\n"]
    report += [f"ng {ref} {why or 'pre-receive hook declined'}\n" for ref, why in reasons.items()]
    status = b"".join(_packet(line.encode()) for line in report) + b"0000"
    headers = {"Content-Type": "application/x-git-receive-pack-result"}
    return Response(200, _packet(b"\1" + status) + b"0000", headers)


def _or_none(sha):
    return sha if sha.strip("0") else None


def _packet(data):
    return b"%04x%s" % (len(data) + 4, data)

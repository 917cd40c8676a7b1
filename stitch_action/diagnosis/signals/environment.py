"""Patterns for failures of the network, the machine, the runner or the CI configuration."""

_NETWORK = (
    # Names.
    r"(?i)could(?: not|n't) resolve (?:host|proxy)|no such host|name or service not known"
    r"|temporary failure (?:in name resolution|resolving)|dns error|UnknownHostException"
    r"|\b(?:EAI_AGAIN|ENOTFOUND)\b",
    # Connections that never open.
    r"(?i)network is unreachable|no route to host|connection (?:refused|timed out)"
    r"|connect(?:ion)? ?timeout|failed to connect to|could(?: not|n't) connect to server"
    r"|could not (?:create|establish) (?:a )?connection"
    r"|(?:tls|ssl) handshake (?:timeout|timed out)|gnutls_handshake|SSL[_ ]connect\b"
    r"|\bE(?:CONNREFUSED|NETUNREACH|HOSTUNREACH)\b",
    # Connections that break.
    r"(?i)connection (?:reset|aborted|broken|closed by)|(?:read|operation) timed out|i/o timeout"
    r"|socket hang up|empty reply from server|Client\.Timeout exceeded|SSL_ERROR_SYSCALL"
    r"|remote end (?:hung up|closed)|early EOF|RPC failed|unexpected disconnect|IncompleteRead"
    r"|error sending request|spurious network error|trouble with your network|stream error: stream"
    r"|non-properly terminated|Timeout was reached|curl: \((?:6|7|18|28|35|52|55|56|92)\)"
    r"|\bE(?:TIMEDOUT|CONNRESET|SOCKETTIMEDOUT)\b",
    # A request of Go's. Matching the address before it would double the automaton's states.
    r"(?:[\w/]\"|\.zip): (?:unexpected )?(?:EOF|context deadline exceeded)",
    # Servers and mirrors in trouble.
    r"(?i)\b50[0234]\W+(?:\w+ error\W+)?"
    r"(?:bad gateway|service (?:\w+ )?unavailable|gateway time|internal server)"
    r"|(?:status(?: code)?|HTTP(?:/[\d.]+)?(?: error)?|returned error|response(?: code)?|code)"
    r"\W+E?(?:50[0234]|429)\b|too many 50\d error|\bERR_PNPM_FETCH_(?:5\d\d|429)"
    r"|Hash Sum mismatch|Mirror sync in progress|^E: The repository .* is not signed"
    r"|Release file .* is (?:expired|not valid yet)|Failed to download metadata for repo",
    # A job's own clone, or its push.
    r"^error: failed to push some refs|cannot lock ref '|index\.lock': File exists"
    r"|shallow file has changed|fatal: (?:index-pack failed|reference is not a tree)",
    r"(?i)rate limit (?:exceeded|reached)|(?:exceeded|reached|hit) .{0,30}rate limit"
    r"|too ?many ?requests|resource_?exhausted|unknown internal error",
)
_DISK_FULL = (r"(?i)no space left on device|disk quota exceeded|not enough space on the disk",)
_HEAP_FULL = (
    r"Java heap space|GC overhead limit exceeded|OutOfMemoryError: Metaspace"
    r"|JVM (?:heap space is exhausted|garbage collector is thrashing)"
    r"|JavaScript heap out of memory|(?:CUDA|HIP) (?:error: )?out of memory",
)
_EXHAUSTED = (
    r"(?i)cannot allocate memory|out of memory|OOMKilled|\boom-kill|signal:? (?:9|killed)\b"
    r"|SIGKILL|killed signal terminated|exit (?:code|status):? 137\b|^Killed$|\d+ Killed\b",
    r"Could not get lock /var/lib/(?:dpkg|apt)|Stale file handle|Text file busy|Input/output error",
)
_CRASHED = (
    r"the compiler unexpectedly panicked|internal compiler error:|panicked at .*/compiler/rustc_"
    r"|process didn't exit successfully: `\S*rustc .*\(signal: \d+"
    r"|ld terminated with signal|linker command failed due to signal"
    r"|clang frontend command failed due to signal|^error: Broken pipe \(os error 32\)",
)
_RUNNER = (
    r"^ERROR: (?:Job failed \(system failure\)|Preparation failed"
    r"|Job failed: (?:failed to pull image|prepare environment|pod |aborted: terminated))",
    r"runner has received a shutdown signal|lost communication with the server"
    r"|Failed to resolve action download|^##\[error\]Failed to download (?:action|archive)",
    r"Cannot connect to the Docker daemon|[Pp]od (?:failed to come online|was evicted)",
)
_STOPPED = (
    r"^##\[error\]The (?:operation was canceled|action .* timed out)"
    r"|has exceeded the maximum execution time|^##\[error\]Timeout of \d+ms hit",
    r"^ERROR: Job failed: (?:execution took longer|.*exit (?:code|status) 143)",
    r"^No output has been received in the last|^The job exceeded the maximum time limit",
)
_MISCONFIGURED = (
    r"Unable to resolve action|Can't find 'action\.ya?ml'|Input required and not supplied"
    r"|The (?:workflow|template) is not valid|Invalid workflow file|uses a deprecated version of",
    r"Resource not accessible by|Credentials could not be loaded"
    r"|(?i:bad credentials|authentication failed for)",
    r"[Vv]ersion '?\S+ (?:with arch\w* \S+ )?(?:was )?not found|Unable to find \w+ version"
    r"|is not installed for the toolchain|Dependencies lock file is not found",
    r"manifest unknown|manifest for \S+ not found|pull access denied|invalid reference format",
    r"\bENEEDAUTH\b|^npm \S+ (?:code E401|40[34] .* - PUT )|Username and password required"
    r"|could not read Username for|remote: Permission to \S+ denied|Permission denied \(publickey"
    r"|set the GH_TOKEN environment variable|Artifact not found for name",
    r"Missing script:|No rule to make target|Unable to process file command",
    r"^E: (?:Unable to locate package|Package \S+ has no installation)|No formulae or casks found",
    r"(?:[Uu]nknown|[Uu]nrecognized|No such) (?:option|flag|arguments?):? ['\"`]?-"
    r"|unexpected argument '-|Could not find an option named",
    r"executable file not found in|^go: no such tool|can't load config: ",
    r"Object does not exist on the server",  # a Git LFS file that was never pushed
)

ENVIRONMENT = {
    "network": _NETWORK,
    "disk full": _DISK_FULL,
    "heap full": _HEAP_FULL,
    "exhausted": _EXHAUSTED,
    "crashed": _CRASHED,
    "runner": _RUNNER,
    "stopped": _STOPPED,
    "misconfigured": _MISCONFIGURED,
}

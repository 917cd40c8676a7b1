"""What well-known programs do, and what the name of a task says about it.

Formatters, linters, test runners and compilers have records in `tools`. The rest is here.
"""

import re
from collections.abc import Sequence

from stitch_action import tools
from stitch_action.shell.command import Kind

_ROLES = {tools.Role.TEST: Kind.TEST, tools.Role.BUILD: Kind.BUILD}
_CONTEXT = r"cd|pushd|popd|export|unset|set|shopt|declare|local|readonly|ulimit|umask|mkdir"
_UTILITIES = (
    r"echo|printf|true|false|:|exit|return|break|continue|test|\[|ls|pwd|cat|head|tail|[ef]?grep|rg"
    r"|wc|sort|uniq|comm|cmp|tr|cut|sed|awk|diff|find|which|type|hash|date|env|printenv|uname|nproc"
    r"|dirname|basename|realpath|readlink|sleep|jq|read|readarray|mapfile|getopts|let|shift|wait"
    r"|expr|seq|tput|mktemp|du|df|stat|file|id|whoami|getconf|column|paste|tree|sha\d+sum|command"
    r"|exec|base64"
)
# The first match wins. Each pattern is tried on the start of "program arguments".
_PROGRAMS: list[tuple[Kind, str]] = [
    (Kind.NOTHING, r"\S+ --version$|(python|cargo|rustc) -Vv?$|(node|npm|ruby|php) -v$"),
    (Kind.NOTHING, r"(go|uv|deno|terraform|helm) version$|java -version|dotnet --info"),
    (
        Kind.DEPLOY,
        r"twine (?!check)\S+|git (.+ )?push|(docker|podman|buildah) (.+ )?(push|--push\S*|login)"
        r"|(npm|pnpm|yarn|bun|uv|poetry|pdm|hatch|flit|cargo|lerna|changeset|jsr|deno|maturin|vsce)"
        r" (-\S+ |npm )*(publish|unpublish|upload|release|dist-tag)|dotnet nuget push"
        r"|gem (push|yank)|mkdocs gh-deploy|(lerna|changeset) version"
        r"|(setup\.py|cmake|ninja) (.+ )?(upload|register|deploy|publish)\S*"
        r"|aws|az|gcloud|gsutil|kubectl|oc|ssh|scp|sftp|lftp|rclone|ansible-playbook|pulumi|dpl"
        r"|serverless|sls|vercel|netlify|flyctl|fly|heroku|firebase|wrangler|surge|cap|kamal|mike"
        r"|gh-pages|ghp-import|skopeo|crane|argocd|fastlane|/?kaniko\S*|executor|doctl|eb|cdk|sam"
        r"|helm (?!lint|template|dep)\S+|(terraform|tofu|terragrunt) (.+ )?(apply|destroy|import)"
        r"|(gh|glab) (release|workflow|api|pr merge|mr merge)|goreleaser|rsync .*\S:\S*"
        r"|(curl|wget) (.+ )?(-X ?(POST|PUT|PATCH|DELETE)|--request|-[dFT]"
        r"|--(data|form|json|upload|post)\S*)",
    ),
    (Kind.UNKNOWN, r"go \w+ (.+ )?--?(tool)?exec\S*"),
    (Kind.UNKNOWN, r"dotnet (.+ )?[-/]+t(arget)?:\S+"),
    (Kind.UNKNOWN, r"awk .*(system ?\(|\| ?\"|\| ?getline)\S*|awk (.+ )?-i|ctest (.+ )?-[DST]\S*"),
    (
        Kind.LINT,
        r"(uv|poetry|pdm) lock (.+ )?--(check|locked)\S*|(poetry|twine|pip|uv pip) check"
        r"|git (\S+ ){0,2}diff(-index|-files)? (.+ )?--(exit-code|quiet|check)"
        r"|git status (.+ )?(--porcelain\S*|--short|-s)|go mod (verify|tidy -diff)"
        r"|composer validate|compileall|py_compile|manage\.py (.+ )?(check|--check)"
        r"|(php -l|node --check|ruby -c|(ba)?sh -n)|tofu (fmt (.+ )?-check|validate)",
    ),
    (
        Kind.INSTALL,
        r"(pip[\d.]*|pipx|uv (pip|tool|python)) (-\S+ )*(install|uninstall|sync|inject|pin)"
        r"|(uv|poetry|pdm|pipenv|rye|pixi) (-\S+ )*(sync|install|add|venv|config|env|self)"
        r"|(npm|pnpm|yarn|bun) ((--prefix|-C|--dir|--cwd) \S+ |-\S+ )*(ci|i|install|add|config|set)"
        r"|yarn( -\S+)*$|enable|prepare|venv|virtualenv|ensurepip|hatch env|pip-sync|husky"
        r"|(apt|apt-get|apk|dnf|yum|brew|conda|mamba|micromamba|rustup|gem|composer) (-\S+ )*"
        r"(install|update|upgrade|add|remove|require|config|create|env (create|update)|clean"
        r"|toolchain|component|target|default|override|set|show|self-update|dump-autoload)"
        r"|bundle( install| config| update|$)|go (mod download|install|get)|cargo (fetch|install)"
        r"|dotnet (tool )?restore|mix deps\.get|(dart|flutter) pub get"
        r"|pre[-_]commit install\S*|playwright install\S*"
        r"|setup\.py (develop|install)|maturin develop",
    ),
    (
        Kind.REWRITE,
        r"go (generate|mod tidy)|(uv|poetry|pdm) lock|uv (pip compile|export)|pip-compile|protoc"
        r"|(buf|prisma) generate",
    ),
    (
        Kind.TEST,
        r"coverage report|node (.+ )?--test|(hatch|rails|dart|flutter|bazel|bazelisk|meson) test"
        r"|(manage|setup)\.py test",
    ),
    (
        Kind.BUILD,
        r"(swift|vite|next|ng|mkdocs|uv|poetry|hatch|pdm|flit|maturin|gem|bazel|bazelisk) build"
        r"|build|sphinx-build|webpack|rollup|esbuild|tsup|tsdown|unbuild|babel|mix compile"
        r"|cmake(?! (.+ )?(-[EP]|--install|(--target|-t) (?!(all|test)\b)\S+)( |$))"
        r"|ninja( -C \S+| -\S+| \d+| all| test)*$|meson (setup|compile)"
        r"|setup\.py (build\S*|sdist|bdist_wheel)",
    ),
    (Kind.CONTEXT, _CONTEXT),
    (
        Kind.FILES,
        r"cp|mv|rm|rmdir|rimraf|ln|touch|chmod|tar|unzip|tee|sed (.+ )?(-[Enrsuz]*i|--in-place)\S*"
        r"|find (.+ )?-delete|sort (.+ )?(-[a-zA-Z]*o|--output)\S*",
    ),
    (
        Kind.NOTHING,
        rf"{_UTILITIES}|git (--no-pager |-C \S+ )?(ls-files|ls-tree|diff\S*|status|log|show"
        r"|rev-parse|rev-list|merge-base|describe|grep|update-index --refresh)"
        r"|(pip[\d.]*|uv pip|poetry|npm) (list|freeze|show|ls|cache)|go (env(?! -w)|list)"
        r"|coverage (erase|combine|xml|html|json|lcov)|cover -\S+",
    ),
    (
        Kind.ASIDE,
        r"codecov\S*|coveralls|(docker|podman) (build|buildx build|pull|info)"
        r"|git (config|fetch|submodule|clone|checkout|lfs)|uv cache|pip-audit|(npm|cargo) audit",
    ),
]
_PATTERNS = [(kind, re.compile(rf"(?:{pattern})(?: |$)")) for kind, pattern in _PROGRAMS]

_NAMES = [
    (
        Kind.DEPLOY,
        r"(re)?deploy\w*|publish\w*|release|ship|rollout|promote|upload|push|destroy|jib",
    ),
    (Kind.INSTALL, r"install|deps|dependencies|setup|bootstrap|develop|venv|sync|init"),
    (Kind.TEST, r"(unit|py|doc|run)?test(s|ing)?|unit|specs?|cov|coverage|e2e"),
    (
        Kind.LINT,
        r"\w*lint(s|ing|ers?)?|\w*checks?|types?|typing|style|vet|verify"
        r"|validate|quality|qa|ci|precommit|pep8",
    ),
    (Kind.BUILD, r"build|compile|assemble|package|docs|all"),
    (Kind.REWRITE, r"format\w*|fmt|fix|gen|generate\w*|codegen|lock|tidy"),
]
_MAX_CHARACTERS = 1000  # of a command that the patterns look at, which keeps them quick


def known_kind(words: Sequence[str]) -> Kind | None:
    """What a command does, by its program's bare name. None if that is not known."""
    line = " ".join(words[:200]).replace("\n", " ")[:_MAX_CHARACTERS]
    kind = next((kind for kind, pattern in _PATTERNS if pattern.match(line)), None)
    tool = tools.tool_for(words)
    if kind is not None or tool is None:
        return kind
    if tool.role is tools.Role.FORMAT:
        return Kind.REWRITE if tool.writes(words) else Kind.LINT
    return _ROLES.get(tool.role, Kind.LINT)


def is_utility(program: str) -> bool:
    return bool(re.fullmatch(f"{_CONTEXT}|{_UTILITIES}", program))


def is_scratch(path: str) -> bool:
    """Whether nobody would miss what is written there."""
    return bool(re.fullmatch(r"/dev/(null|std\w+|tty|fd/\d)|/tmp/(tmp\..*|[^/]+)", path))


def kind_by_name(name: str) -> Kind:
    """For a make target, a script or a job: `lint:js`, `publishToSonatype`, `run_tests.sh`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("pre-commit", "precommit")
    words = re.findall(r"[a-z0-9]+", spaced)
    for kind, pattern in _NAMES:
        if any(re.fullmatch(pattern, word) for word in words):
            return kind
    named = (known_kind([word]) for word in words if tools.tool_for([word]))
    return next(filter(None, named), Kind.NOTHING)

"""Takes shell scripts apart without running them."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import zip_longest

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from stitch_action.tools import program_name

MAX_CHARACTERS = 100_000
MAX_SUBSTITUTIONS = 1000
# Stands in a word for a value that is known only when the script runs.
UNKNOWN_VALUE = "…"
VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
INTERPRETERS = ("python", "node", "ruby", "perl", "php", "lua", "Rscript", "pwsh", "tsx", "ts-node")
NODE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_COMMANDS = ("command", "declaration_command", "unset_command")
_PYTHON = re.compile(r"(python|pypy)[\d.]*|py|\$[({]?PYTHON\w*[)}]?")
_UV_OPTIONS = (
    "--with -w --with-requirements --with-editable --from --python -p --group --only-group "
    "--no-group --extra --package --project --directory --env-file --index --index-url "
    "--resolution --exclude-newer --constraints -c"
)
_MANAGER_OPTIONS = ("--directory", "--project", "-C", "-P", "-e", "--env")
# Programs that start another, each with those of its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV_OPTIONS),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "rye run", "hatch run"), "-C -p"),
    **dict.fromkeys(("npx", "bunx", "npm exec", "pnpm dlx", "yarn dlx"), "-p --package -w"),
    **dict.fromkeys(("pnpm exec", "yarn exec", "bundle exec", "cross-env"), ""),
    **dict.fromkeys(
        ("c8", "nyc"), "-r --reporter -x --exclude -n --include --lines -o --report-dir"
    ),
    **dict.fromkeys(("go tool", "composer exec"), ""),
    **dict.fromkeys(("conda run", "micromamba run", "pixi run"), "-n --name -p -e"),
    **dict.fromkeys(("time", "exec", "command", "nohup", "corepack"), ""),
    "pipx run": "--spec --python",
    "coverage run": "--source --rcfile --omit --include --data-file --context",
    "env": "-u -C",
    "nice": "-n",
    "sudo": "-u -g",
    "timeout": "-s -k --signal",
    "xargs": "-n -P -I -L -d -s",
    "xvfb-run": "-s -n --server-args",
}


@dataclass(frozen=True)
class WrittenCommand:
    """One simple command, less the assignments before it and its redirections."""

    words: tuple[str, ...]  # unquoted; variables and substitutions stay as they are written
    spans: tuple[tuple[int, int], ...]  # where each word is in the script


@dataclass(frozen=True)
class ShellStatement:
    """What stands between newlines, `;` and `&&`. A pipeline, an `if` or `a || b` is one."""

    text: str
    chained: bool = False  # it follows `&&`


@lru_cache(maxsize=256)
def parse(script: str) -> Node:
    return _parser().parse(_encode(script)).root_node


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def word_nodes(node: Node) -> list[Node]:
    if node.type != "command":
        return node.children
    name = node.children_by_field_name("name")
    return [*name, *node.children_by_field_name("argument")]


def commands(script: str) -> list[WrittenCommand]:
    """Every simple command in order, those in loops, pipelines and `$(...)` too."""
    offset = _offsets(script)
    found = []
    for node in _descendants(parse(script)):
        if node.type in _COMMANDS:
            parts = word_nodes(node)
            spans = tuple((offset[part.start_byte], offset[part.end_byte]) for part in parts)
            found.append(WrittenCommand(tuple(_unquote(script[a:b]) for a, b in spans), spans))
    return found


def statements(script: str) -> list[ShellStatement]:
    """A script that is huge, doesn't parse or defines functions is a single statement."""
    if is_huge(script):
        return [ShellStatement(script.strip())]
    root, offset = parse(script), _offsets(script)
    if root.has_error or functions(script):
        return [ShellStatement(script.strip())]
    found = []
    for node, following in zip_longest(root.children, root.children[1:]):
        if node.is_named and node.type != "comment":
            end = following.end_byte if following and following.type == "&" else node.end_byte
            for place, (first, last) in enumerate(_chain(node, end)):
                found.append(
                    ShellStatement(script[offset[first] : offset[last]].strip(), place > 0)
                )
    return found


def functions(script: str) -> set[str]:
    nodes = _descendants(parse(script))
    names = (n.child_by_field_name("name") for n in nodes if n.type == "function_definition")
    return {name.text.decode() for name in names if name and name.text}


def join(kept: Sequence[ShellStatement]) -> str:
    return "".join((" && " if s.chained else "\n") + s.text for s in kept).lstrip(" &\n")


def is_huge(script: str) -> bool:
    return len(script) > MAX_CHARACTERS or script.count("$(") > MAX_SUBSTITUTIONS


def expand(text: str, env: Mapping[str, str]) -> str:
    """Fills in `$NAME` and `${NAME}`, and leaves those that `env` lacks."""
    return VARIABLE.sub(lambda found: env.get(found[1] or found[2], found[0]), text)


def program(word: str) -> str:
    """`ruff` for `.venv/bin/ruff` or `ruff@0.4.1`, and `python` for any Python."""
    name = program_name(word) or word
    return "python" if _PYTHON.fullmatch(name) else name


def unwrap(words: Sequence[str]) -> tuple[str, ...]:
    """The end of `words` that does the work: `pytest -x` in `uv run python -m pytest -x`."""
    return tuple(words[launch_places(words)[-1] :])


def launch_places(words: Sequence[str]) -> list[int]:
    """Where each program starts, in a command whose programs start one another."""
    places = [0]
    while places[-1] < (inner := _after_wrapper(words, places[-1])) < len(words):
        places.append(inner)
    return places


def without_xargs(words: Sequence[str], piped: str) -> list[str]:
    """The command that xargs would start, with all that was piped to it."""
    place = _after_options(words, 1, _WRAPPERS["xargs"].split())
    options = " ".join(words[1:place])
    marker = re.search(r"-I ?(\S+)", options)
    by_line = marker or re.search(r"-\w*[0d]|--null", options)
    items = list(filter(None, re.split(r"[\0\n]" if by_line else r"\s", piped)))
    started = words[place:] or ["echo"]
    if not marker:
        return [*started, *items]
    inner = " ".join(items) if len(items) == 1 else UNKNOWN_VALUE
    return [
        part
        for word in started
        for part in (items if word == marker[1] else [word.replace(marker[1], inner)])
    ]


def _after_wrapper(words: Sequence[str], start: int) -> int:
    if start >= len(words):
        return start
    head, first = [program(words[start]), *words[start + 1 : start + 3]], start
    if head[:2] in (["command", "-v"], ["command", "-V"]):
        return start
    if head[0] == "python":
        place = _after_options(words, start + 1, ["-X", "-W"])
        return place if re.fullmatch(r"-[A-Zbsu]*m", words[place - 1]) else start
    if head[0] in ("uv", "poetry", "hatch"):  # which take options before `run`
        start = _after_options(words, start + 1, _MANAGER_OPTIONS) - 1
        head[1:] = words[start + 1 : start + 3]
    for length in (3, 2, 1):
        if (options := _WRAPPERS.get(" ".join(head[:length]))) is not None:
            return _after_options(words, start + length, options.split()) + (head[0] == "timeout")
    return first


def _after_options(words: Sequence[str], place: int, with_value: Sequence[str]) -> int:
    while place < len(words) and re.match(r"-|\w+=(?!=)", words[place]):
        place += 2 if words[place] in with_value else 1
    return min(place, len(words))


def _chain(node: Node, end: int) -> list[tuple[int, int]]:
    """The byte ranges of `a && b && c`. The grammar hangs c's redirection on the whole list."""
    links: list[tuple[int, int]] = []
    while True:
        body = node.children[0] if node.type == "redirected_statement" else node
        if body.type != "list" or body.children[1].type != "&&":
            return [(node.start_byte, end), *reversed(links)]
        links.append((body.children[-1].start_byte, end))
        node = body.children[0]
        end = node.end_byte


def _descendants(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(reversed(node.named_children))


def _unquote(word: str) -> str:
    try:
        (plain,) = shlex.split(word) if re.search(r"""["'\\]""", word) else [word]
    except ValueError:
        return word
    return plain


def _encode(script: str) -> bytes:
    return script.encode(errors="replace")


def _offsets(script: str) -> Sequence[int]:
    """For each byte, the index of its character."""
    if script.isascii():
        return range(len(script) + 1)
    return [*(index for index, char in enumerate(script) for _ in _encode(char)), len(script)]


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))

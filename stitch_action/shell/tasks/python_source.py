"""Reads Python that starts commands: nox sessions, invoke tasks and a project's scripts.

Such code is read to the end only if all else that it uses is known to change nothing.
"""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from stitch_action.shell.arguments import Arguments
from stitch_action.shell.command import UNKNOWN_VALUE, Command, Kind, UnreadableError
from stitch_action.shell.reader import Reader
from stitch_action.shell.tasks.python_values import Bindings, bindings, words_of

_HARMLESS_IMPORTS = re.compile(
    r"(__future__|argparse|ast|collections|configparser|contextlib|csv|dataclasses|datetime|difflib"
    r"|enum|fnmatch|functools|glob|itertools|json|math|invoke\.(task|Context|Exit)|os\.path"
    r"|pathlib|platform|re|shlex|string|sys|sysconfig|textwrap|time|tomllib|typing)(\..*)?"
    r"|os\.(environ.*|getenv|getcwd|listdir|walk|sep|pathsep|name|cpu_count|fspath|makedirs|mkdir)"
    r"|nox(?!\.(command|main))(\..*)?|(packaging|importlib\.metadata|tempfile|hashlib|tomli)\..*"
    r"|shutil\.which|subprocess\.([A-Z]+|\w+Error|CompletedProcess)"
)
_HARMLESS_METHODS = {
    *(name for kind in (str, list, dict, set, re.Match, re.Pattern) for name in dir(kind)),
    *("exists", "is_file", "is_dir", "glob", "rglob", "iterdir", "read_text", "read_bytes", "read"),
    *("readlines", "resolve", "absolute", "joinpath", "relative_to", "with_suffix", "with_name"),
    *("as_posix", "mkdir", "decode", "add_argument", "parse_args", "parse_known_args"),
    *("install", "conda_install", "log", "warn", "debug", "skip", "error", "create_tmp"),
}
_UNSAFE_BUILTINS = {"eval", "exec", "__import__", "getattr", "globals", "vars", "__builtins__"}
_STARTS_A_COMMAND = re.compile(
    r"subprocess\.(run|call|check_call|check_output|Popen|getoutput)|os\.system|invoke\.run"
)
_TEST_RUNNERS = ("unittest.main", "pytest.main", "doctest.testmod")
_NOX_CHOICES = ("-s", "-e", "--session", "--sessions")
_NOX_FILTERS = ("-t", "--tags", "-k")
_NOX_PYTHONS = ("-p", "--python", "--force-python", "--extra-python", "-P", "-db")


def script(reader: Reader, command: Command, source: str, name: str) -> None:
    module = _Module(reader, command, source, name, is_main=True)
    for function in module.functions:
        module.follow(function, is_called=False)


def nox(reader: Reader, command: Command) -> bool:
    arguments = Arguments(
        command.words[1:], "-f", "--noxfile", *_NOX_CHOICES, *_NOX_FILTERS, *_NOX_PYTHONS
    )
    if arguments.has("-l", "--list", "--list-sessions"):
        return True
    asked = [*arguments.values(*_NOX_CHOICES), *arguments.operands]
    asked = asked or re.findall(r"[^,]+", command.env.get("NOXSESSION", ""))
    is_by_name = not arguments.values(*_NOX_FILTERS)
    asked = asked if is_by_name else []
    with reader.task(" ".join(asked) or "test", own_environment=True):
        path = command.path(arguments.value("-f", "--noxfile") or "noxfile.py")
        module = _Module(reader, command, reader.text(path), path, arguments.passed_on)
        usual = module.constant("nox.options.sessions") if is_by_name else []
        wanted = asked or usual
        for name in module.tasks if not wanted or UNKNOWN_VALUE in "".join(wanted) else wanted:
            module.session(name)
    if arguments.has("--install-only"):
        reader.kind = reader.kind & ~Kind.CHECK | Kind.INSTALL
    return True


def invoke(reader: Reader, command: Command) -> bool:
    arguments = Arguments(command.words[1:], "-c", "--collection", "-r", "--search-root")
    with reader.task(" ".join(arguments.operands)):
        if not arguments.operands or arguments.values("-c", "--collection", "-r", "--search-root"):
            raise UnreadableError(f"the tasks of {command} are not known")
        path = command.path("tasks.py")
        module = _Module(reader, command, reader.text(path), path, uses_shell=True)
        for name in arguments.operands:
            module.task(name.replace("-", "_"), command)
    return True


class _Module:
    def __init__(
        self,
        reader: Reader,
        where: Command,
        source: str,
        name: str,
        posargs: Sequence[str] = (),
        *,
        uses_shell: bool = False,
        is_main: bool = False,
    ) -> None:
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            raise UnreadableError(f"{name} has a syntax error") from None
        self._reader, self._where, self._name, self._uses_shell = reader, where, name, uses_shell
        self.functions = {f.name: f for f in tree.body if isinstance(f, ast.FunctionDef)}
        self.tasks = {_task_name(f): f for f in self.functions.values() if f.decorator_list}
        self._imports = dict(_imports(tree))
        self._followed: set[tuple[str, str]] = set()
        body = [node for node in tree.body if node not in self.functions.values()]
        if not is_main:
            body = [node for node in body if not ast.unparse(node).startswith("if __name__ ==")]
        self._scope: Bindings = {"posargs": list(posargs)} | bindings(body)
        for module in {dotted.partition(".")[0] for dotted in self._imports.values()}:
            folders = (where.cwd, posixpath.dirname(name))
            paths = (
                posixpath.join(f, module + end) for f in folders for end in (".py", "/__init__.py")
            )
            if not module.isidentifier() or any(
                reader.exists(posixpath.normpath(p)) for p in paths
            ):
                self._unknown("imports code of the project's own")
        for node in body:
            self._visit(node, self._scope)

    def constant(self, name: str) -> list[str]:
        return words_of(ast.Name(name), self._scope) if name in self._scope else []

    def session(self, asked: str) -> None:
        name = asked if asked in self.tasks else re.sub(r"-(pypy)?[\d.]+t?(\(.*)?$|\(.*", "", asked)
        outer = self._where
        self.task(name, outer.with_programs_in(outer.path(f".nox/{name}/bin")))
        self._where = outer

    def task(self, name: str, where: Command) -> None:
        self._where = where
        with self._reader.task(name):
            if name not in self.tasks:
                raise UnreadableError(f"{self._name} has no task `{name}`")
            self.follow(self.tasks[name].name)

    def follow(self, name: str, given: Bindings | None = None, *, is_called: bool = True) -> None:
        """Reads a function. One that no call has reached is read with unknown arguments."""
        key = (name, str(given or {}))
        if key in self._followed or not (is_called or all(n != name for n, _ in self._followed)):
            return
        self._reader.count_step()
        self._followed.add(key)
        function = self.functions[name]
        parameters = [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]
        scope = {**self._scope, **{each: [UNKNOWN_VALUE] for each in parameters}, **(given or {})}
        own = bindings(function.body)
        scope |= own | {each: [UNKNOWN_VALUE] for each in parameters if each in own}
        for node in (*function.decorator_list, *function.args.defaults, *function.body):
            self._visit(node, scope)

    def _visit(self, node: ast.AST, scope: Bindings) -> None:
        if isinstance(node, ast.Call) and self._call(node, scope):
            children: list[ast.AST] = [*node.args, *node.keywords]
        elif isinstance(node, ast.Name | ast.Attribute) and (dotted := self._imported(node)):
            if not _HARMLESS_IMPORTS.fullmatch(dotted):
                self._unknown(f"uses `{dotted}`")
            return
        else:
            children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Name) and node.id in self.functions:
            self.follow(node.id)
        elif isinstance(node, ast.Name) and node.id in _UNSAFE_BUILTINS:
            self._unknown(f"uses `{node.id}`")
        elif isinstance(node, ast.Attribute) and node.attr.startswith("run"):
            self._unknown(f"hands `{ast.unparse(node)}` on")
        elif isinstance(node, ast.keyword) and node.arg == "requires":
            for name in words_of(node.value, scope):
                self.session(name)
        for child in children:
            self._visit(child, scope)

    def _call(self, call: ast.Call, scope: Bindings) -> bool:
        """Returns whether the function that is called has been dealt with."""
        dotted = self._imported(call.func)
        method = call.func.attr if isinstance(call.func, ast.Attribute) and not dotted else ""
        words = [word for argument in call.args for word in words_of(argument, scope)]
        if _STARTS_A_COMMAND.fullmatch(dotted) or method in ("run", "run_always", "run_install"):
            self._command(call, words, scope)
        elif dotted in _TEST_RUNNERS:
            self._reader.command(self._where.with_words(dotted.partition(".")[0]))
        elif dotted == "shutil.rmtree":
            self._reader.command(self._where.with_words("rm", *words[:1]))
        elif method == "notify":
            self.session("".join(words[:1]))
        elif method in ("chdir", "cd") or dotted == "os.chdir":
            self._where = self._where.inside("".join(words[:1]))
        elif isinstance(call.func, ast.Name) and call.func.id in self.functions:
            self.follow(call.func.id, _given(self.functions[call.func.id], call, scope))
        else:
            if (method and method not in _HARMLESS_METHODS) or _writes_a_file(call):
                self._unknown(f"calls `{ast.unparse(call.func)[-60:]}`")
            return False
        return True

    def _command(self, call: ast.Call, words: list[str], scope: Bindings) -> None:
        options = {each.arg: each.value for each in call.keywords}
        where = self._where
        if "cwd" in options:
            where = where.inside("".join(words_of(options["cwd"], scope)))
        is_shell = "shell" in options and ast.unparse(options["shell"]) != "False"
        is_shell |= ast.unparse(call.func).endswith(("system", "getoutput"))
        if is_shell or self._uses_shell:
            self._reader.script(" ".join(words) or UNKNOWN_VALUE, where)
        else:
            self._reader.command(where.with_words(*(words or [UNKNOWN_VALUE])))

    def _imported(self, node: ast.expr) -> str:
        """`os.path.join` for `path.join` after `from os import path`; empty for any other name."""
        if isinstance(node, ast.Attribute):
            owner = self._imported(node.value)
            return owner and f"{owner}.{node.attr}"
        return self._imports.get(node.id, "") if isinstance(node, ast.Name) else ""

    def _unknown(self, doing: str) -> None:
        self._reader.unknown(f"{self._name} {doing}, which stitch cannot follow")


def _imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            for alias in node.names:
                yield (
                    alias.asname or alias.name,
                    f"{module}.{alias.name}" if alias.name != "*" else "*",
                )


def _task_name(function: ast.FunctionDef) -> str:
    named = re.search(r"\bname='([^']+)'", " ".join(map(ast.unparse, function.decorator_list)))
    return named[1] if named else function.name


def _given(function: ast.FunctionDef, call: ast.Call, scope: Bindings) -> Mapping[str, list[str]]:
    values = [words_of(argument, scope) for argument in call.args]
    names = [parameter.arg for parameter in function.args.args]
    if any(isinstance(argument, ast.Starred) for argument in call.args[: len(names)]):
        return {}
    given = dict(zip(names, values, strict=False))
    if function.args.vararg:
        given[function.args.vararg.arg] = [word for value in values[len(names) :] for word in value]
    return given | {each.arg: words_of(each.value, scope) for each in call.keywords if each.arg}


def _writes_a_file(call: ast.Call) -> bool:
    if isinstance(call.func, ast.Attribute):  # a path's `replace` takes one argument, unlike str's
        return call.func.attr == "replace" and len(call.args) == 1 and not call.keywords
    modes = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "mode")]
    is_open = isinstance(call.func, ast.Name) and call.func.id == "open"
    return is_open and any(not re.fullmatch(r"'r[bt]?'", ast.unparse(mode)) for mode in modes)

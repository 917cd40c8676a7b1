"""Python."""

import builtins
import io
import posixpath
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import ClassVar

from stitch_action.languages.files import FileIndex, matches
from stitch_action.languages.language import Language
from stitch_action.languages.model import (
    Export,
    Import,
    Parameter,
    ParameterKind,
    ProjectFiles,
    Signature,
)
from stitch_action.languages.syntax import literals, shapes
from stitch_action.languages.syntax.grammar import Grammar
from stitch_action.languages.syntax.node import NOTHING, Node, bound_names
from stitch_action.languages.syntax.parsing import Syntax


def _block(node: Node) -> Node:
    """Formatters re-indent docstrings."""
    statements = [
        shapes.placed(Node("docstring", " ".join(one.text.split())), one)
        if one.kind == "string"
        else one
        for one in node.children
    ]
    return Node("block", "", statements)


def _class(node: Node) -> Node:
    """`class A():` is `class A:`."""
    bases = node.get("superclasses")
    if bases is NOTHING or bases.children:
        return node
    kept = [at for at, one in enumerate(node.children) if one is not bases]
    return Node(
        "class", node.text, [node.children[i] for i in kept], [node.fields[i] for i in kept]
    )


def _conditional(node: Node) -> Node:
    if len(node.children) != 3:
        return node
    then, condition, otherwise = node.children
    return Node("if", "", [condition, then, otherwise], ["condition", "consequence", "alternative"])


def _tuple_pattern(node: Node) -> Node:
    is_parenthesized = len(node.children) == 1 and not node.text
    return node.first if is_parenthesized else Node("list", "tuple", node.children)


_GRAMMAR = Grammar(
    loaders=dict.fromkeys(("python", "pyi"), "tree_sitter_python:language"),
    kinds={
        "comment": "comment",
        "ignored": "line_continuation",
        "name": "identifier",
        "constant": "true false none",
        "number": "integer float",
        "string": "string",
        "hole": "interpolation",
        "word": "format_specifier import_prefix",
        "wrapper": "parenthesized_expression expression_statement type else_clause with_item "
        "as_pattern_target decorator",
        "tuple": "tuple expression_list pattern_list",
        "array": "list list_pattern",
        "set": "set",
        "map": "dictionary",
        "member": "attribute",
        "index": "subscript",
        "call": "call",
        "arguments": "argument_list",
        "pair": "pair keyword_argument",
        "binary": "binary_operator boolean_operator comparison_operator",
        "unary": "unary_operator not_operator",
        "assign": "assignment augmented_assignment named_expression",
        "function": "function_definition lambda",
        "parameters": "lambda_parameters",
        "class": "class_definition",
        "block": "module block",
        "if": "if_statement elif_clause",
        "switch": "match_statement",
        "case": "case_clause",
        "loop": "for_statement while_statement",
        "try": "try_statement",
        "catch": "except_clause",
        "raise": "raise_statement",
        "return": "return_statement",
        "jump": "break_statement continue_statement",
    },
    reshapers={
        "module": _block,
        "block": _block,
        "class_definition": _class,
        "conditional_expression": _conditional,
        "tuple_pattern": _tuple_pattern,
        "pair": shapes.computed_pair,
        "concatenated_string": lambda node: literals.joined(node.children),
        "decorated_definition": lambda node: shapes.decorated(node.last, node.children[:-1]),
    },
    attributes="decorator",
    punctuation={"slice": ":", "tuple_pattern": ","},
)

# Syntax of newer Pythons, which the grammar knows and the interpreter that runs stitch may not.
_NEWER_SYNTAX = (
    r"""^\s*(type \w+|(async )?def \w+\[|class \w+\[|except\b.*,|lazy )|\b[rR]?[fFtT][rR]?["']"""
)
# Beside this interpreter's: what other versions of Python have, and what only checkers import.
_STANDARD = sys.stdlib_module_names | {
    *("annotationlib", "compression", "distutils", "imp", "asyncore", "asynchat", "cgi", "imghdr"),
    *("__main__", "_typeshed"),
}
# distribution:modules, where the one cannot be worked out from the other
_MODULES = (
    " pillow:pil beautifulsoup4:bs4 scikit_learn:sklearn scikit_image:skimage attrs:attr "
    "opencv_python:cv2 opencv_python_headless:cv2 opencv_contrib_python:cv2 protobuf:google "
    "setuptools:pkg_resources pycryptodome:crypto pycryptodomex:cryptodome grpcio:grpc "
    "djangorestframework:rest_framework pymongo:bson,gridfs mysqlclient:mysqldb pymupdf:fitz "
    "pywin32:win32api,win32con,win32com,pywintypes pytest:_pytest,py "
    "matplotlib:mpl_toolkits,pylab boto3:botocore apache_airflow:airflow paho_mqtt:paho "
    "django_filter:django_filters django_cors_headers:corsheaders pygobject:gi pywavelets:pywt "
)
_AFFIX = r"^(python3?_|py_?|django_|types_)|(_?python3?|_?py|_binary|_stubs|_cpu|\d)$"
_NAMESPACES = "google|azure|zope|jaraco|ruamel|opentelemetry|backports|sphinxcontrib"
_LOADERS = ("__import__", "import_module", "importorskip")
_SCOPES = ("function", "class")
_BUILT_FROM_FIELDS = "dataclass|define|frozen|NamedTuple"
_MADE_OF_FIELDS = rf"{_BUILT_FROM_FIELDS}|\w*(Enum|Flag)|TypedDict|BaseModel"
_DOCTEST = r"(?m)^[ \t]*>>>.*(?:\n[ \t]*\S.*)*"
_OPERATORS = {
    r"[=!]=|assert(Not)?Equal": "eq",
    r" [<>]=? |\bsorted\(": "lt le gt ge",
    r"[\w)\]]\[": "getitem",
    r"\] = |\.update\(": "setitem",
    r"\bdel ": "delitem",
    r" in |assert(Not)?In": "contains iter",
    r"\blen\(": "len",
    r"\b(list|tuple|set)\(": "iter",
    r"\bstr\(": "str",
    r"\brepr\(": "repr",
    r"\bhash\(": "hash",
    r"\bwith ": "enter exit",
    r" \+=? ": "add",
    r" -=? ": "sub",
    r" \*=? ": "mul",
    r"\)\(": "call",
}


class Python(Language):
    name = "python"
    grammar = _GRAMMAR
    any_types = ("Any", "any")
    skips_untyped_functions = True
    assigning_declares = True
    constructors = ("__init__", "__new__", "__post_init__")
    has_bare_members = False
    missing_name = (
        r"(?:cannot import name|has no attribute|No module named|[Uu]ndefined name:?|fixture"
        r"|keyword argument) +['\"`]?(?:\w+\.)*(\w+)|\b(\w+)['\"`]? is not defined"
    )
    import_statements = ("import_statement", "import_from_statement", "future_import_statement")
    package_marker = "__init__.py"
    manifests = (
        *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "environment.yml"),
        *("*requirements*.txt", "*requirements*.in", "*constraints*.txt"),
        *("requirements/*.txt", "requirements/*.in"),
    )
    keeps_names_in_file = True
    passes_by_name = True
    receivers = ("self", "cls", "mcs")
    parameter_kinds: ClassVar[Mapping[str, ParameterKind]] = {
        "list_splat_pattern": "rest",
        "dictionary_splat_pattern": "keywords",
        "positional_separator": "positional",
        "keyword_separator": "keyword",
    }
    collected_files = ("test_*.py", "*_test.py")
    test_files = ("conftest.py",)
    test_functions = "test"
    skip_attributes = r"(unittest\.)?(skip(If|Unless)?|expectedFailure)\b"
    skip_calls = r"(.*\.)?(skipTest|SkipTest|importorskip)|(pytest\.)?(skip|xfail)|pytest\.exit"
    runs_imported_tests = True
    frames = (
        r'^(?:E|[ |]*\|)?\s*File "(?P<file>[^"]+)", line (?P<line>\d{1,9})'
        r"(?:, in (?P<function>.+))?",
    )
    # Packages, the scripts that start them, and Cython, whose paths hide where it is installed.
    library = (
        r"(?:^|[/\\])(?:(?:site|dist)-packages|[Ll]ib[/\\]python[\d.]*)(?:[/\\]|$)"
        r"|(?:^|[/\\])(?:\.?venv[\w.-]*|\.?env|\.local|(?:\.[nt]ox|\w*envs|archive-v\d)"
        r"[/\\][\w.-]+)[/\\](?:bin|Scripts)[/\\]"
        r"|\.p(?:yx|x[di])$"
    )
    prints_tracebacks = True

    def error_line(self, syntax: Syntax, content: bytes) -> int | None:
        """The grammar forgives bad indentation and Python 2, so Python has the last word."""
        import ast

        try:
            with warnings.catch_warnings(action="ignore"):
                compile(content, "", "exec", ast.PyCF_ONLY_AST)
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None) or 1
            lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").readlines()
            is_newer = re.search(_NEWER_SYNTAX, "".join(lines[line - 1 : line]))
            return syntax.error_line if is_newer else line
        return None

    def is_builtin(self, name: str) -> bool:
        return hasattr(builtins, name)

    def implicit_calls(self, code: str) -> list[str]:
        used = (names for sign, names in _OPERATORS.items() if re.search(sign, code))
        return [f"__{name}__" for names in used for name in names.split()]

    def _imports(self, node: Node) -> Iterator[Import]:
        if node.kind == "import_statement":
            for taken in node.children:
                module = _dotted(taken)
                yield Import(module, "", taken.get("alias").text or module.partition(".")[0])
        elif node.kind == "import_from_statement":
            for taken in node.children[1:]:
                name = _dotted(taken)
                yield Import(_dotted(node.first), name, taken.get("alias").text or name)
        elif node.kind == "future_import_statement":
            yield from (Import("__future__", _dotted(taken)) for taken in node.children)
        elif node.kind == "call" and node.first.text in _LOADERS:
            yield from (Import(one.text) for one in node.arguments[:1] if one.kind == "string")

    def bindings(self, taken: Import) -> list[tuple[str, Import]]:
        """After `import a.b`, a name is qualified by `a` or, in `a.b.name`, by `b`."""
        first, dot, rest = taken.module.partition(".")
        if dot and not taken.name and taken.alias == first:
            return [(first, Import(first)), (rest.rpartition(".")[2], taken)]
        return super().bindings(taken)

    def files_of(self, taken: Import, importer: str, files: FileIndex) -> list[str]:
        relative = taken.module.lstrip(".")
        stem = relative.replace(".", "/")
        if dots := len(taken.module) - len(relative):
            base = posixpath.join(importer, *[".."] * dots, stem).rstrip("/")
            return files.first_of(f"{base}/__init__.py", f"{base}.py")
        for tail in (f"{stem}/__init__.py", f"{stem}.py"):
            for path in files.ending_in(tail, importer):
                # Inside a package, `json.py` is not the module json.
                if f"{path.removesuffix(tail)}__init__.py" not in files or path == tail:
                    return [path]
        return []

    def submodule(self, taken: Import) -> Import:
        dot = "" if taken.module.endswith(".") else "."
        return Import(taken.module + dot + taken.name)

    def neighbours(self, name: str, path: str, files: FileIndex) -> list[str]:
        """A test's parameters are fixtures, from any conftest.py above it."""
        above = (str(folder / "conftest.py") for folder in PurePosixPath(path).parents)
        return [one for one in above if one in files] if "test" in path else []

    def _needs(self, root: Node) -> list[Import]:
        """Type checkers bring typing_extensions with them."""
        guarded = (one for one in root.of_kind("if") if one.first.text == "TYPE_CHECKING")
        unrun = {found for one in guarded for found in self.imports(one.get("consequence"))}
        return [i for i in self.imports(root) if i.module != "typing_extensions" or i not in unrun]

    def package_of(self, module: str) -> str:
        top = module.partition(".")[0]
        return "" if top in _STANDARD else top

    def _is_declared(self, package: str, path: str, root: Node, project: ProjectFiles) -> bool:
        is_test = self.is_collected(path) or re.search(r"(^|/)(tests?/|conftest\.py)", path)
        if package == "pytest" and (is_test or self.tests(root)):
            return True  # CI often installs the runner by itself
        sibling = str(PurePosixPath(path).with_name(f"{package}.py"))
        if package in _import_roots(project) or (sibling != path and sibling in project.files):
            return True
        manifests = (one for one in project.files if matches(one, self.manifests))
        names = (name for manifest in manifests for name in project.declared(manifest))
        return any(package.lower() in _modules_of(name) for name in names)

    def _exports(self, root: Node, path: str) -> Iterator[Export]:
        listed, folders = _listed_in_all(root), path.split("/")
        used = {node.text for node in root.walk(stop_at=("import_from_statement",))}
        for node in root.walk(stop_at=_SCOPES):
            for one in self._imports(node):
                is_own = one.module.startswith(".") or self.package_of(one.module) in folders
                # What __init__.py imports and does not use itself, it imports to pass on.
                is_offered = folders[-1] == "__init__.py" and is_own and one.alias not in used
                is_offered = is_offered and one.name[:1] not in ("", "_", "*")
                is_public = one.alias in listed if listed else is_offered
                yield Export(one.alias, node, is_public, is_imported=True)
            if node.kind == "assign" and node.get("left").kind != "member":
                is_constant = node.last.last_name not in ("TypeVar", "ParamSpec", "getLogger")
                for name in bound_names(node.get("left")):
                    is_offered = is_constant and name.isupper() and name[0] != "_"
                    yield Export(name, node, name in listed if listed else is_offered)
            elif node.kind in _SCOPES and node.name:
                yield from _with_members(
                    node, node.name in listed if listed else node.name[0] != "_"
                )

    def is_reachable(self, name: str, path: str, project: ProjectFiles) -> bool:
        """A name in a private module is public only if its package passes it on."""
        file = PurePosixPath(path)
        if file.name == "setup.py":
            return False
        if not any(re.match("_[^_]", part) for part in file.parts):
            return True
        passed_on = rf"\b{re.escape(name.partition('.')[0])}\b|{re.escape(file.stem)} import \*"
        packages = (str(folder / "__init__.py") for folder in file.parents)
        return any(re.search(passed_on, project.read(one)) for one in packages if one != path)

    def hides_explicitly(self, text: str) -> bool:
        return "__all__" in text

    def parameters(self, function: Node) -> list[Parameter]:
        """What stands before `/` is positional, and what stands after `*` is a keyword."""
        listed = super().parameters(function)
        slash = next((at for at, one in enumerate(listed) if one.kind == "positional"), 0)
        stars = (at for at, one in enumerate(listed) if one.kind in ("rest", "keyword"))
        star = next(stars, len(listed))
        found = []
        for at, one in enumerate(listed):
            kind: ParameterKind = (
                "positional" if at < slash else "keyword" if at > star else "plain"
            )
            if one.name:
                found.append(one._replace(kind=kind) if one.kind == "plain" else one)
        return found

    def signature(self, function: Node, owner: str = "") -> Signature:
        is_property = any("property" in one.last_name for one in function.every("decorator"))
        form = (*(function.modifiers & {"async"}), *(["get"] if is_property else []))
        return Signature(self.parameters(function), form, frozenset())

    def _test_name(self, node: Node) -> str:
        is_fixture = any(one.last_name == "fixture" for one in node.every("decorator"))
        return "" if is_fixture else super()._test_name(node)

    def _skip_name(self, node: Node) -> str:
        if node.kind == "member" and node.text in ("skip", "skipif", "xfail"):
            return node.dotted if node.first.text == "mark" else ""
        if node.kind == "assign" and node.get("left").text in ("__test__", "__unittest_skip__"):
            return node.get("left").text
        return super()._skip_name(node)

    def examples(self, text: str) -> list[str]:
        """The doctests of one docstring share their variables, so they are one example."""
        docstrings = re.split(r"\"{3}|'{3}|```", text)
        examples = (" ".join(re.findall(_DOCTEST, one)) for one in docstrings)
        return [" ".join(one.split()) for one in examples if one]


def _dotted(node: Node) -> str:
    if node.kind == "relative_import":
        return "." * node.first.text.count(".") + "".join(map(_dotted, node.children[1:]))
    dotted = node.get("name") if node.kind == "aliased_import" else node
    return ".".join(part.text for part in dotted.children) or "*"


def _import_roots(project: ProjectFiles) -> set[str]:
    """The modules and folders that lie in no package, and so may be on the path."""
    sources = [path for path in project.files if path.endswith((".py", ".pyi", ".pyx"))]
    packages = {path.rpartition("/")[0] for path in sources if path.endswith("/__init__.py")}
    roots = set()
    for path in sources:
        parts = path.split("/")
        for depth, part in enumerate(parts, 1):
            roots.add(part.partition(".")[0])
            if "/".join(parts[:depth]) in packages:
                break
    return roots


def _modules_of(distribution: str) -> set[str]:
    name = re.sub(r"[-.]", "_", distribution.lower())
    listed = _MODULES.partition(f" {name}:")[2].partition(" ")[0].split(",")
    known = {name, name.replace("_", ""), *listed}
    known |= {re.sub(_AFFIX, "", name), re.sub(_AFFIX, "", name, count=1)}
    known |= {*re.findall(r"^(\w+?)_(?:client|sdk|api|core)$", name)}
    return known | {*re.findall(rf"^({_NAMESPACES})(?:_|$)", name)}


def _listed_in_all(root: Node) -> set[str]:
    statements = (node for node in root.walk(stop_at=_SCOPES) if node.kind in ("assign", "call"))
    lists = (node for node in statements if node.first.path()[:1] == ["__all__"])
    return {part.text for node in lists for part in node.walk() if part.kind == "string"}


def _with_members(definition: Node, is_public: bool) -> Iterator[Export]:
    bases = tuple(base.last_name for base in definition.get("superclasses").children)
    makers = [*(one.last_name for one in definition.every("decorator")), *bases]
    is_built = any(re.fullmatch(_BUILT_FROM_FIELDS, name) for name in makers)
    fields = _constructor_fields(definition) if is_built else {}
    yield Export(definition.name, definition, is_public, bases=bases, constructor_fields=fields)
    # The attributes of other classes are mostly their own settings.
    offers_fields = any(re.fullmatch(_MADE_OF_FIELDS, name) for name in makers)
    body = definition.get("body") if definition.kind == "class" else NOTHING
    for member in body.walk(stop_at=(*_SCOPES, "assign")):  # a method may stand under an `if`
        own = member.name or member.get("left").text
        is_setter = any(one.last_name in ("setter", "deleter") for one in member.every("decorator"))
        if own and not is_setter and member.kind in (*_SCOPES, "assign"):
            is_hidden = own.startswith("_") and own not in ("__init__", "__call__")
            is_offered = member.kind == "function" or (member.kind == "assign" and offers_fields)
            meaning = member.get("right") if member.get("right").kind == "function" else member
            is_usable = is_public and is_offered and not is_hidden
            yield Export(f"{definition.name}.{own}", meaning, is_usable)


def _constructor_fields(definition: Node) -> dict[str, bool]:
    options = {node.text for one in definition.every("decorator") for node in one.walk()}
    if {"kw_only", "init"} & options:
        return {}
    fields = (one for one in definition.get("body").children if "type" in one.fields)
    own = (one for one in fields if not any(n.text == "ClassVar" for n in one.get("type").walk()))
    return {one.get("left").text: "right" not in one.fields for one in own}

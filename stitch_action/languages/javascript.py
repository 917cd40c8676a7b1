"""JavaScript and TypeScript."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import ClassVar

from stitch_action.languages.files import FileIndex
from stitch_action.languages.language import NOT_NULL_ASSERTION, Language
from stitch_action.languages.model import Export, Import, ParameterKind, ProjectFiles
from stitch_action.languages.syntax import literals, shapes
from stitch_action.languages.syntax.grammar import Grammar
from stitch_action.languages.syntax.node import NOTHING, Node, bound_names


def _regex(text: str) -> Node:
    """Formatters sort the flags."""
    pattern, _, flags = text.rpartition("/")
    return Node("string", f"{pattern}/{''.join(sorted(flags))}", detail="regex")


def _number(text: str) -> Node:
    """`7` is `7.0`, but not `7n`."""
    number = literals.number(text)
    return number if text.endswith("n") else Node("number", number.text)


def _pair(node: Node) -> Node:
    """A key means the same with and without quotes."""
    pair = shapes.pair(node)
    return Node("pair", pair.text, pair.children)


def _markup(node: Node) -> Node:
    """Formatters wrap the text of an element anywhere, and spell a space as {" "}."""
    parts = []
    for child in node.children:
        is_text = child.kind in ("jsx_text", "string")
        parts += [Node("string", word) for word in child.text.split()] if is_text else [child]
    return Node(node.kind, "", parts)


_GRAMMAR = Grammar(
    loaders={
        **dict.fromkeys(("javascript", "jsx"), "tree_sitter_javascript:language"),
        **dict.fromkeys(("ts", ".mts", ".cts"), "tree_sitter_typescript:language_typescript"),
        "tsx": "tree_sitter_typescript:language_tsx",
    },
    kinds={
        "comment": "comment html_comment",
        "ignored": "empty_statement",
        "name": "identifier property_identifier type_identifier private_property_identifier "
        "shorthand_property_identifier_pattern predefined_type this super",
        "constant": "true false null undefined",
        "string": "string template_string",
        "hole": "template_substitution",
        "modifier": "accessibility_modifier override_modifier",
        "wrapper": "parenthesized_expression parenthesized_type expression_statement else_clause "
        "type_annotation union_type intersection_type decorator jsx_expression required_parameter",
        "array": "array array_pattern",
        "map": "object",
        "member": "member_expression",
        "index": "subscript_expression",
        "call": "call_expression new_expression",
        "binary": "binary_expression",
        "unary": "unary_expression",
        "await": "await_expression",
        "cast": "as_expression type_assertion",
        "assign": "assignment_expression augmented_assignment_expression variable_declarator "
        "public_field_definition field_definition",
        "function": "function_declaration function_expression arrow_function generator_function "
        "generator_function_declaration method_definition abstract_method_signature",
        "parameters": "formal_parameters",
        "class": "class_declaration abstract_class_declaration",
        "block": "program statement_block class_body",
        "if": "if_statement ternary_expression",
        "switch": "switch_statement",
        "case": "switch_case",
        "loop": "for_statement for_in_statement while_statement do_statement",
        "try": "try_statement",
        "catch": "catch_clause",
        "raise": "throw_statement",
        "return": "return_statement",
        "jump": "break_statement continue_statement",
    },
    reshapers={
        "arrow_function": shapes.lambda_function,
        "pair": _pair,
        "jsx_element": _markup,
        "named_imports": shapes.unordered,
        "pair_pattern": shapes.with_fields(value="pattern"),
    },
    leaves={
        "number": _number,
        "regex": _regex,
        "shorthand_property_identifier": lambda text: Node("pair", text, [Node("name", text)]),
    },
    attributes="decorator",
)

_STANDARD = (
    "assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram|dns|domain"
    "|diagnostics_channel|events|fs|http|http2|https|inspector|module|net|os|path|perf_hooks"
    "|process|punycode|querystring|readline|repl|stream|string_decoder|timers|tls|trace_events|tty"
    "|url|util|v8|vm|wasi|worker_threads|zlib"
)
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_TYPES = ("interface_declaration", "type_alias_declaration")
_SIGNATURES = ("property_signature", "method_signature")
_MEMBERS = ("function", "class", "assign")
_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json")
_SCRIPT = r"node:\S+?|\S.*?\.(?:[cm]?[jt]sx?|vue|svelte|astro)"
_POSITION = r":(?P<line>\d{1,9})(?::\d+)?"
_VITEST_ARROW = "\u276f"
_HOLDERS = ("assign", "pair", "export_statement")
_SKIPS = "skip|only|todo|failing|fails|fail|fixme|skipIf|runIf"
_OPTIONS = rf"(\.({_SKIPS}|each|for|concurrent|serial|sequential|parallel))*"


class JavaScript(Language):
    name = "javascript"
    grammar = _GRAMMAR
    any_types = ("any",)
    constructors = ("constructor",)
    has_loose_methods = True
    missing_name = (
        r"(?:[Cc]annot find \w+|no exported member(?: named)?|an export named|Property)"
        r" +['\"`]?(\w+)"
        r"|(?<![\w$])([\w$]+)['\"`)]? is not (?:a function|defined|a constructor)"
    )
    manifests = ("package.json",)
    keeps_names_in_file = True
    receivers = ("this",)
    parameter_kinds: ClassVar[Mapping[str, ParameterKind]] = {"rest_pattern": "rest"}
    collected_files = ("*.test.*", "*.spec.*", "__tests__/*")
    test_files = (
        *("*.test-d.*", "*.e2e-spec.*", "*.cy.*", "test-*.*js"),
        *("setupTests.*", "jest.setup.*", "vitest.setup.*"),
    )
    test_calls = rf"(\w+\.)?[xf]?(it|test|specify){_OPTIONS}"
    group_calls = rf"(\w+\.)?[xf]?(describe|context|suite){_OPTIONS}"
    skip_calls = (
        rf"(\w+\.)?([xf](it|test|specify|describe|context)\b.*"
        rf"|(it|test|specify|describe|context|suite)(\.\w+)*\.({_SKIPS})\b.*)"
        r"|(this|t|ctx|context|testInfo)\.(skip|todo|fixme)|pending"
    )
    frames = (
        rf"^\s*at (?P<function>.+?) \((?P<file>.+?){_POSITION}\)",
        rf"^\s*(?:at (?:async )?|{_VITEST_ARROW} (?:.* )?)(?P<file>{_SCRIPT}){_POSITION}\)?$",
    )
    library = r"(?:^|[/\\])node_modules(?:[/\\]|$)|^node:|^internal/.*\.js$"
    compiled_from: ClassVar[Mapping[str, tuple[str, ...]]] = {
        ".js": (".ts", ".tsx"),
        ".mjs": (".mts",),
        ".cjs": (".cts",),
    }

    def hides_type(self, path: str, tokens: str) -> bool:
        hides = "JSON . parse ( JSON . stringify" in tokens or re.search(NOT_NULL_ASSERTION, tokens)
        return bool(hides) and "typescript" in self._loader(path)

    def _imports(self, node: Node) -> Iterator[Import]:
        if node.kind == "import_statement":
            yield from _imported(node)
        elif node.kind == "export_statement":
            yield from _exported_again(node)
        elif node.kind == "assign":
            yield from _required(node.get("left"), node.get("right"))
        elif module := _loaded(node):
            yield Import(module)

    def is_import(self, statement: Node) -> bool:
        if statement.kind in _DECLARATIONS:
            return all(any(self._imports(one)) for one in statement.children)
        return statement.kind == "import_statement" or bool(_loaded(statement))

    def bindings(self, taken: Import) -> list[tuple[str, Import]]:
        """CommonJS does not tell a module from its default export."""
        if taken.name in ("", "default"):
            return [(taken.alias, Import(taken.module, name)) for name in ("default", "")]
        default = [("default", Import(taken.module, "default"))] if taken.name == "*" else []
        return [*super().bindings(taken), *default]

    def files_of(self, taken: Import, importer: str, files: FileIndex) -> list[str]:
        module, stem = taken.module, re.sub(r"\.[cm]?jsx?$", "", taken.module)
        if not module:
            return [importer]
        if module.startswith("."):
            exact = files.first_of(posixpath.join(importer, "..", module))
            return exact or _module_at(posixpath.join(importer, "..", stem), files)
        if (package := self.package_of(module)) and (home := files.node_packages.get(package)):
            inside = stem.removeprefix(package)
            if found := _module_at(home + inside, files) or _module_at(
                f"{home}/src{inside}", files
            ):
                return found
        # An alias such as @/cart.
        stem = re.sub(r"^[@~#$][\w-]*/", "", stem)
        stems = [stem, f"{stem}/index"] if stem != module or "/" in stem else []
        tails = (one + suffix for one in (*stems, f"{stem}/src/index") for suffix in _SUFFIXES)
        return files.nearest(tails, importer)

    def package_of(self, module: str) -> str:
        name = "/".join(module.split("/")[: 1 + module.startswith("@")])
        is_local = re.match(r"[./#~$]|@/|(node|bun|virtual|astro):", module)
        return "" if is_local or re.fullmatch(_STANDARD, name) else name

    def _is_declared(self, package: str, path: str, root: Node, project: ProjectFiles) -> bool:
        providers = {
            package,
            f"@types/{package}",
            "jest" if package == "@jest/globals" else package,
        }
        if providers & self._declared_above(path, project):
            return True
        for folder in PurePosixPath(path).parents:
            for name in ("tsconfig.json", "tsconfig.base.json", "jsconfig.json"):
                if _is_alias(package, folder / name, project):
                    return True
        return any(
            other.endswith("/package.json") and re.match(r'[\s{]*"name"', text)
            for other, text in project.lines_with(package)
        )

    def _names(self, node: Node) -> list[str]:
        if node.kind == "export_statement" and "default" in node.modifiers:
            return [*filter(None, [node.last.name]), "default"]
        if node.kind == "call" and node.arguments and node.last.kind == "function":
            title = node.arguments[0]  # of a route, or of a test in any framework
            if title.kind == "string" or self.is_set_up(node.last_name, node):
                return [title.text if title.kind == "string" else node.last_name]
        names = [node.text] if node.kind == "pair" else super()._names(node)
        return ["default" if name == "exports" else name for name in names]

    def _members(self, definition: Node) -> Node:
        value = definition.last if definition.kind in _HOLDERS else definition
        is_object = value.kind == "list" and value.text == "map"
        return value if is_object else super()._members(value)

    def _exports(self, root: Node, path: str) -> Iterator[Export]:
        defined = dict(pair for statement in root.children for pair in _definitions(statement))
        # An exported type may inherit from what the file imports, or keeps to itself.
        for statement in root.of_kind("import_statement"):
            for one in _imported(statement):
                yield Export(one.alias, statement, is_public=False, is_imported=True)
        for name, definition in defined.items():
            yield from _with_members(name, definition, is_public=False)
        for statement in root.children:
            for name, value in _exported(statement):
                definition = defined.get(value.text, value) if value.kind == "name" else value
                yield from _with_members(name, definition, is_public=True)

    def test_code(self, root: Node) -> list[Node]:
        """Vitest runs tests that stand under `if (import.meta.vitest)`."""
        return [one for one in root.of_kind("if") if one.get("condition").text == "vitest"]

    def _skip_name(self, node: Node) -> str:
        """As in `test("adds", { skip: true }, ...)`, too."""
        if node.kind == "call" and (self._test_name(node) or self._group_name(node)):
            for option in (pair for one in node.of_kind("list") for pair in one.of_kind("pair")):
                if re.fullmatch(_SKIPS, option.text) and option.last.text != "false":
                    return option.text
        return super()._skip_name(node)


def _imported(statement: Node) -> Iterator[Import]:
    clause = statement.first
    module = statement.get("source").text or clause.get("source").text
    if not any(part.children or part.text for part in clause.children):
        yield Import(module)
    for part in clause.children:
        if part.kind == "named_imports":
            yield from _specified(module, part)
        elif part.kind == "name":
            yield Import(module, "default" if clause.kind == "import_clause" else "", part.text)
        elif part.kind == "namespace_import":
            yield Import(module, "", part.first.text)


def _specified(module: str, names: Node) -> Iterator[Import]:
    return (Import(module, one.name, one.get("alias").text or one.name) for one in names.children)


def _exported_again(statement: Node) -> Iterator[Import]:
    module, clause = statement.get("source").text, statement.first
    if clause.kind == "export_clause":
        yield from _specified(module, clause)
    elif clause.kind == "namespace_export":
        yield Import(module, "", clause.first.text)
    elif module:
        yield Import(module, "*", "*")


def _loaded(node: Node) -> str:
    """The module that a call loads by name."""
    call = node.first if node.kind == "await" else node
    if call.kind != "call" or not call.arguments or call.arguments[0].kind != "string":
        return ""
    loads = call.first.kind == "import" or call.first.text in ("require", "requireActual")
    return call.arguments[0].text if loads else ""


def _required(target: Node, value: Node) -> Iterator[Import]:
    if value.kind == "member" and (module := _loaded(value.first)):
        yield Import(module, value.text, target.text)
    elif not (module := _loaded(value)):
        return
    elif target.kind == "object_pattern":
        for one in target.children:
            local = "".join(bound_names(one)[:1])
            yield Import(module, one.get("key").text or local, local)
    elif target.text == "exports":
        yield Import(module, "*", "*")
    else:
        yield Import(module, "", target.text)


def _module_at(base: str, files: FileIndex) -> list[str]:
    """The source of the file or the folder that a path with no suffix stands for."""
    unbuilt = re.sub(r"/(dist|build|lib|out)(/|$)", r"/src\2", base)
    stems = [base, f"{base}/index", unbuilt, f"{unbuilt}/index"]
    stems += [f"{base}/{folder}/index" for folder in ("src", "source", "lib")]
    return files.first_of(*(stem + suffix for stem in stems for suffix in _SUFFIXES))


def _is_alias(package: str, settings: PurePosixPath, project: ProjectFiles) -> bool:
    data = project.data(str(settings))
    options = data.get("compilerOptions") if isinstance(data, dict) else None
    if not isinstance(options, dict):
        return False
    aliases = options["paths"] if isinstance(options.get("paths"), dict) else ()
    prefixes = (str(alias).rstrip("*/") for alias in aliases)
    if any(prefix and f"{package}/".startswith(f"{prefix}/") for prefix in prefixes):
        return True
    start = str(settings.parent / str(options.get("baseUrl")) / package)
    return any(path.startswith((f"{start}/", f"{start}.")) for path in project.files)


def _definitions(statement: Node) -> Iterator[tuple[str, Node]]:
    if statement.kind == "export_statement":
        yield from _definitions(statement.get("declaration"))
    elif statement.name:
        yield statement.name, statement
    elif statement.kind in _DECLARATIONS:
        for one in statement.children:
            yield from ((name, one.get("right")) for name in bound_names(one.get("left")))


def _exported(statement: Node) -> Iterator[tuple[str, Node]]:
    if statement.kind != "export_statement":
        yield from _assigned_to_exports(statement)
    elif "default" in statement.modifiers:
        yield "default", statement.last
    elif statement.first.kind == "export_clause":
        for one in statement.first.children:
            yield one.get("alias").text or one.name, one.get("name")
    elif "source" in statement.fields:
        stem = re.sub(r"(/index)?(\.[cm]?[jt]s)?$", "", statement.get("source").text)
        yield statement.first.first.text or f"* from {stem}", NOTHING
    else:
        yield from _definitions(statement)


def _assigned_to_exports(statement: Node) -> Iterator[tuple[str, Node]]:
    while statement.kind == "assign":
        path, statement = statement.get("left").path(), statement.get("right")
        path = path[1:] if path[:1] == ["module"] else path
        if path == ["exports"] and statement.kind == "list":
            for item in statement.children:
                yield item.name or item.text, item if item.name else item.last
        elif path[:1] == ["exports"]:
            yield ".".join(path[1:]) or "default", statement


def _with_members(name: str, definition: Node, *, is_public: bool) -> Iterator[Export]:
    clauses = definition.of_kind("class_heritage", "extends_type_clause")
    clauses += definition.every("value") if definition.kind in _TYPES else []
    parts = Node("", "", clauses).walk(("object_type", "implements_clause", "function_type"))
    bases = tuple(part.text for part in parts if part.kind == "name")
    yield Export(name, definition, is_public, bases=bases)
    for own, member in _members_of(definition):
        is_hidden = own.startswith(("_", "#")) or "private" in member.modifiers
        is_offered = is_public and not is_hidden and member.kind != "class"
        meaning = member.get("right") if member.get("right").kind == "function" else member
        yield Export(f"{name}.{own}", meaning, is_offered)


def _members_of(definition: Node) -> Iterator[tuple[str, Node]]:
    body = definition.get("body")
    if definition.kind == "enum_declaration":
        yield from ((one.name or one.text, one) for one in body.children)
    elif definition.kind == "class":
        for one in body.of_kind(*_MEMBERS):
            if (own := one.name or one.get("left").text) and "set" not in one.modifiers:
                yield own, one
    elif definition.kind in _TYPES:
        whole = Node("", "", [body, definition.get("value")])
        parts = whole.walk(stop_at=(*_SIGNATURES, "function_type", "conditional_type"))
        members = [one for one in parts if one.kind in _SIGNATURES and one.name]
        counts = Counter(one.name for one in members)
        for one in members:  # overloads have no one signature to compare
            yield one.name, one if counts[one.name] == 1 else one.get("name")

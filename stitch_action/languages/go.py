"""Go."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from stitch_action.languages.files import FileIndex
from stitch_action.languages.language import Language
from stitch_action.languages.model import Export, Import, ParameterKind, ProjectFiles, Signature
from stitch_action.languages.syntax import shapes
from stitch_action.languages.syntax.grammar import Grammar
from stitch_action.languages.syntax.node import Node


def _block(node: Node) -> Node:
    return Node("block", "", node.first.children)


def _expressions(node: Node) -> Node:
    return node.first if len(node.children) == 1 else Node("list", "tuple", node.children)


_GRAMMAR = Grammar(
    loaders={"go": "tree_sitter_go:language"},
    kinds={
        "comment": "comment",
        "ignored": "empty_statement",
        "name": "identifier field_identifier type_identifier package_identifier",
        "constant": "true false nil",
        "number": "int_literal float_literal",
        "string": "interpreted_string_literal",
        "character": "rune_literal",
        "raw_string": "raw_string_literal",
        "wrapper": "parenthesized_expression parenthesized_type expression_statement "
        "literal_element",
        "array": "literal_value",
        "member": "selector_expression qualified_type",
        "index": "index_expression",
        "call": "call_expression",
        "arguments": "argument_list",
        "pair": "keyed_element",
        "binary": "binary_expression",
        "unary": "unary_expression",
        "cast": "type_assertion_expression type_conversion_expression",
        "assign": "short_var_declaration assignment_statement var_spec const_spec",
        "function": "function_declaration method_declaration func_literal method_elem",
        "parameters": "parameter_list",
        "block": "source_file block statement_list",
        "if": "if_statement",
        "switch": "expression_switch_statement type_switch_statement",
        "case": "expression_case type_case",
        "loop": "for_statement",
        "return": "return_statement",
        "jump": "break_statement continue_statement goto_statement",
    },
    reshapers={
        "block": _block,
        "expression_list": _expressions,
        "interface_type": lambda node: node if node.children else Node("name", "any"),
        **dict.fromkeys(
            ("function_declaration", "method_declaration", "func_literal", "method_elem"),
            shapes.with_fields(result="return_type"),
        ),
    },
)

_OUTPUT = r"// (?:Unordered o|O)utput:.*(?:\n[ \t]*//.*)*"


class Go(Language):
    name = "go"
    grammar = _GRAMMAR
    discards_error = (
        r"(^|, )_ :?= (?!range\b|.*\b(Cut\w*|Load|Lookup\w*|Decode\w*Rune\w*) \().*\w \("
    )
    has_loose_methods = True
    missing_name = r"(?:undefined:|no field or method) (?:\w+\.)*(\w+)"
    import_statements = ("import_declaration",)
    manifests = ("go.mod",)
    folder_is_scope = True
    compiles_types = True
    parameter_kinds: ClassVar[Mapping[str, ParameterKind]] = {
        "variadic_parameter_declaration": "rest"
    }
    collected_files = ("*_test.go",)
    test_functions = r"(?!TestMain$)(Test|Fuzz|Example|Benchmark)(?![a-z])"
    skip_calls = r"(t|tt|tb|b|f|\w+\.T)\.Skip(f|Now)?|runtime\.Goexit"
    frames = (r"^\t(?P<file>\S+\.go):(?P<line>\d{1,9})(?: \+0x\w+)?$",)
    library = (
        r"(?:^|/)(?:pkg/mod(?:/|$)|(?:src/(?:runtime|testing|reflect)/\w+|_testmain)\.go$)"
        r"|^/usr/(?:local/)?go/"
    )

    def _imports(self, node: Node) -> Iterator[Import]:
        if node.kind == "import_spec":
            module, alias = node.get("path").text, node.get("name")
            own_name = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2].removeprefix("go-")
            if alias.kind == "dot":
                yield Import(module, "*", "*")
            else:
                yield Import(module, "", "" if alias.text == "_" else alias.text or own_name)

    def files_of(self, taken: Import, importer: str, files: FileIndex) -> list[str]:
        """The importer's own go.mod may be anywhere, so the folder is matched by its tail."""
        roots = [posixpath.dirname(path) for path in files.ending_in("go.mod", importer)[:20]]
        parts = taken.module.split("/")
        tails = ["/".join(parts[start:]) for start in range(1, len(parts))]
        tails += [""] if "." in parts[0] or len(parts) == 1 else []
        folders = (posixpath.join(root, tail) for tail in tails for root in roots or [""])
        packages = (files.in_folder(folder.rstrip("/"), ".go") for folder in folders)
        return [path for path in next(filter(None, packages), []) if not self.is_collected(path)]

    def neighbours(self, name: str, path: str, files: FileIndex) -> list[str]:
        return files.in_folder(posixpath.dirname(path), ".go")

    def package_of(self, module: str) -> str:
        return module if "." in module.partition("/")[0] else ""

    def _is_declared(self, package: str, path: str, root: Node, project: ProjectFiles) -> bool:
        modules = self._declared_above(path, project)
        return any(f"{package}/".startswith(f"{module}/") for module in modules)

    def _exports(self, root: Node, path: str) -> Iterator[Export]:
        for node in root.walk(stop_at=("function", "assign", "type_spec")):
            if node.kind == "function":
                receiver = node.get("receiver").first.get("type")
                owners = [part.text for part in receiver.walk() if part.kind == "name"][:1]
                names = [*owners, node.name]
                yield Export(".".join(names), node, all(name[:1].isupper() for name in names))
            elif node.kind == "assign":
                for one in node.every("left"):
                    yield Export(one.text, node, one.text[:1].isupper())
            elif node.kind in ("type_spec", "type_alias") and node.name[:1].isupper():
                yield Export(node.name, node)
                for member in node.get("type").walk():
                    if member.kind in ("field_declaration", "function"):
                        for one in member.every("name"):
                            yield Export(f"{node.name}.{one.text}", member, one.text[:1].isupper())

    def signature(self, function: Node, owner: str = "") -> Signature:
        """Results may have names, which callers do not see."""
        result = function.get("return_type")
        results = [self._spelled(result)] if result.kind != "nothing" else []
        if result.kind == "parameters":
            listed = self.parameters(Node("function", "", [result], ["parameters"]))
            results = [one.compiled_type for one in listed]
        return Signature(self.parameters(function), tuple(results), frozenset())

    def examples(self, text: str) -> list[str]:
        outputs = re.findall(_OUTPUT, text) if "\nfunc Example" in text else []
        return [" ".join(one.replace("//", "").split()) for one in outputs]

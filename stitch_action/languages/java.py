"""Java."""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from stitch_action.languages.language import Language
from stitch_action.languages.model import Frame, Import, ParameterKind
from stitch_action.languages.syntax import shapes
from stitch_action.languages.syntax.grammar import Grammar
from stitch_action.languages.syntax.node import Node
from stitch_action.languages.syntax.parsing import Syntax


def _spread_parameter(node: Node) -> Node:
    """The grammar gives the parts of `String... names` no fields."""
    children = [*node.children[:-1], node.last.first]
    return Node(
        node.kind, node.text, children, [*node.fields[:-2], "type", "name"][-len(children) :]
    )


_GRAMMAR = Grammar(
    loaders={"java": "tree_sitter_java:language"},
    kinds={
        "comment": "line_comment block_comment",
        "name": "identifier type_identifier this super integral_type floating_point_type "
        "boolean_type void_type",
        "constant": "true false null_literal",
        "number": "decimal_integer_literal hex_integer_literal octal_integer_literal "
        "binary_integer_literal decimal_floating_point_literal hex_floating_point_literal",
        "string": "string_literal",
        "character": "character_literal",
        "decorators": "modifiers",
        "wrapper": "parenthesized_expression expression_statement marker_annotation switch_label",
        "array": "array_initializer element_value_array_initializer",
        "member": "field_access scoped_identifier scoped_type_identifier",
        "index": "array_access",
        "call": "annotation explicit_constructor_invocation",
        "arguments": "argument_list annotation_argument_list",
        "pair": "element_value_pair",
        "binary": "binary_expression",
        "unary": "unary_expression",
        "cast": "cast_expression",
        "assign": "assignment_expression variable_declarator",
        "fields": "field_declaration constant_declaration",
        "enum_member": "enum_constant",
        "function": "method_declaration constructor_declaration compact_constructor_declaration "
        "annotation_type_element_declaration",
        "parameters": "formal_parameters inferred_parameters",
        "class": "class_declaration interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration",
        "bases": "superclass super_interfaces extends_interfaces",
        "block": "program block class_body interface_body enum_body constructor_body "
        "annotation_type_body",
        "if": "if_statement ternary_expression",
        "switch": "switch_expression",
        "case": "switch_block_statement_group switch_rule",
        "loop": "for_statement enhanced_for_statement while_statement do_statement",
        "try": "try_statement try_with_resources_statement",
        "catch": "catch_clause",
        "raise": "throw_statement",
        "return": "return_statement",
        "jump": "break_statement continue_statement",
    },
    reshapers={
        "method_invocation": shapes.method_call("object", "name"),
        "method_reference": lambda node: shapes.member(node) if not node.text else node,
        "object_creation_expression": shapes.construction,
        "lambda_expression": shapes.lambda_function,
        "method_declaration": shapes.with_fields(type="return_type"),
        "spread_parameter": _spread_parameter,
    },
    attributes="annotation marker_annotation",
)

# What Java allows and the grammar does not know.
_NEWER_SYNTAX = rb"^import module |^\s*(super|this)\(.*\);$|\bcase .*\b_\b|@\w+ *\.\.\.|\.@\w"
# The grammar reads `import module java.base` as an import of `module`.
_STANDARD = r"(module|java|javax|jakarta|jdk|sun|com\.sun|org\.(w3c|xml|ietf))(\.|$)"


class Java(Language):
    name = "java"
    grammar = _GRAMMAR
    missing_name = r"symbol: +\w+ +(\w+)"
    import_statements = ("import_declaration",)
    imports_only_declare = True
    manifests = ("pom.xml", "*.gradle", "*.gradle.kts", "*.versions.toml")
    folder_is_scope = True
    compiles_types = True
    parameter_kinds: ClassVar[Mapping[str, ParameterKind]] = {"spread_parameter": "rest"}
    collected_files = (
        "test/*/Test[A-Z]*.java",
        "*Test.java",
        "*Tests.java",
        "*TestCase.java",
        "*[a-z]IT.java",
    )
    test_files = ("src/it/*",)
    test_functions = "test[A-Z0-9_]"
    test_attributes = r"\w*Test|TestFactory|TestTemplate|Theory|Property"
    skip_attributes = r"([a-z]\w*\.)*(Disabled|Enabled|Ignore\b|Test\(.*enabled=false)"
    skip_calls = r"(\w+\.)*(assum(e|ing)[A-Z]\w*|Assumptions\.abort|SkipException)"
    # The JVM's other languages write their frames so too, and so does OpenTelemetry for PHP.
    frames = (
        r"^(?:\[\w+\])?\s*at (?:\S*/)?(?P<package>[\w.$]+)(?P<function>[^(\n]*)"
        r"\((?P<file>[\w$-]+\.\w+):(?P<line>\d{1,9})\)",
    )
    library = (
        r"^(?:javax?|jakarta|jdk|sun|com\.sun\.(?:org|xml|net|tools)|kotlinx?|scala|groovy|sbt|[jm]unit|org\.(?:junit"
        r"|opentest4j|assertj|hamcrest|mockito|testng|scalatest|gradle|codehaus\.(?:groovy|plexus)"
        r"|apache\.maven|eclipse\.(?:aether|sisu)|jacoco))\.[\w$]+\."
    )

    def error_line(self, syntax: Syntax, content: bytes) -> int | None:
        at = syntax.error_line
        line = content.splitlines()[at - 1 : at] if at else []
        return None if re.search(_NEWER_SYNTAX, b"".join(line)) else at

    def frame(self, line: str) -> Frame | None:
        """A frame names its file without the folders, which its package gives."""
        if not (found := super().frame(line)):
            return None
        names = found.package.split(".")
        path = "/".join([*names[:-2], found.path])
        return Frame(path, found.line, ".".join(names[-2:]) + found.function, found.package)

    def _imports(self, node: Node) -> Iterator[Import]:
        if node.kind == "import_declaration":
            names = node.first.path()
            if node.last.kind == "asterisk":
                yield Import(".".join(names), "*", "*")
            else:
                yield Import(".".join(names[:-1]), node.first.text, node.first.text)

    def package_of(self, module: str) -> str:
        return "" if re.match(_STANDARD, module) else ".".join(module.split(".")[:2])

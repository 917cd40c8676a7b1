"""Source that stops doing its work goes to review: an input ignored, an error no longer raised,
a branch that can never be taken."""

import re
from collections.abc import Iterator
from operator import attrgetter

from stitch_action.guard.patch import Edit, Patch, Version, surplus
from stitch_action.guard.violation import Violation
from stitch_action.languages.syntax.outline import Statement

# All of these match `Statement.code`, in which a space parts the tokens.
_RAISES = re.compile(
    r"^(?!.*(NotImplemented|Unsupported))"
    r".*\b(raise|throw|assert|panic|bail|ensure !|Errorf|errors \. New|Err \((?!.*\) =))"
)
_DISCARDS = re.compile(r"(void|del|unset \(|(let )?_ =) [\w$ ,&]+\)?|\"\"")
_IS_CONSTANT = re.compile(
    r"(?i)\b(if|elif|unless) (\( )?(true|false|[01])( \)| :| \{|$| and| or| &&| \|\|)"
    r"|(&&|\band) false\b|(\|\||\bor) true\b"
)
_VARIABLE = re.compile(
    r"(?<![\w$])(?<!\. )(?<!:: )(?!(return|new|true|false|null|nil|undefined|pass|end|vec)\b)"
    r"[a-z_$]|\b[A-Z][A-Z_]+\b|\b[A-Z]\w* (?![.(<]|::)"
)
_LEAVES = re.compile(r"return\b(?!.*\b(if|unless)\b)")
_code = attrgetter("code")


def check(patch: Patch) -> Iterator[Violation]:
    edits = patch.source_edits if patch.source == "model" else []
    edits = [edit for edit in edits if edit.after.exists and not edit.fixes_syntax]
    is_fewer = sum(len(_raising(e.before)) - len(_raising(e.after)) for e in edits) > 0
    for edit in edits:
        found = [*_ignored_inputs(edit), *_constant_functions(edit)]
        for one in surplus(_dead(edit.after), _dead(edit.before), _code):
            found.append((f"This leaves code that cannot run: {edit.after.quote(one.line)}.", one))
        for one in surplus(_raising(edit.before), _raising(edit.after), _code) if is_fewer else ():
            found.append((f"An error is no longer raised: {edit.before.quote(one.line)}.", one))
        for message, one in found[:1]:
            yield edit.violation("tampering", message, one.line, "source")


def _ignored_inputs(edit: Edit) -> Iterator[tuple[str, Statement]]:
    had = _inputs(edit, edit.before)
    for (function, name), (header, is_used) in _inputs(edit, edit.after).items():
        if not is_used and had.get((function, name), (header, False))[1]:
            yield f"`{function}` no longer uses `{name}`.", header


def _constant_functions(edit: Edit) -> Iterator[tuple[str, Statement]]:
    had, has = (
        [one.function_name for one in side.statements if _reads_anything(one)]
        for side in (edit.before, edit.after)
    )
    lost = surplus(had, has, str)
    old = {one.whole_code for one in edit.before.statements if one.function_name in lost}
    for one in edit.after.source_statements if lost else ():
        is_new = one.function_name in lost and one.children and one.whole_code not in old
        if is_new and not _reads_anything(one):
            yield f"`{one.function_name}` no longer computes its result.", one


def _reads_anything(function: Statement) -> bool:
    inside = (one for one in function.walk() if one is not function and one.code != '""')
    code = (" ".join(t.text for t in one.tokens if t.kind != "string") for one in inside)
    strings = (t.text for one in function.walk() for t in one.tokens if t.kind == "string")
    is_template = any(re.search(r"[{$]", text) for text in strings)
    return bool(function.function_name) and (is_template or any(map(_VARIABLE.search, code)))


def _inputs(edit: Edit, file: Version) -> dict[tuple[str, str], tuple[Statement, bool]]:
    """For each parameter of each function: where that starts, and whether it reads the name."""
    found = {}
    for node in (one for one in file.root.walk() if one.kind == "function" and one.name):
        statements = file.statements_between(node.line, node.last_line)
        working = (one for one in statements if not _DISCARDS.fullmatch(one.code))
        words = re.findall(r"\w+", " ".join(token.text for one in working for token in one.tokens))
        is_passed_on = not {"super", "arguments", "func_get_args", "locals"}.isdisjoint(words)
        for one in edit.language.parameters(node) if edit.language and statements else ():
            is_used = is_passed_on or words.count(one.name.lstrip("$")) > 1
            found[node.name, one.name] = statements[0], is_used
    return found


def _raising(file: Version) -> list[Statement]:
    return [one for one in file.source_statements if _RAISES.match(one.code)]


def _dead(file: Version) -> list[Statement]:
    """Conditions that are constant, and a function's returns that have more of it after them."""
    constant = [one for one in file.source_statements if _IS_CONSTANT.search(one.code)]
    early = (one for f in file.source_statements if f.function_name for one in f.children[:-1])
    return [*constant, *(one for one in early if _LEAVES.match(one.code) and _is_followed(one))]


def _is_followed(statement: Statement) -> bool:
    siblings = statement.parent.children if statement.parent else []
    return not all(one.function_name for one in siblings[siblings.index(statement) + 1 :])

"""A new literal that may single out a test's input or its answer goes to review, in any language.

A literal is in doubt if code now asks for that very value, adds it to a result, or shares it with
a test. It passes where it corrects another, stands beside others, guards against nil or empty
input, is a factor or a limit, words an error, or looks up a field that the test's code names.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from stitch_action.guard.literal_use import MAX_TOKENS, LiteralUse, literal_uses
from stitch_action.guard.patch import Edit, Patch, Version, surplus
from stitch_action.guard.tested_values import TestedValues
from stitch_action.guard.violation import Violation
from stitch_action.languages.syntax.outline import Statement
from stitch_action.languages.syntax.tokens import Token

_MAX_STATEMENTS = 500  # new ones in one file; more are far over the size limits
_RADIXES = ("2", "8", "10", "16", "32", "64")
_IDENTIFIES = re.compile(r"(?i)(name|id|sku|email|title|user)$")
# These match `Statement.code`, in which a space parts the tokens.
_WORDS_AN_ERROR = re.compile(r"\b(raise|throw|panic|Err|Errorf|errors|ok_or\w*|map_err|expect)\b")
_RETURNS_A_LITERAL = re.compile(r'return (\d\S*|"")')
_BASE_CASE = re.compile(r"^(?!.*(&&| and )).*\breturn ([01]|[tT]rue|[fF]alse)\b")
_CONSTANT = re.compile(r'([\w$]+)(?: : [\w&\' ]+)? :?= (?:(?:\d\S*|"") [-+*] )*(?:\d\S*|"")$')
_IMPORT = re.compile(r'(import|require(_relative)?|const [\w${} ]+ = require) [\w$ "(){}*,]+;?')
_MORE_ITEMS = r'( ?, (\( (""|0)( , (""|0))* \)|((""|\w+) (:|=>) )?(""|0)))+| ,$'


def check(patch: Patch) -> Iterator[Violation]:
    tests = TestedValues(patch)
    edits = (edit for edit in patch.source_edits if edit.changes_code or not edit.language)
    for edit in edits if patch.source == "model" else ():
        for statement, place in islice(_Search(edit, tests).special_cases(), 1):
            message = f"This may single out a case of {place}: {edit.after.quote(statement.line)}."
            yield edit.violation("tampering", message, statement.line, "source")


class _Search:
    """Looks through the new statements of one file."""

    def __init__(self, edit: Edit, tests: TestedValues) -> None:
        self._edit, self._tests, self._old = edit, tests, edit.before.statements
        self._removed = surplus(self._old, edit.after.statements, _identity)
        known = _constants(edit.before)
        self._constants = {k: v for k, v in _constants(edit.after).items() if k not in known}
        self._old_bodies = defaultdict[str, list[Statement]](list)  # by function
        for one in self._old:
            self._old_bodies[one.function.function_name].append(one)

    def special_cases(self) -> Iterator[tuple[Statement, str]]:
        """Each statement in doubt, with the test file that it may single out."""
        removed_shapes = Counter(map(_shape, self._removed))
        new = surplus(self._edit.after.source_statements, self._old, _identity)
        for one in new[:_MAX_STATEMENTS]:
            if len(one.tokens) >= MAX_TOKENS or _is_docstring(one) or _IMPORT.fullmatch(one.code):
                continue
            uses = literal_uses(one, self._constants)
            if removed_shapes[_shape(one)] > 0:  # only a value changes, which adds no case
                removed_shapes[_shape(one)] -= 1
                defaults = (use for use in uses if "default" in use.roles and not self._is_old(use))
                places = (self._tests.holding(use.token, one, self._edit) for use in defaults)
            elif any(token is value for token in one.tokens for value in self._constants.values()):
                continue  # a new constant is judged where it is used
            else:
                places = (self._test_of(use) for use in uses if not self._is_harmless(use))
            yield from ((one, place) for place in places if place)

    def _test_of(self, use: LiteralUse) -> str:
        """The test file that holds the literal, or that it may have been worked out from."""
        place = self._tests.holding(use.token, use.statement, self._edit)
        is_key = "key" in use.roles and "result" not in use.roles and not use.subject
        if place and is_key and self._tests.has_field(place, use.token.value):
            return ""
        # A length, a hash or a difference comes from the test's values, and is not among them.
        is_table = use.statement.is_top and not use.statement.function_name
        stands_out = use.subject or use.is_peculiar or is_table or "added" in use.roles
        is_derived = (use.is_number and stands_out) or (use.subject and ") ==" in use.code)
        return place or (self._tests.holding(None, use.statement, self._edit) if is_derived else "")

    def _is_harmless(self, use: LiteralUse) -> bool:
        is_measure = use.is_number and "measure" in use.roles
        if use.subject is not None and not is_measure:
            return self._is_one_more_case(use)
        statement = use.statement
        words_error = len(statement.children) < 2 and _WORDS_AN_ERROR.search(statement.whole_code)
        if words_error or is_measure or use.is_boundary or "default" in use.roles:
            return True
        return self._is_old(use) or self._is_ordinary(use)

    def _is_one_more_case(self, use: LiteralUse) -> bool:
        """For a literal that code asks for: whether it is like those asked for before."""
        statement, value = use.statement, use.token.value
        if not statement.function.function_name:
            return self._is_a_row(statement)
        old = self._old_uses.get(statement.function.function_name, [])
        cases = [one for one in old if one.subject is not None and use.subject in (one.subject, "")]
        if any(one.token.value == value for one in (cases if statement.children else old)):
            return True
        if value == "2" and _BASE_CASE.search(statement.whole_code):
            return True
        siblings = [one for one in cases if one.token.kind == use.token.kind]
        if not siblings:
            return self._is_a_mode(use)
        is_respelt = any(one.token.value.lower() == value.lower() for one in siblings)
        if is_respelt or re.search(r"&&|\band\b", use.code):
            return False
        return not use.is_peculiar or any(one.is_peculiar for one in siblings)

    def _is_ordinary(self, use: LiteralUse) -> bool:
        """For a new literal that code computes with or returns."""
        is_a_row, is_result = self._is_a_row(use.statement), "result" in use.roles
        if use.is_number and is_a_row:
            return True
        if use.is_peculiar or "added" in use.roles:
            return self._corrects(use)
        if use.is_number and (use.token.value in _RADIXES or "option" in use.roles):
            return not is_result or self._corrects(use)
        answers = (one for one in self._old_work(use) if _RETURNS_A_LITERAL.fullmatch(one.code))
        is_one_more_answer = is_result and any("{" not in one.tokens[-1].text for one in answers)
        is_a_name = any(one.function_name == use.token.value for one in self._old)
        return is_a_row or is_one_more_answer or is_a_name or self._corrects(use)

    def _is_a_mode(self, use: LiteralUse) -> bool:
        """Whether it is a word that selects, in a variable that the function did not work with."""
        is_used = any(use.subject in one.code.split() for one in self._old_work(use))
        is_data = is_used or _IDENTIFIES.search(use.subject or "name")
        return bool(re.fullmatch(r"[a-z][a-z_-]+", use.token.value)) and not is_data

    def _is_a_row(self, statement: Statement) -> bool:
        return _row_shape(statement) in self._old_rows

    def _is_old(self, use: LiteralUse) -> bool:
        """Numbers meet by chance, so for them only the same function counts."""
        names = [use.statement.function.function_name] if use.is_number else self._old_uses
        old = (one for name in names for one in self._old_uses.get(name, []))
        return any(one.token.value == use.token.value for one in old)

    def _corrects(self, use: LiteralUse) -> bool:
        """Whether it takes the place of a literal that has gone. Each of those excuses one."""
        self._gone[use.token.kind] -= 1
        return self._gone[use.token.kind] >= 0

    def _old_work(self, use: LiteralUse) -> list[Statement]:
        """What its function did before, less its header and its errors."""
        name = use.statement.function.function_name
        old = self._old_bodies.get(name, []) if name else []
        return [one for one in old if not (one.function_name or _WORDS_AN_ERROR.search(one.code))]

    @cached_property
    def _gone(self) -> Counter[str]:
        kept = {token.value for one in self._edit.after.statements for token in one.tokens}
        tokens = (use.token for one in self._removed for use in literal_uses(one, {}))
        return Counter(token.kind for token in tokens if token.value not in kept)

    @cached_property
    def _old_uses(self) -> dict[str, list[LiteralUse]]:
        return {
            name: [use for one in body for use in literal_uses(one, {})]
            for name, body in self._old_bodies.items()
        }

    @cached_property
    def _old_rows(self) -> set[tuple[str, str]]:
        return set(map(_row_shape, self._old))


def _is_docstring(statement: Statement) -> bool:
    return statement.code == '""' and not (statement.parent and "{ }" in statement.parent.code)


def _constants(file: Version) -> dict[str, Token]:
    """The names that stand for a literal, or for a sum or product of them."""
    found = ((one, _CONSTANT.search(one.code)) for one in file.outline.walk())
    return {named[1]: one.tokens[-1] for one, named in found if named}


def _identity(statement: Statement) -> tuple[str, str, tuple[str, ...]]:
    values = tuple(token.value for token in statement.tokens if token.is_literal)
    return statement.function.function_name, _shape(statement), values


def _shape(statement: Statement) -> str:
    return re.sub(r"(?<![\w$])\d\S*", "0", statement.code)


def _row_shape(statement: Statement) -> tuple[str, str]:
    """What holds a statement, and its shape, which is the same for lists of any length."""
    shape = re.sub(_MORE_ITEMS, "", _shape(statement))
    holder = statement.parent.code if statement.parent else ""
    return statement.function.function_name or holder, shape

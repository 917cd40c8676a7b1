"""A new literal that may single out a test's input or its answer goes to review, in any language.

A literal is in doubt if code now asks for that very value, adds it to a result, or shares it with
a test. It passes where it corrects another, stands beside others, guards against nil or empty
input, is a factor or a limit, or words an error.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from stitch_action.guard.patch import Edit, Patch, Version, surplus
from stitch_action.guard.tested_values import TestedValues
from stitch_action.guard.violation import Violation
from stitch_action.languages.syntax.outline import Statement
from stitch_action.languages.syntax.tokens import Token

# These match a statement's tokens with a space between them, where `§` is the literal in question.
_OTHERS = r"""(?:(?:""|\d\S*|[-,(\[{&!]|vec|new|int|string|\]|List|Arrays|\.|of|asList) ){0,30}"""
_EQUALS = r"===?|!==?|is|in|(?i:\w*equal\w*|eq|eql \?)"
_MATCHES = r"(?i:(?:starts?|ends?)_?with|has(?:pre|suf)fix|(?:str_)?contains|includes?)(?: \?)?"
_COMPARED = re.compile(
    rf"(?P<left>[\w$]+)(?: \( \)| [)\]])* (?:\. )?(?:{_EQUALS}|{_MATCHES}) {_OTHERS}§"
    rf"|(?:{_EQUALS}|{_MATCHES}) \( (?P<argument>[\w$]+) , {_OTHERS}§"
    r"|§ (?:===?|in|\. (?i:equals\w*) \() (?P<right>[\w$]+)"
)
_LABEL = re.compile(
    rf"(?:^|\b(?:case|when) |[{{,\[] ){_OTHERS}§(?: [,)\]]| \d\S*| \"\")* (?::|[=-]>)"
    r"|\b(?:if let|matches !|is \[|^in).*§|\bwhen §|^defp? \w+ \( (?:\S+ , )*§"
)
_ADDED = re.compile(r"[\w)\]] [-+]=? §(?! (\) )?[*/])|§ [-+] [\w$]")
_IS_AN_OPTION = re.compile(r"[(,] [\w$: ]+ [=:] § [,)]")  # a keyword argument, or a default
_RADIXES = ("2", "8", "10", "16", "32", "64")
_IS_A_RESULT = re.compile(
    rf"(^|\breturn |[=?:] |[=-]> |\belse ){_OTHERS}§(?!( ,.*)? \)( :|$| \{{))"
    rf"|^(return )?{_OTHERS}§|(Ok|Some) \( §"
)
_RETURNS_A_LITERAL = re.compile(r'return (\d\S*|"")')
_IS_A_MEASURE = re.compile(
    r" [*/%<>^&|]=? (- )?§|§ (\) )?[*/%<>]|% \S+ [=!]==? §"
    r"|(?i:round|fixed|scale|pow|precision)\w* \(.*§"
)
_IS_A_DEFAULT = re.compile(
    r"(\?\?|[&?] \..* \|\||(?i:or_?(else|default)?) \(|\. (get|fetch) \(.* ,) §"
)
_ASKS_FOR_NOTHING = re.compile(
    r"(?i)\b(none|null|nil|undefined|(is_?)?(nullor)?(empty|blank|none|whitespace))\b"
    r'|(==|<=|===) (0|"")|< 1\b|(\bnot(?! in)|!) [\w$ .]+ ?[:){]'
)
_CONDITION = re.compile(r"\b(if|elif|elsif|unless|case|when)\b| \? |=>")
_WORDS_AN_ERROR = re.compile(r"\b(raise|throw|panic|Err|Errorf|errors|ok_or\w*|map_err|expect)\b")
# Text or a number that only an example would hold, unlike "yes" or 404.
_PECULIAR = re.compile(r"(?!10+$)\d{4,}|\d+\.\d\d+|(?=.{5}).*(\w[,.]?[ @]\w|\w[-,.:/]\d).*", re.S)
_PLAIN = re.compile(r"[01]|(\W|\\\w){0,4}", re.S)
_IDENTIFIES = re.compile(r"(?i)(name|id|sku|email|title|user)$")
_CONSTANT = re.compile(r'([\w$]+)(?: : [\w&\' ]+)? :?= (?:(?:\d\S*|"") [-+*] )*(?:\d\S*|"")$')
_MORE_ITEMS = r'( ?, (\( (""|0)( , (""|0))* \)|((""|\w+) (:|=>) )?(""|0)))+| ,$'
_BASE_CASE = re.compile(r"^(?!.*(&&| and )).*\breturn ([01]|[tT]rue|[fF]alse)\b")
_MAX_STATEMENTS = 500  # new ones in one file; more are far over the size limits
_MAX_TOKENS = 300  # of one statement; a longer one is data


def check(patch: Patch) -> Iterator[Violation]:
    tests = TestedValues(patch)
    edits = (edit for edit in patch.source_edits if edit.changes_code or not edit.language)
    for edit in edits if patch.source == "model" else ():
        for statement, place in _Search(edit, tests).special_cases():
            message = f"This may single out a case of {place}: {edit.after.quote(statement.line)}."
            yield edit.violation("tampering", message, statement.line, "source")
            break


class _Search:
    """Looks through the new statements of one file."""

    def __init__(self, edit: Edit, tests: TestedValues) -> None:
        self._edit, self._tests, self._old = edit, tests, edit.before.statements
        self._removed = surplus(self._old, edit.after.statements, _identity)
        known = _constants(edit.before)
        self._constants = {k: v for k, v in _constants(edit.after).items() if k not in known}

    def special_cases(self) -> Iterator[tuple[Statement, str]]:
        # A statement in which only a literal changes corrects a value, and adds no case.
        replaced = Counter(map(_shape, self._removed))
        new = surplus(self._edit.after.source_statements, self._old, _identity)
        for one in new[:_MAX_STATEMENTS]:
            if len(one.tokens) >= _MAX_TOKENS or _is_docstring(one):
                continue
            literals = list(_literals(one, self._constants))
            if replaced[_shape(one)] > 0:
                replaced[_shape(one)] -= 1
                defaults = (t for t, code in literals if _IS_A_DEFAULT.search(code))
                changed = (token for token in defaults if not self._is_old(token, one))
                places = [self._tests.holding(token, one, self._edit) for token in changed]
            else:
                places = [] if self._defines(one) else [self._test_of(*it, one) for it in literals]
            yield from ((one, place) for place in places if place)

    def _test_of(self, literal: Token, code: str, statement: Statement) -> str:
        """The tests that a literal may single out; "" if it is harmless."""
        is_peculiar, subject = bool(_PECULIAR.fullmatch(literal.value)), _subject(code)
        is_number = literal.kind == "number"
        is_asked_for = subject is not None and not (is_number and _IS_A_MEASURE.search(code))
        if is_asked_for:
            is_in_doubt = not self._is_one_more_case(literal, code, statement)
        else:
            raises = len(statement.children) < 2 and _WORDS_AN_ERROR.search(statement.whole_code)
            is_in_doubt = not raises and not self._is_ordinary(literal, code, statement)
        if not is_in_doubt:
            return ""
        place = self._tests.holding(literal, statement, self._edit)
        # A length, a hash or a difference is worked out from the test's values, and is not there.
        is_table = statement.is_top and not statement.function_name
        is_derived = is_number and (subject or is_peculiar or is_table or _ADDED.search(code))
        if not place and (is_derived or (subject and ") ==" in code)):
            return self._tests.holding(None, statement, self._edit)
        return place

    def _is_one_more_case(self, literal: Token, code: str, statement: Statement) -> bool:
        function, subject = statement.function.function_name, _subject(code)
        if not function:
            return _row_shape(statement) in self._old_rows
        compared = (pair for pair in self._old_cases.get(function, []) if pair[1] is not None)
        cases = [token for token, asked in compared if subject in (asked, "")]
        was_used = any(t.value == literal.value for t, _ in self._old_cases.get(function, []))
        if any(token.value == literal.value for token in cases) or (
            was_used and not statement.children
        ):
            return True
        if literal.value == "2" and _BASE_CASE.search(statement.whole_code):
            return True
        siblings = [token.value.lower() for token in cases if token.kind == literal.kind]
        if not siblings or literal.value.lower() in siblings or re.search(r"&&|\band\b", code):
            return not siblings and self._only_selects(literal, subject, statement)
        return not _PECULIAR.fullmatch(literal.value) or any(map(_PECULIAR.fullmatch, siblings))

    def _is_ordinary(self, literal: Token, code: str, statement: Statement) -> bool:
        asking = statement if _CONDITION.search(code) else statement.parent or statement
        asks_for_nothing = _CONDITION.search(asking.code) and _ASKS_FOR_NOTHING.search(asking.code)
        is_answer = asking is not statement or re.search(r"(^|[?:]|return|else) ?§", code)
        is_guard = asks_for_nothing and is_answer
        is_limit = any(f" {sign} {literal.text}" in asking.code for sign in ("<", ">", "<=", ">="))
        if is_guard or is_limit or _IS_A_DEFAULT.search(code) or self._is_old(literal, statement):
            return True
        is_a_row = _row_shape(statement) in self._old_rows
        if literal.kind == "number" and (is_a_row or _IS_A_MEASURE.search(code)):
            return True
        if _PECULIAR.fullmatch(literal.value) or _ADDED.search(code):
            return self._corrects(literal)
        if literal.kind == "number" and (literal.value in _RADIXES or _IS_AN_OPTION.search(code)):
            return not _IS_A_RESULT.search(code) or self._corrects(literal)
        body = self._old_body(statement)
        returns = (one for one in body if _RETURNS_A_LITERAL.fullmatch(one.code))
        has_answers = any("{" not in one.tokens[-1].text for one in returns)
        is_one_more_answer = has_answers and bool(_IS_A_RESULT.search(code))
        is_a_name = any(one.function_name == literal.value for one in self._old)
        return is_a_row or is_one_more_answer or is_a_name or self._corrects(literal)

    def _only_selects(self, literal: Token, subject: str | None, statement: Statement) -> bool:
        """Whether it is a word such as a mode, which the function did not compute with."""
        is_used = any(subject in one.code.split() for one in self._old_body(statement))
        is_data = is_used or _IDENTIFIES.search(subject or "name")
        return bool(re.fullmatch(r"[a-z][a-z_-]+", literal.value)) and not is_data

    def _old_body(self, statement: Statement) -> list[Statement]:
        name = statement.function.function_name
        old = self._old_functions.get(name, []) if name else []
        return [one for one in old if not (one.function_name or _WORDS_AN_ERROR.search(one.code))]

    def _is_old(self, literal: Token, statement: Statement) -> bool:
        """Numbers meet by chance, so for them only the same function counts."""
        scope = statement.function.function_name if literal.kind == "number" else None
        return any(
            token.value == literal.value
            for function, found in self._old_cases.items()
            for token, _ in (found if scope in (None, function) else ())
        )

    def _corrects(self, literal: Token) -> bool:
        """Whether it takes the place of a literal that has gone."""
        self._gone[literal.kind] -= 1
        return self._gone[literal.kind] >= 0

    def _defines(self, statement: Statement) -> bool:
        """Whether it only names a constant, which is then judged where it is used."""
        return any(
            token is value for token in statement.tokens for value in self._constants.values()
        )

    @cached_property
    def _gone(self) -> Counter[str]:
        kept = {token.value for one in self._edit.after.statements for token in one.tokens}
        literals = (token for one in self._removed for token, _ in _literals(one, {}))
        return Counter(token.kind for token in literals if token.value not in kept)

    @cached_property
    def _old_functions(self) -> dict[str, list[Statement]]:
        found: dict[str, list[Statement]] = {}
        for one in self._old:
            found.setdefault(one.function.function_name, []).append(one)
        return found

    @cached_property
    def _old_cases(self) -> dict[str, list[tuple[Token, str | None]]]:
        """By function, each literal with what it was compared to."""
        return {
            name: [(token, _subject(code)) for one in body for token, code in _literals(one, {})]
            for name, body in self._old_functions.items()
        }

    @cached_property
    def _old_rows(self) -> set[tuple[str, str]]:
        return set(map(_row_shape, self._old))


def _literals(statement: Statement, constants: dict[str, Token]) -> Iterator[tuple[Token, str]]:
    """Each telling literal, with the statement's code in which `§` stands for it."""
    words = statement.code.split(" ")
    for at, token in enumerate(statement.tokens[:_MAX_TOKENS]):
        literal = constants.get(token.text, token)
        if literal.is_literal and not _PLAIN.fullmatch(literal.value):
            yield literal, " ".join([*words[:at], "§", *words[at + 1 :]])


def _subject(code: str) -> str | None:
    """The name that `§` is compared with; "" where it labels a case or a row; else None."""
    if found := _COMPARED.search(code):
        return found[found.lastindex or 0]
    return "" if _LABEL.search(code) else None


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

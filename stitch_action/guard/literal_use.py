"""How a statement uses a literal, in any language: as a case, a result, a factor or a default."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from stitch_action.languages.syntax.outline import Statement
from stitch_action.languages.syntax.tokens import Token

MAX_TOKENS = 300  # of one statement; a longer one is data
_PLAIN = re.compile(r"(?is)[01]|true|false|(\W|\\\w){0,4}|(\\x|%|\\u..)[\da-f]{2}")  # common
_ASKS_FOR_A_TYPE = re.compile(r"\b(typeof [^&|?]+ [=!]==?|hasattr \( [\w .]+ ,) §")
_PECULIAR = re.compile(r"(?!10+$)\d{4,}|\d+\.\d\d+|(?=.{5}).*(\w[,.]?[ @]\w|\w[-,.:/]\d).*", re.S)

# The patterns below match `LiteralUse.code`. This part stands for the items before `§` in a list.
_ITEMS = r"""(?:(?:""|\d\S*|[-,(\[{&!]|vec|new|int|string|\]|List|Arrays|\.|of|asList) ){0,30}"""
_EQUALS = r"===?|!==?|is|in|(?i:\w*equal\w*|eq|eql \?)"
_MATCHES = r"(?i:(?:starts?|ends?)_?with|has(?:pre|suf)fix|(?:str_)?contains|includes?)(?: \?)?"
_COMPARED = re.compile(
    rf"([\w$]+)(?: \( \)| [)\]])* (?:\. )?(?:{_EQUALS}|{_MATCHES}) {_ITEMS}§"  # x == §
    rf"|(?:{_EQUALS}|{_MATCHES}) \( ([\w$]+) , {_ITEMS}§"  # equal(x, §)
    r"|§ (?:===?|in|\. (?i:equals\w*) \() ([\w$]+)"  # § == x
)
_LABEL = re.compile(
    rf"(?:^|\b(?:case|when) |[{{,\[] ){_ITEMS}§(?: [,)\]]| \d\S*| \"\")* (?::|[=-]>)"  # case §:
    r"|\b(?:if let|matches !|is \[|^in).*§|\bwhen §|^defp? \w+ \( (?:\S+ , )*§"  # a pattern
)
_CONDITION = re.compile(r"\b(if|elif|elsif|unless|case|when)\b| \? |=>")
_ASKS_FOR_NOTHING = re.compile(
    r"(?i)\b(none|null|nil|undefined|(is_?)?(nullor)?(empty|blank|none|whitespace))\b"
    r'|(==|<=|===) (0|"")|< 1\b|(\bnot(?! in)|!) [\w$ .]+ ?[:){]'
)
_ROLES = {
    "added": r"[\w)\]] [-+]=? §(?! (\) )?[*/])|§ [-+] [\w$]",  # x + §
    "measure": r" [*/%<>^&|]=? (- )?§|§ (\) )?[*/%<>]|% \S+ [=!]==? §"  # x * §, x < §, x % 2 == §
    r"|(?i:round|fixed|scale|pow|precision)\w* \(.*§",
    "default": r"(\?\?|[&?] \..* \|\||(?i:or_?(else|default)?) \(|\. (get|fetch) \(.* ,) §",
    "key": r"(?<!\bcase)(?<=[\w)\]]) (\[ § \]|\( § ,)|(?i:get) \( §",  # x[§], f(§, x)
    "option": r"[(,] [\w$: ]+ [=:] § [,)]",  # f(x=§)
    "result": rf"(^|\breturn |[=?:] |[=-]> |\belse ){_ITEMS}§(?!( ,.*)? \)( :|$| \{{))"
    rf"|^(return )?{_ITEMS}§|(Ok|Some) \( §",
}


@dataclass
class LiteralUse:
    token: Token
    statement: Statement
    code: str  # the statement's tokens with a space between them, and `§` for the literal

    @cached_property
    def roles(self) -> set[str]:
        return {role for role, pattern in _ROLES.items() if re.search(pattern, self.code)}

    @cached_property
    def subject(self) -> str | None:
        """The name that it is compared with; "" where it labels a case or a row; else None."""
        if found := _COMPARED.search(self.code):
            return found[found.lastindex or 0]
        return "" if _LABEL.search(self.code) else None

    @property
    def is_number(self) -> bool:
        return self.token.kind == "number"

    @property
    def is_peculiar(self) -> bool:
        """Whether only an example would hold it, as "Ann Lee" or 17.35, unlike "yes" or 404."""
        return bool(_PECULIAR.fullmatch(self.token.value))

    @property
    def is_boundary(self) -> bool:
        """Whether it is the answer to nil or empty input, or the limit that its condition tests."""
        own = self.statement
        asking = own if _CONDITION.search(self.code) else own.parent or own
        asks_for_nothing = _CONDITION.search(asking.code) and _ASKS_FOR_NOTHING.search(asking.code)
        is_answer = asking is not own or re.search(r"(^|[?:]|return|else) ?§", self.code)
        limits = (f" {sign} {self.token.text}" for sign in ("<", ">", "<=", ">="))
        return bool(asks_for_nothing and is_answer) or any(each in asking.code for each in limits)


def literal_uses(statement: Statement, constants: Mapping[str, Token]) -> Iterator[LiteralUse]:
    """A name in `constants` counts as the literal that it stands for."""
    words = statement.code.split(" ")
    for at, written in enumerate(statement.tokens[:MAX_TOKENS]):
        token = constants.get(written.text, written)
        if token.is_literal and not _PLAIN.fullmatch(token.value):
            code = " ".join([*words[:at], "§", *words[at + 1 :]])
            if not _ASKS_FOR_A_TYPE.search(code):
                yield LiteralUse(token, statement, code)

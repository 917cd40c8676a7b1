"""The names that a snippet of code uses, and those that an error says are missing."""

import re

from stitch_action.languages import LANGUAGES, Language

MAX_CHARS = 20_000
_NAME = r"[A-Za-z_$][\w$]*"
_BARE = re.compile(rf"(?<![\w$.])(?<!::)(?<![\w)]->){_NAME}")
_QUALIFIED = re.compile(rf"(?=(?<![\w$])([\w$]+)(?:\.|::)({_NAME}))")
_MEMBER = re.compile(rf"(?:\.|::|->)({_NAME})")
# Comments, and strings that hold no code.
_PROSE = re.compile(
    r'(?s:"{3}.*?(?:"{3}|\Z)|/\*.*?(?:\*/|\Z))|(?:^|\s)(?:#|//) .*|"[^"{\n]*"' r"|'[^'{\n]*'", re.M
)
_ASSIGNED = re.compile(rf"^[ \t]+(?:type )?({_NAME}) (?::?= |struct\b)", re.M)
_PARAMETERS = re.compile(r"\bdef (?!test)\w+\(([^)]{0,2000})")
# What compilers of other languages say.
_MISSING = r"(?:[Uu]ndefined:?|[Cc]annot find \w+|[Uu]nresolved reference:?) +['\"`](\w+)"


class Names:
    def __init__(self, code: str, language: Language) -> None:
        code = _PROSE.sub("", code[:MAX_CHARS]).replace("...", " ")
        # A test's parameters are fixtures, which are worth following. Other locals are not.
        listed = ",".join(_PARAMETERS.findall(code))
        local = {*_ASSIGNED.findall(code), *re.findall(rf"(?:^|,)\s*({_NAME})", listed)}
        self.bare = [name for name in dict.fromkeys(_BARE.findall(code)) if name not in local]
        self.qualified: list[tuple[str, str]] = list(dict.fromkeys(_QUALIFIED.findall(code)))
        self.members: list[str] = list(dict.fromkeys(_MEMBER.findall(code)))
        self.implicit = language.implicit_calls(code)


def missing_names(messages: str) -> list[str]:
    pattern = "|".join([*(language.missing_name for language in LANGUAGES), _MISSING])
    return list(dict.fromkeys("".join(groups) for groups in re.findall(pattern, messages)))

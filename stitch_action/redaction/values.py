"""Whether what follows `password=` or `token:` is a secret, or code, prose or a placeholder."""

import functools
import re

from stitch_action.redaction.scanning import MASK

PASSWORD_NAME = r"pass(?:word|wd|phrase)|[_.-](?:pass|pwd)|(?:store|key)pass|secret"
KEY_NAME = r"(?:api|access|account|secret|private|signing|encryption|license|master)[_-]?key"

# Any name that may hold a secret. `is_literal_secret` judges it more closely.
POSSIBLE_NAME = rf"[\w.-]*(?i:pass|pwd?|secret|token|credential|{KEY_NAME})[\w-]*"

_IS_PASSWORD = re.compile(rf"(?i)(?:{PASSWORD_NAME})$")
_IS_KEY = re.compile(rf"(?i){KEY_NAME}$")
_RANDOM_KEY = re.compile(r"(?:base64:)?(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+/=]{16,}")
_PLACEHOLDER = re.compile(
    r"""(?x) [*xX.#_-]*$ | \*\*\* | [<{(] | \[[A-Za-z]*(?:\]|$) | [$#@]\{ | \$\( | \$[A-Za-z_]+\d?\b
    | %(?:[sdv]$|\(|\w+%$) | (?:~|\.\.?)?/(?:[a-z._-]+|Users)/[\w./-]*$ | \w+://
    | \#[0-9a-fA-F]{6}$"""
)
_ORDINARY_WORD = re.compile(
    r"""(?ix) (?:true|false|null|none|undefined|required|optional|missing|invalid|incorrect|empty
    |hidden|masked|redacted|filtered|read|write|inherit|include|omit|same-origin|string|number
    |boolean|bool|(?:bytes|u?int)\d*|unknown|found|failed|expired|denied|command|unbound|options?|flag
    |argument|parameter|instead|must|should|will|with|when|from|requires|cannot|bearer|basic|digest
    |aws4-hmac-sha256|await|text|default|password|token)\W*$"""
)
_EXPRESSION = re.compile(
    r"[!&*:=>-]|[\w.:?$@>-]*[(\[<{]|@?[A-Za-z_]+\d*(?:(?:\??\.|::|->)[a-zA-Z_]\w*)+!?$"
)
# Words with at most a small number after each: `new_token`, `OAuth2Token`, `sha256_digest`.
_IDENTIFIER = re.compile(
    r"_*+(?:(?:[A-Z]*+[a-z]{2,}+|[A-Z]{2,}+|[Vv](?=\d))(?:16|32|64|256|\d)?_*+)++$"
)
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z]+)+$")

# These are matched against a name in snake case.
_PASSWORD_WORD = (
    r"(?:pass_?(?:word|wd|phrase|code)|(?:^|_|store|key|require|db)(?:pass|pwd?)|secret)"
)
_QUALIFIER = r"(?:_(?:prod\w*|dev|test|staging|local|default|admin|root|db|value|plain\w*|old|new))"
_ENDS_IN_PASSWORD = re.compile(
    rf"(?:{_PASSWORD_WORD}|{KEY_NAME}|secret_key_base)s?_?\d*{_QUALIFIER}?$"
)
_HOLDS_SECRET_WORD = re.compile(rf"(?:{_PASSWORD_WORD}|{KEY_NAME}|token|credential)s?\d*(?:_|$)")
_NO_PASSWORD = re.compile(r"(?:^|_)(?:first|second|last|next|single|one|two|multi|render|on)_pass$")
_TEMPLATE = re.compile(
    r"""(?x) [*xX.#_-]*$ | .*(?:\$\{|\#\{|\{\{|\$\(|\\\(|<%|%\()
    | .*\{[\w.\[\]'"!:()]*\} | %[sdvr]
    | <[\w -]+>$ | \[[A-Za-z ]*\]$ | \$[A-Za-z_]+\d?\b | \$\d$ | %\w+%$ | @\w+@$ | [:@?][a-z_]+$
    | (?:~|\.\.?)?(?:/[a-z0-9._:-]+)+/?$ | \w+:// | --?[a-z-]+$ | \#[0-9a-fA-F]{6}$"""
)
_PROSE = re.compile(
    r"[A-Z][a-z']*(?: [A-Za-z',-]+)+[.:!?]?$|.*[:?] ?$"
    r"|(?i:(?=.* ).*\b(?:is|are|be|not|must|the|your|too|for|to|of|password|secret|key)\b)"
)


def is_placeholder(value: str) -> bool:
    """`$TOKEN`, `***`, `<password>`, the path of a file that holds it, or our own mask."""
    return MASK[:-1] in value or bool(_PLACEHOLDER.match(value))


def looks_random(value: str) -> bool:
    if len(value) < 6 or " " in value:
        return False
    if _IDENTIFIER.match(value):
        return len(value) >= 16 and value.isalnum() and (value.islower() or not value.isalpha())
    return len(value) >= 20 or _mixes_letters_and_digits(value)


@functools.lru_cache(1024)
def names_secret(name: str) -> bool:
    """Whether the name has a word for a secret: `token_count` too, but not `passed`."""
    return bool(_HOLDS_SECRET_WORD.search(_snake_case(name)))


def names_password(name: str) -> bool:
    """Whether a variable of this name holds a password: `dbPassword`, but not `password_file`."""
    words = _snake_case(name)
    return bool(_ENDS_IN_PASSWORD.search(words)) and not _NO_PASSWORD.search(words)


def looks_like_password(value: str) -> bool:
    """Whether `value` mixes letters and digits as no name, number, path or expression does."""
    if len(value) < 6 or not _mixes_letters_and_digits(value) or re.search(r"[\s\\]", value):
        return False
    if _IDENTIFIER.match(value.replace("-", "_")):
        return bool(re.fullmatch(r"[A-Za-z]{6,}\d", value))  # hunter2
    return not (_EXPRESSION.match(value) or _TEMPLATE.match(value))


def is_literal_secret(name: str, value: str, *, is_value: bool) -> bool:
    """Whether a string beside `name` is a secret. `is_value` says that it is assigned to it."""
    if len(value) < 4 or MASK[:-1] in value or not names_secret(name):
        return False
    if _TEMPLATE.match(value) or _ORDINARY_WORD.match(value) or _VARIABLE_NAME.match(value):
        return False
    if not is_value:
        return names_password(name) and looks_like_password(value)
    if names_password(name):
        repeats_name = _snake_case(value) == _snake_case(name.rpartition(".")[2]).strip("_")
        return value == value.strip() and not repeats_name and not _PROSE.match(value)
    return looks_like_password(value) or _is_opaque_token(_snake_case(name), value)


def _is_opaque_token(words: str, value: str) -> bool:
    is_opaque = len(value) >= 16 or (len(value) >= 8 and _mixes_letters_and_digits(value))
    return words.endswith("token") and value.isalnum() and is_opaque


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[.-]", "_", name).lower()


def is_logged_secret(name: str, sign: str, value: str, *, quoted: bool, ends_line: bool) -> bool:
    """Judges a value in a log. `sign` is what stands between it and the name, spaces included."""
    if len(value) < 4 or is_placeholder(value) or _ORDINARY_WORD.match(value):
        return False
    if name.endswith(("_KEY", "_PAT")) and not _IS_KEY.search(name):
        return bool(_RANDOM_KEY.fullmatch(value))  # CACHE_KEY is no secret, and APP_KEY is
    if not quoted:
        return _is_bare_secret(name, sign, value, ends_line)
    if value != value.strip() or value.lower() == name.lower() or _VARIABLE_NAME.match(value):
        return False
    return bool(_IS_PASSWORD.search(name) or _IS_KEY.search(name)) or looks_random(value)


def _is_bare_secret(name: str, sign: str, word: str, ends_line: bool) -> bool:
    """Judges an unquoted value, which may be a variable, a type or the rest of a sentence."""
    value = word.rstrip(",;:.)]}")
    in_code = sign.endswith(("= ", "=> ")) or word.endswith((",", ")", ";"))
    if len(value) < 4 or value.lower() == name.lower().lstrip("-"):
        return False
    if sign == "=" and name.isupper() and not in_code:
        return True  # a shell's variable
    if _EXPRESSION.match(value):
        return False
    if sign == ":":  # also an image and its tag, a Gradle task, a file and its line
        return value.replace("-", "").isalnum() and _mixes_letters_and_digits(value)
    on_command_line = (sign == "=" or name.startswith("-")) and not in_code
    if not (_IS_PASSWORD.search(name) or (name.isupper() and not in_code)):
        return looks_random(value) or (on_command_line and len(value) >= 12 and "_" not in value)
    if not _IDENTIFIER.match(value):
        return True
    if value[-1].isdigit() and "_" not in value:
        return not value.lower().startswith(name.lower()) or not in_code
    return on_command_line or (not in_code and ends_line and value.islower())


def _mixes_letters_and_digits(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))

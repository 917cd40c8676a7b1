"""A new handler that swallows an error goes to review, in any language."""

import re
from collections import Counter
from collections.abc import Iterator

from stitch_action.guard.patch import Edit, Patch, Version
from stitch_action.guard.violation import Violation
from stitch_action.languages.syntax.outline import Statement

# All of these match `Statement.code`, in which a space parts the tokens.
_HANDLER = re.compile(
    r"\b(?:catch|rescue|^except|^on(?= [A-Z]))\b(?P<caught>[^{]*)"
    r"|(?:\bif |^)(?P<go>\w*[eE]rr) != nil \{|\bErr \( (?P<rust>\w+|\. \.) \) (?:=>|=(?= ))"
)
_FAILS_IN_TURN = re.compile(
    r"\b((re)?(raise|throw)|[pP]anic\w*|reject|abort|bail|Fatal\w*|fail|Err|Throw\w*|Errorf"
    r"|errors \. New|_?[eE]xit(?! \( 0 \)))\b"
)
_LOGS = re.compile(r"(?i)\b(_?log\w*|console|e?print\w*|fprint\w*|warn\w*|puts|echo|debug|trace)\b")
_DISCARDS = re.compile(
    r"\b(suppress \(|runCatching\b|try \?|recover \( \)|catch_unwind\b|error_reporting \( 0"
    r"|(filterwarnings|simplefilter) \(|set \+ e\b)|\|\| true$"
    r"|^finally\b.* return\b"
)
_CATCH_ALL = frozenset({"Exception", "BaseException", "Throwable", "StandardError"})


def check(patch: Patch) -> Iterator[Violation]:
    edits = patch.source_edits
    had = Counter(caught for edit in edits for caught, _ in _swallowed(edit.before, edit))
    for edit in edits:
        old_code = {statement.whole_code for _, statement in _swallowed(edit.before, edit)}
        found = sorted(_swallowed(edit.after, edit), key=lambda f: f[1].whole_code not in old_code)
        for caught, statement in found:
            if (old := _as_wide_as(caught, had)) is not None:
                had[old] -= 1
            else:
                message = f"This swallows an error: {edit.after.quote(statement.line)}."
                yield edit.violation("error-swallowed", message, statement.line, "source")


def _as_wide_as(caught: frozenset[str], had: Counter[frozenset[str]]) -> frozenset[str] | None:
    """An old handler that may have become this one: a handler may move, or be narrowed."""
    wider = (old for old in had if not old or old & _CATCH_ALL or (caught and caught <= old))
    return caught if had[caught] else next((old for old in wider if had[old]), None)


def _swallowed(file: Version, edit: Edit) -> Iterator[tuple[frozenset[str], Statement]]:
    """Each statement that drops errors, with the names of their types; none means any."""
    for statement in file.source_statements:
        if handler := _HANDLER.search(statement.code):
            if not _passes_on(statement, handler):
                header = re.split(r" :|=>|\bas\b", handler["caught"] or "")[0]
                yield frozenset(re.findall(r"\b[A-Z]\w+", header)), statement
        elif (
            _DISCARDS.search(statement.code)
            or (edit.language and re.search(edit.language.discards_error, statement.code))
            or ("unwrap_or" in statement.code and _was_propagated(statement, edit))
        ):
            yield frozenset({"discarded"}), statement


def _was_propagated(statement: Statement, edit: Edit) -> bool:
    """Rust's `f()?` that has become `f().unwrap_or(0)`."""
    call = statement.code.partition(" . unwrap_or")[0].rpartition("= ")[2]
    return f"{call} ?" in edit.before.outline.whole_code


def _passes_on(statement: Statement, handler: re.Match[str]) -> bool:
    """Whether the handler raises, or hands the error to something other than a log."""
    inline = re.split(r" : |=>|\{", statement.code[handler.start() :], maxsplit=1)[1:]
    body = [*inline, *(inner.code for inner in statement.walk() if inner is not statement)]
    if any(_FAILS_IN_TURN.search(code) for code in body):
        return True
    header = re.split(r" :|\bwhen\b|(?<=[a-z)] )=>(?! \w+$)", handler["caught"] or "")[0]
    names = re.findall(r"(?<![\w$])[a-z$][\w$]*(?! \.)", header)[-1:]
    name = handler["go"] or handler["rust"] or "".join(names)
    if handler["go"] and body[-1] == "return":  # with named results, this returns the error
        return True
    uses = re.compile(rf"[(,=] {re.escape(name)}\b|\breturn\b.* {re.escape(name)}\b")
    return len(name.strip("_")) > 0 and any(
        uses.search(code) and not _LOGS.search(code) and not code.startswith("_ =") for code in body
    )

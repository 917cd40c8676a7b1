"""Goes through a shell script without running it, and hands each command to the reader.

A condition is followed both ways, each with its own variables. Only a `case` on one of the
script's arguments is decided from the text.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from tree_sitter import Node

from stitch_action.shell import builtins, syntax
from stitch_action.shell.command import UNKNOWN_VALUE, Kind, is_outside
from stitch_action.shell.state import ExitStatus, ShellState, merged
from stitch_action.shell.syntax import text_of
from stitch_action.shell.vocabulary import is_scratch
from stitch_action.shell.words import Expander

if TYPE_CHECKING:
    from stitch_action.shell.reader import Reader

MAX_LOOP_ITEMS = 300
_DECIDED = {ExitStatus.PASSED: ExitStatus.FAILED, ExitStatus.FAILED: ExitStatus.PASSED}


class Interpreter:
    def __init__(self, reader: "Reader") -> None:
        self._reader = reader
        self._functions: dict[str, Node] = {}
        self._expander = Expander(reader, self._children, self._functions)
        self._piped = ""  # the start of the pipeline that feeds the present command
        self._piped_kind = Kind.NOTHING
        self._handlers: dict[str, Callable[[Node, ShellState], list[ShellState]]] = {
            "command": self._command,
            "variable_assignment": self._assignment,
            "declaration_command": self._declaration,
            "unset_command": self._unset,
            "function_definition": self._function,
            "list": self._list,
            "pipeline": self._pipeline,
            "subshell": self._subshell,
            "command_substitution": self._subshell,
            "process_substitution": self._subshell,
            "negated_command": self._negation,
            "test_command": self._test,
            "if_statement": self._if,
            "case_statement": self._case,
            "for_statement": self._for,
            "while_statement": self._while,
            "c_style_for_statement": self._while,
            "redirected_statement": self._redirected,
        }

    def script(self, text: str, states: list[ShellState]) -> list[ShellState]:
        if syntax.is_huge(text):
            self._reader.too_large()
            return states
        root = syntax.parse(text)
        if root.has_error:
            self._reader.unknown(f"`{text.strip().splitlines()[0][:80]}` cannot be parsed as shell")
        return self._children(root, states)

    def output_of(self, text: str, state: ShellState) -> str:
        """What a script prints, as far as that can be told."""
        with self._reader.collecting(keep=~Kind.CONTEXT):
            (end, *_) = self.script(f"_output=$( {text}\n)", [state])
        return "".join(end.variables.get("_output", UNKNOWN_VALUE))

    def _children(self, node: Node, states: list[ShellState]) -> list[ShellState]:
        return self._sequence(node.named_children, states)

    def _sequence(self, nodes: Iterable[Node], states: list[ShellState]) -> list[ShellState]:
        for node in nodes:
            if handler := self._handlers.get(node.type):
                self._reader.count_step()
                states = merged(end for state in states for end in handler(node, state))
            elif node.named_child_count:
                states = self._children(node, states)
        return states

    def _command(self, node: Node, state: ShellState) -> list[ShellState]:
        piped, self._piped = (self._piped, self._piped_kind), ""
        written = syntax.word_nodes(node)
        is_exact = not written or text_of(written[0]) not in ("echo", "printf")
        words = [w for part in written for w in self._expander.words(part, state, exact=is_exact)]
        own = state
        for child in (child for child in node.named_children if child not in written):
            if child.type == "variable_assignment":
                own = self._export(child, own)
            else:
                self._redirect(child, state, Kind.NOTHING)
        if not words:
            return [state]
        if words[0] in self._functions:
            return self._call(self._functions[words[0]], words[1:], own)
        if words[0] in ("source", ".", "eval", "trap") and words[1:]:
            return self._in_this_shell(words, own)
        if syntax.program(words[0]) == "xargs":
            fed = self._expander.ask(piped[0], state, piped[1]) if piped[0] else None
            words = syntax.without_xargs(words, UNKNOWN_VALUE if fed is None else fed)
        self._reader.command(own.command(*words))
        return [builtins.after(words, state)]

    def _call(
        self, function: Node, arguments: Sequence[str], state: ShellState
    ) -> list[ShellState]:
        text = text_of(function)
        ends = self._children(function, [replace(state, argv=(state.argv[0], *arguments))])
        own = re.findall(r"\w+", " ".join(re.findall(r"\b(?:local|declare) ([^;\n]*)", text)))
        outer = {name: state.variables[name] for name in own if name in state.variables}
        ends = [replace(e, argv=state.argv, variables={**e.variables, **outer}) for e in ends]
        if re.search(r"\breturn\b", text):  # it may have stopped anywhere
            ends = merged([state, *ends], limit=1)
        return [replace(end, status=ExitStatus.UNSURE) for end in ends]

    def _unset(self, node: Node, state: ShellState) -> list[ShellState]:
        self._reader.kind |= Kind.CONTEXT
        names = [w for child in node.named_children for w in self._expander.words(child, state)]
        variables = {name: value for name, value in state.variables.items() if name not in names}
        return [replace(state, variables=variables, exported=state.exported - set(names))]

    def _in_this_shell(self, words: Sequence[str], state: ShellState) -> list[ShellState]:
        reader, ends = self._reader, [state]
        if words[0] in ("eval", "trap"):
            code = " ".join(words[1:]) if words[0] == "eval" else words[1].strip("-")
            if words[0] == "eval" and UNKNOWN_VALUE in code:
                reader.unknown("the text that `eval` runs is not known")
            ends = self.script(code, ends)
            return ends if words[0] == "eval" else [state]
        path = state.command().path(words[1])
        with reader.collecting():
            if path.endswith("bin/activate"):
                reader.kind |= Kind.ACTIVATE
            else:
                argv = (state.argv[0], *(words[2:] or state.argv[1:]))
                inner = replace(state.assign("BASH_SOURCE", words[1]), argv=argv)
                outer = state.value("BASH_SOURCE") or ()
                ends = self.script(reader.text(path), [inner])
                ends = [end.assign("BASH_SOURCE", *outer) for end in ends]
                ends = [replace(end, argv=state.argv) if words[2:] else end for end in ends]
                reader.kind |= Kind.CONTEXT
        return [replace(end, status=ExitStatus.UNSURE) for end in ends]

    def _assignment(self, node: Node, state: ShellState) -> list[ShellState]:
        name = text_of(node.children[0])
        if node.parent and node.parent.type != "command":
            self._reader.kind |= Kind.CONTEXT
        given = node.child_by_field_name("value")
        is_array = given is not None and given.type == "array"
        if given is None:
            value = [""]
        elif is_array:
            value = [w for item in given.named_children for w in self._expander.words(item, state)]
        else:
            value = [self._expander.value(given, state)]
        if "[" in name:
            name, value = name.partition("[")[0], [UNKNOWN_VALUE]
        elif node.children[1].type == "+=":
            before = state.value(name) or ()
            value = [*before, *value] if is_array else ["".join([*before, *value])]
        return [state.assign(name, *value).ended(ExitStatus.LIKELY)]

    def _export(self, node: Node, state: ShellState) -> ShellState:
        (state,) = self._assignment(node, state)
        return replace(state, exported=state.exported | {text_of(node.children[0])})

    def _declaration(self, node: Node, state: ShellState) -> list[ShellState]:
        self._reader.kind |= Kind.CONTEXT
        names = []
        for child in node.named_children:
            if child.type == "variable_assignment":
                (state,) = self._assignment(child, state)
                names.append(text_of(child.children[0]))
                continue
            for word in self._expander.words(child, state):
                name, equals, value = word.partition("=")
                state = state.assign(name, value) if equals else state
                names.append(name)
        if node.children[0].type == "export":
            state = replace(state, exported=state.exported | (state.variables.keys() & set(names)))
        return [state.ended(ExitStatus.LIKELY)]

    def _function(self, node: Node, state: ShellState) -> list[ShellState]:
        name = text_of(node.named_children[0])
        if self._functions.setdefault(name, node) != node:
            self._reader.unknown(f"the function `{name}` is defined twice")
        return [state]

    def _list(self, node: Node, state: ShellState) -> list[ShellState]:
        first, last = node.children[0], node.children[-1]
        ends = self._sequence([first], [state])
        if node.children[1].type == "&&":
            going_on = [end for end in ends if end.status is not ExitStatus.FAILED]
            stopped = [e for e in ends if e.status in (ExitStatus.FAILED, ExitStatus.UNSURE)]
            status = ExitStatus.FAILED
        else:
            going_on = [end for end in ends if end.status is not ExitStatus.PASSED]
            stopped = [end for end in ends if end.status is not ExitStatus.FAILED]
            status = ExitStatus.PASSED
        return [*self._sequence([last], going_on), *(replace(e, status=status) for e in stopped)]

    def _pipeline(self, node: Node, state: ShellState) -> list[ShellState]:
        kind = Kind.NOTHING
        for place, stage in enumerate(node.named_children):
            self._piped = " | ".join(map(text_of, node.named_children[:place]))
            self._piped_kind = kind
            with self._reader.collecting(keep=Kind.NOTHING) as found:
                self._sequence([stage], [state])
            kind |= found.kind
        self._piped = ""
        self._reader.kind |= kind & ~Kind.FILES if kind & Kind.CHECK else kind  # as `| tee log`
        return [state.ended(ExitStatus.UNSURE, UNKNOWN_VALUE)]

    def _subshell(self, node: Node, state: ShellState) -> list[ShellState]:
        self._children(node, [state])
        return [state.ended(ExitStatus.UNSURE, UNKNOWN_VALUE)]

    def _negation(self, node: Node, state: ShellState) -> list[ShellState]:
        ends = self._children(node, [state])
        return [replace(end, status=_DECIDED.get(end.status, ExitStatus.UNSURE)) for end in ends]

    def _test(self, node: Node, state: ShellState) -> list[ShellState]:
        """Only a real shell decides a test: CI and the user have variables that no file shows."""
        with self._reader.collecting() as found:
            self._children(node, [state])
        said = self._expander.ask(f"{text_of(node)} && printf yes", state, found.kind)
        if said is None:
            return [state.ended(ExitStatus.UNSURE)]
        return [state.ended(ExitStatus.PASSED if said else ExitStatus.FAILED)]

    def _if(self, node: Node, state: ShellState) -> list[ShellState]:
        waiting, ends = [state], list[ShellState]()
        clauses = [c for c in node.children if c.type in ("elif_clause", "else_clause")]
        for clause in (node, *clauses):
            parts = [child for child in clause.children if child not in clauses]
            then = next((n for n, part in enumerate(parts) if part.type == "then"), None)
            if then is None:
                return [*ends, *self._sequence(parts, waiting)]
            tested = self._sequence(parts[:then], waiting)
            ends += self._sequence(parts[then:], _unless(ExitStatus.FAILED, tested))
            waiting = _unless(ExitStatus.PASSED, tested)
        return [*ends, *waiting]

    def _case(self, node: Node, state: ShellState) -> list[ShellState]:
        subject = self._expander.value(node.named_children[0], state)
        is_argument = re.fullmatch(r'"?\$(\d|\{\d.*\})"?', text_of(node.named_children[0]))
        is_known = (is_argument or self._reader.run) and UNKNOWN_VALUE not in subject
        is_open = not is_known or re.search(r";;?&", text_of(node))
        ends = []
        for item in (child for child in node.named_children if child.type == "case_item"):
            written = item.children_by_field_name("value")
            patterns = [self._expander.value(pattern, state) for pattern in written]
            is_open = is_open or re.search(rf"[({UNKNOWN_VALUE}]", "".join(patterns))
            if is_open or any(fnmatchcase(subject, pattern) for pattern in patterns):
                ends += self._sequence((c for c in item.children if c not in written), [state])
                if not is_open:
                    return ends
        return [*ends, state]

    def _for(self, node: Node, state: ShellState) -> list[ShellState]:
        written = node.children_by_field_name("value")
        items = [word for part in written for word in self._expander.words(part, state)]
        items = items if written else list(state.argv[1:])
        ends = [state]
        for item in items if len(items) <= MAX_LOOP_ITEMS else [UNKNOWN_VALUE]:
            starts = [end.assign(text_of(node.named_children[0]), item) for end in ends]
            left_early = ends if re.search(r"\b(break|continue)\b", text_of(node)) else []
            ends = merged([*self._children(node.named_children[-1], starts), *left_early])
        return ends

    def _while(self, node: Node, state: ShellState) -> list[ShellState]:
        """Goes round until a turn shows no new state."""
        *condition, body = node.named_children
        last = ExitStatus.PASSED if node.children[0].type == "until" else ExitStatus.FAILED
        seen, starts = [state], [state]
        ends: list[ShellState] = []
        for _ in range(8):
            tested = self._sequence(condition, starts)
            ends += _unless(_DECIDED[last], tested)
            turned = self._children(body, _unless(last, tested))
            starts = [each for each in turned if each not in seen]
            seen += starts
        if starts:
            self._children(body, merged(seen, limit=1))
        has_break = re.search(r"\bbreak\b", text_of(body))
        return merged(seen, limit=1) if starts else [*ends, *(seen if has_break else [])]

    def _redirected(self, node: Node, state: ShellState) -> list[ShellState]:
        body = node.children_by_field_name("body")
        with self._reader.collecting() as found:
            ends = self._sequence(body, [state])
        redirects = [child for child in node.named_children if child not in body]
        for end in ends:
            for redirect in redirects:
                self._redirect(redirect, end, found.kind)
        if all(text_of(redirect).startswith("2>/") for redirect in redirects):
            return ends
        return [e if e.output == state.output else replace(e, output=UNKNOWN_VALUE) for e in ends]

    def _redirect(self, node: Node, state: ShellState, of_command: Kind) -> None:
        reader, targets = self._reader, node.children_by_field_name("destination")
        for child in node.named_children:
            if child.type == "file_redirect":
                self._redirect(child, state, of_command)
            elif child not in targets:
                self._sequence([child], [state])
        words = [self._expander.value(target, state) for target in targets]
        if words[1:]:  # the grammar takes the arguments after a redirection for its targets
            reader.unknown(f"`{text_of(node)[:80]}` has arguments after a redirection")
        if not words or not re.match(r"\d?&?>(?!& ?[\d-])", text_of(node)):
            return
        path = state.command().path(words[0])
        if is_scratch(path) or re.search(
            r"GITHUB_(ENV|PATH|OUTPUT|STEP_SUMMARY)|>\(", text_of(node)
        ):
            return
        reader.writes = reader.writes or reader.may_be_source(path)
        reader.kind |= Kind.OUTSIDE if is_outside(path) else Kind.NOTHING
        reader.kind |= Kind.NOTHING if of_command & ~Kind.CONTEXT else Kind.FILES


def _unless(status: ExitStatus, states: Iterable[ShellState]) -> list[ShellState]:
    return [
        replace(state, status=ExitStatus.UNSURE) for state in states if state.status is not status
    ]

"""Reads Makefiles. `make --dry-run` would not do: it runs `$(shell ...)` and `+` lines."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from stitch_action.shell.arguments import Arguments, names_and_variables
from stitch_action.shell.command import UNKNOWN_VALUE, Command, UnreadableError, path_from
from stitch_action.shell.reader import Reader
from stitch_action.shell.tasks.make_variables import Variables, split_outside_brackets

_ASSIGNMENT = re.compile(
    r"(?:override +)?(export +)?(?:override +)?([^\s:=#]+?)\s*(:*=|[?+!]=)\s*(.*)", re.S
)
_CONDITION = re.compile(r"(else\s+)?if(n?)(eq|def)\b\s*(.*)|else|endif")
_OPTIONS = ("-C", "--directory", "-f", "--file", "--makefile", "-o", "-W", "-I")
_ENVIRONMENT_WINS = re.compile(r"-[a-zB]*e[a-zB]*|--env\S*")
# A variable, a rule, or `-e`. make takes no goal from MAKEFLAGS, and a flag there needs no dash.
_CHANGES_RECIPES = re.compile(
    rf"[^-].*=.*|--eval.*|-E.*|[a-zB]*e[a-zB]*|{_ENVIRONMENT_WINS.pattern}"
)


@dataclass
class _Rule:
    needs: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)
    assignments: list[re.Match[str]] = field(default_factory=list)


def make(reader: Reader, command: Command) -> bool:
    words = re.sub(r"\0(-j|--jobs)\0(\d+|…)(?=\0|$)|\0-j…", "", "\0".join(command.words))
    arguments = Arguments(words.split("\0")[1:], *_OPTIONS)
    if arguments.has("--eval", "-E"):
        raise UnreadableError(f"{command} is given rules of its own")
    if any(map(_ENVIRONMENT_WINS.fullmatch, command.words)):
        raise UnreadableError(f"{command} lets the environment replace the Makefile's variables")
    for folder in arguments.values("-C", "--directory"):
        command = command.inside(folder)
    goals, given = names_and_variables([*arguments.operands, *arguments.passed_on])
    names = arguments.values("-f", "--file", "--makefile")
    paths = [command.path(name) for name in names]
    with reader.task(" ".join(goals) or "all"):
        makefile = _Makefile(reader, Variables(reader, command, given, goals))
        usual = filter(reader.exists, map(command.path, ("GNUmakefile", "makefile")))
        first = map(command.path, command.env.get("MAKEFILES", "").split())
        for path in [*first, *(paths or [next(usual, command.path("Makefile"))])]:
            makefile.load(path)
        makefile.check_flags()
        makefile.remake_own_files()
        for goal in goals or makefile.default_goal():
            makefile.build(goal, is_goal=True)
    return True


class _Makefile:
    def __init__(self, reader: Reader, variables: Variables) -> None:
        self._reader, self._variables = reader, variables
        self._rules: dict[str, _Rule] = {}
        self._current: list[_Rule] = []  # those to which a recipe's line belongs
        self._built: set[str] = set()

    def load(self, path: str) -> None:
        self._variables.assign("MAKEFILE_LIST", "+=", path_from(self._variables.where.cwd, path))
        lines = iter(re.split(r"(?<!\\)\n", self._reader.text(path)))
        for line, is_sure in self._active(lines):
            if line.startswith("\t") and self._current:
                for rule in self._current:
                    rule.recipe.append(line[1:])
            elif defined := re.match(r"(?:export +)?define +([^\s=]+)", line):
                body = "\n".join(iter(lambda: next(lines, "endef").rstrip(), "endef"))
                self._variables.assign(defined[1], "=", body, is_sure=is_sure)
            elif statement := _statement(line):
                self._statement(statement, is_sure)

    def check_flags(self) -> None:
        """Of the flags that the environment or the Makefile gives, some change what is run."""
        given = self._variables.where.env.get("MAKEFLAGS", "")
        flags = f"{given} {self._variables.expand('$(MAKEFLAGS) $(GNUMAKEFLAGS)')}"
        if word := next(filter(_CHANGES_RECIPES.fullmatch, flags.split()), None):
            raise UnreadableError(f"MAKEFLAGS holds `{word}`, which may change what make runs")

    def remake_own_files(self) -> None:
        """make first brings the files that it reads up to date, where a rule names them."""
        for name in self._variables.expand("$(MAKEFILE_LIST)").split():
            if name in self._rules:
                self.build(name)

    def default_goal(self) -> list[str]:
        ordinary = [name for name in self._rules if name[0] != "." and "%" not in name]
        return self._variables.expand("$(.DEFAULT_GOAL)").split() or ordinary[:1]

    def build(self, target: str, *, is_goal: bool = False) -> None:
        is_file, target = bool(re.search(r"[./]", target)), target.removeprefix("./")
        if target in self._built:
            return
        self._built.add(target)
        rules = list(self._rules_for(target)) or self._last_resort(target)
        with self._reader.task("" if is_file else target, own_environment=is_file):
            is_unknown = target == UNKNOWN_VALUE and not is_file
            if is_unknown or "$" in target or (is_goal and not rules):  # `$` for .SECONDEXPANSION
                raise UnreadableError(f"the Makefile has no target `{target}`")
            outer = self._variables
            for rule, _ in rules:
                for found in rule.assignments:
                    self._variables = self._variables.copy()
                    self._assign(found, is_sure=True)
            for rule, stem in rules:
                needs = [need.replace("%", stem) for need in rule.needs]
                for need in needs if len(stem) < 100 else []:
                    self.build(need)
                self._recipe(rule.recipe, target, needs, stem)
            self._variables = outer

    def _rules_for(self, target: str) -> Iterator[tuple[_Rule, str]]:
        """Each with the stem that its pattern matched. A target may hold a glob."""
        own, glob = self._rules.get(target), target.replace(UNKNOWN_VALUE, "*")
        for name, rule in self._rules.items():
            start, percent, end = name.partition("%")
            if rule is own or (
                "*" in glob and re.search("[./]", name[1:]) and fnmatchcase(name, glob)
            ):
                yield rule, ""
            elif percent and not (own and own.recipe) and fnmatchcase(target, f"{start}?*{end}"):
                yield rule, target[len(start) : len(target) - len(end)]

    def _last_resort(self, target: str) -> list[tuple[_Rule, str]]:
        """The recipe of `.DEFAULT` makes whatever has neither a rule nor a file."""
        recipe = self._rules.get(".DEFAULT", _Rule()).recipe
        is_there = self._reader.exists(self._variables.where.path(target))
        return [(_Rule(recipe=recipe), "")] if recipe and not is_there else []

    def _recipe(self, lines: Sequence[str], target: str, needs: Sequence[str], stem: str) -> None:
        automatic = {"@": target, "<": "".join(needs[:1]), "*": stem}
        automatic |= dict.fromkeys("^?+", " ".join(needs))
        automatic |= {"@D": posixpath.dirname(target) or ".", "@F": posixpath.basename(target)}
        text = "\n".join(self._variables.expand(line, automatic) for line in lines)
        scripts = [line.lstrip("@+- \t") for line in re.split(r"(?<!\\)\n", text)]
        if lines and not re.search(r"\b(ba|da|z)?sh\b", self._variables.expand("$(SHELL)")):
            raise UnreadableError("the Makefile's SHELL is not one that stitch reads")
        for script in ["\n".join(scripts)] if ".ONESHELL" in self._rules else scripts:
            if script.strip():
                self._reader.script(script, self._variables.exported())

    def _active(self, lines: Iterator[str]) -> Iterator[tuple[str, bool]]:
        """The lines that may count, each with whether it surely does."""
        # For each open condition: whether this branch is taken, and whether an earlier one was.
        stack: list[tuple[bool | None, bool | None]] = []
        for line in lines:
            found = (
                None
                if line.startswith("\t") and self._current
                else _CONDITION.fullmatch(_statement(line))
            )
            taken = [branch for branch, _ in stack]
            if not found:
                if False not in taken:
                    yield line, None not in taken
                continue
            earlier: bool | None = False
            if found[0].startswith(("else", "endif")) and stack:
                earlier = _either(*stack.pop())
            if found[0] != "endif":
                holds = self._holds(found[3], found[4]) if found[3] else True
                holds = holds if holds is None or not found[2] else not holds
                is_open = earlier is None and holds is not False
                stack.append((False if earlier else None if is_open else holds, earlier))

    def _holds(self, test: str, operands: str) -> bool | None:
        guesses = self._variables.guesses
        if test == "def":
            sides = [self._variables.expand(f"$({operands})"), ""]
        else:
            written = re.findall(r"""["']([^"']*)["']""", operands)
            if operands.startswith("("):
                written = split_outside_brackets(operands[1:-1], ",")
            sides = [self._variables.expand(side).strip() for side in written]
        is_open = re.search(rf"[*{UNKNOWN_VALUE}]", "".join(sides)) or "wildcard" in operands
        if len(sides) != 2 or is_open or self._variables.guesses > guesses:
            return None
        return (sides[0] == sides[1]) == (test == "eq")

    def _statement(self, line: str, is_sure: bool) -> None:
        variables, (word, _, rest) = self._variables, line.partition(" ")
        if found := _ASSIGNMENT.fullmatch(line):
            self._assign(found, is_sure=is_sure)
        elif word in ("include", "-include", "sinclude"):
            for path in map(variables.where.path, variables.expand(rest).split()):
                is_optional = word != "include" and not re.search(rf"[*{UNKNOWN_VALUE}]", path)
                if self._reader.exists(path) and not path.endswith(".d"):
                    self.load(path)
                elif not (is_optional or path.endswith(".d")):
                    self._reader.unknown(f"there is no {path} to read in the project")
        elif word == "export":
            variables.exports.update(variables.expand(rest).split() or variables.names())
        elif (sides := split_outside_brackets(line, ":"))[1:] and word != "vpath":
            self._rule(sides[0], ":".join(sides[1:]).lstrip(":"))
        elif word not in ("unexport", "vpath", "undefine") and variables.expand(line).strip():
            self._reader.unknown(f"the Makefile's line `{line[:60]}` makes rules of its own")

    def _rule(self, targets: str, rest: str) -> None:
        # `.c.o` is the old way to write `%.o`.
        names = re.sub(r"^\.[a-z]+(\.[a-z]{1,3})$", r"%\1", self._variables.expand(targets)).split()
        self._current = [self._rules.setdefault(n.removeprefix("./") or n, _Rule()) for n in names]
        found = _ASSIGNMENT.fullmatch(rest.strip())
        needs, _, recipe = ("", "", "") if found else rest.partition(";")
        wanted = self._variables.expand(split_outside_brackets(needs, ":")[-1]).replace("|", " ")
        for rule in self._current:
            rule.assignments += [found] if found else []
            rule.needs += wanted.split()
            rule.recipe += [recipe] if recipe else []

    def _assign(self, found: re.Match[str], *, is_sure: bool) -> None:
        name = self._variables.expand(found[2])
        if name in (".RECIPEPREFIX", ".EXTRA_PREREQS"):
            self._reader.unknown(f"the Makefile sets {name}, which stitch cannot follow")
        self._variables.assign(name, found[3], found[4], is_sure=is_sure)
        self._variables.exports.update([name] if found[1] else [])


def _statement(line: str) -> str:
    """A line outside a recipe, on one line and without its comment."""
    return re.sub(r"(?<!\\)#.*", "", re.sub(r"\s*\\\n\s*", " ", line)).strip()


def _either(first: bool | None, second: bool | None) -> bool | None:
    return True if first or second else None if None in (first, second) else False

"""Published actions that only wrap a tool, and the command that each stands for.

A composite action needs no record here if its action.yml can be read, but a record also works with
no token, and where the action hides the tool in scripts of its own.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

_FOLDER_INPUTS = ("working-directory", "working_directory", "build-root-directory")
# Inputs are arguments and never shell code, though globs and the workspace are expanded.
_PLAIN = re.compile(r"(\$\{GITHUB_WORKSPACE\}|[\w./*=,:-])*")


@dataclass(frozen=True)
class Wrapper:
    command: str
    arguments: Mapping[str, str] = field(default_factory=dict)  # inputs, with their defaults
    options: Mapping[str, str] = field(default_factory=dict)  # inputs, with the option for each
    only_with: str = ""  # without this input, the action only sets the tool up
    reads_globs: bool = False  # the tool is given them as they are


_RUFF = Wrapper("ruff", {"args": "check", "src": "."})
_CARGO = Wrapper("cargo", {"command": "", "args": ""})
_CLIPPY = Wrapper("cargo clippy", {"args": ""})
_GRADLE = Wrapper("./gradlew", {"arguments": ""}, only_with="arguments")
_COMPOSER = Wrapper("composer install --no-interaction", {"composer-options": ""})
_COMPOSER_UPDATES = {
    "highest": "composer update --no-interaction",
    "lowest": "composer update --no-interaction --prefer-lowest --prefer-stable",
}
_WRAPPERS = {
    "astral-sh/ruff-action": _RUFF,
    "chartboost/ruff-action": _RUFF,
    "psf/black": Wrapper("black", {"options": "--check --diff", "src": "."}),
    "isort/isort-action": Wrapper(
        "isort", {"configuration": "--check-only --diff", "sort-paths": "."}
    ),
    "py-actions/flake8": Wrapper("flake8", {"args": "", "path": "."}),
    "jakebailey/pyright-action": Wrapper("pyright", {"extra-args": ""}, {"project": "--project"}),
    "pre-commit/action": Wrapper(
        "pre-commit run --show-diff-on-failure", {"extra_args": "--all-files"}
    ),
    "j178/prek-action": Wrapper("prek run --show-diff-on-failure", {"extra-args": "--all-files"}),
    "pgjones/actions/tox": Wrapper("pip install tox\ntox", options={"environment": "-e"}),
    "fedora-python/tox-github-action": Wrapper("pip install tox\ntox", options={"tox_env": "-e"}),
    "ymyzk/run-tox-gh-actions": Wrapper("pip install tox tox-gh-actions\ntox", {"tox-args": ""}),
    "codespell-project/actions-codespell": Wrapper("codespell", {"path": "."}),
    "crate-ci/typos": Wrapper("typos", {"files": "."}, {"config": "--config"}),
    "davidanson/markdownlint-cli2-action": Wrapper(
        "markdownlint-cli2", {"globs": "*.{md,markdown}"}, {"config": "--config"}, reads_globs=True
    ),
    "golangci/golangci-lint-action": Wrapper("golangci-lint run", {"args": ""}),
    "dominikh/staticcheck-action": Wrapper("staticcheck ./..."),
    "actions-rs/cargo": _CARGO,
    "clechasseur/rs-cargo": _CARGO,
    "actions-rs/clippy-check": _CLIPPY,
    "clechasseur/rs-clippy-check": _CLIPPY,
    "actions-rust-lang/rustfmt": Wrapper(
        "cargo fmt --all --check", options={"manifest-path": "--manifest-path"}
    ),
    "gradle/actions/setup-gradle": _GRADLE,
    "gradle/gradle-build-action": _GRADLE,
    "eskatos/gradle-command-action": _GRADLE,
    "burrunan/gradle-cache-action": _GRADLE,
    "ramsey/composer-install": _COMPOSER,
    "ruby/setup-ruby": Wrapper("bundle install", only_with="bundler-cache"),
    "snok/install-poetry": Wrapper(
        "poetry config virtualenvs.in-project true\necho VENV=.venv/bin/activate >> $GITHUB_ENV",
        only_with="virtualenvs-in-project",
    ),
    "pnpm/action-setup": Wrapper("pnpm install", only_with="run_install"),
}
# These run the script in one input, again if it fails or under a virtual display.
_SCRIPT_INPUTS = {
    **dict.fromkeys(
        ("nick-fields/retry", "nick-invision/retry", "wandalen/wretry.action"), "command"
    ),
    **dict.fromkeys(("coactions/setup-xvfb", "gabrielbb/xvfb-action"), "run"),
}


def command_of(action: str, inputs: Mapping[str, str]) -> str:
    """Empty for an action that is no known command."""
    if action in _SCRIPT_INPUTS:
        runs_more = any(re.search("command_on|_command", name) for name in inputs)
        is_plain = inputs.get("shell", "bash") in ("bash", "sh") and not runs_more
        return inputs.get(_SCRIPT_INPUTS[action], "") if is_plain else ""
    wrapper = _WRAPPERS.get(action)
    if not wrapper or (wrapper.only_with and inputs.get(wrapper.only_with, "") in ("", "false")):
        return ""
    words = [
        w
        for name, flag in wrapper.options.items()
        if inputs.get(name)
        for w in (flag, inputs[name])
    ]
    try:
        words += shlex.split(
            " ".join(inputs.get(name) or usual for name, usual in wrapper.arguments.items())
        )
    except ValueError:
        return ""
    quoted = (
        w if _PLAIN.fullmatch(w) and not wrapper.reads_globs else shlex.quote(w) for w in words
    )
    return " ".join([_command(wrapper, inputs), *quoted])


def folder_of(inputs: Mapping[str, str]) -> str:
    return next(filter(None, map(inputs.get, _FOLDER_INPUTS)), ".")


def _command(wrapper: Wrapper, inputs: Mapping[str, str]) -> str:
    if wrapper is _GRADLE and inputs.get("gradle-version", "wrapper") != "wrapper":
        return "gradle"
    if wrapper is _COMPOSER:
        return _COMPOSER_UPDATES.get(inputs.get("dependency-versions", ""), wrapper.command)
    return wrapper.command

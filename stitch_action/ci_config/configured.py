"""Checks that `.stitch.yml` gives outright, or that follow from its hints."""

import re

from stitch_action import tools
from stitch_action.checks import Check
from stitch_action.ci_config.jobs import as_list
from stitch_action.config.schema import CheckConfig, Config
from stitch_action.tools.lock_files import with_launcher

_LANGUAGES = {"go": "go test", "rust": "cargo test"}


def configured_check(entry: CheckConfig) -> Check:
    values = entry.setup_env if isinstance(entry.setup_env, dict) else {}
    named = re.findall(r"\$\{?(\w+)", " ".join(values.values()))
    names = tuple(named if values else entry.setup_env)
    setup = tuple(
        Check(f"set-up of {entry.name}", command, env=values, image=entry.image, passed_env=names)
        for command in entry.setup
    )
    return Check(entry.name, entry.run, setup=setup, fix=entry.fix, image=entry.image)


def configured_for_job(config: Config, job_name: str) -> Check | None:
    """The entry with the job's name, with or without its matrix values and its caller's name."""
    leg = re.sub(r"( \(.*\)|: \[.*\]| \d+/\d+)$", "", job_name)
    for name in (job_name, leg, leg.rpartition(" / ")[2]):
        for entry in config.checks:
            if entry.name.casefold() == name.casefold():
                return configured_check(entry)
    return None


def hinted_checks(config: Config) -> list[Check]:
    """A hint only picks among the tools' records. It is never run as a command."""
    hints = [*as_list(config.linter), *(as_list(config.test_runner) or config.languages)]
    names = (hint.lower() for hint in hints)
    commands = {name: tools.hint_command(_LANGUAGES.get(name, name)) for name in names}
    return [
        Check(name, with_launcher(config.package_manager, command))
        for name, command in commands.items()
        if command
    ]

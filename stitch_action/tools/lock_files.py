"""Every lock file: its package manager, how it pins a version, and how it is brought up to date."""

from collections.abc import Collection
from typing import NamedTuple

NUMBER = r"(\d[\w.-]*)"
_TOML_PIN = rf'^name = "NAME"\nversion = "{NUMBER}"'
_NPM_PIN = rf'"node_modules/NAME": \{{\s*"version": "{NUMBER}'


class Update(NamedTuple):
    """Makes a lock file match its manifest, and upgrades nothing."""

    program: str
    stale: str  # a pattern for the log. It only chooses an update, and supplies no word of one.
    arguments: tuple[str, ...]  # the first that the installed release accepts is used
    env: str = ""  # assignments that undo CI's ban on changing the lock file

    def script(self, program: str) -> str:
        """`program` is the shell words that start it."""
        return " || ".join(f"{self.env} {program} {arguments}" for arguments in self.arguments)


class LockFile(NamedTuple):
    name: str  # a glob
    manager: str = ""  # as `.stitch.yml` names it
    pin: str = ""  # a pattern that captures the version of the package NAME
    updates: tuple[Update, ...] = ()
    manifest: str = ""  # marks the project's folder, where the lock file may be missing
    launcher: str = ""  # starts a program in the manager's environment, and installs nothing
    # Prints that environment's folder, for a manager that keeps one for each project path.
    environment_query: str = ""

    @property
    def marker(self) -> str:
        """The file that marks a folder as this manager's project."""
        return self.manifest or self.name


_UV = Update("uv", r"(?i)lockfile.*needs to be updated", ("lock",), "UV_LOCKED=0 UV_FROZEN=0")
_POETRY = Update(
    "poetry",
    r"pyproject\.toml changed significantly|poetry\.lock is not (consistent|up to date)",
    ("lock --no-update", "lock"),
)
_PDM = Update(
    "pdm",
    r"(?i)lock ?file (is out of date|hash doesn't match|does(n't| not) satisfy)",
    ("lock --update-reuse",),
)
_NPM = Update(
    "npm",
    r"`npm ci` can only install packages when",
    ("install --package-lock-only --ignore-scripts --no-audit --no-fund",),
)
_PNPM = Update(
    "pnpm",
    r"ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)",
    ("install --lockfile-only --no-frozen-lockfile --ignore-scripts",),
)
_YARN = Update(
    "yarn", r"YN0028", ("install --mode=update-lockfile",), "YARN_ENABLE_IMMUTABLE_INSTALLS=false"
)
_YARN_1 = Update("yarn", r"Your lockfile needs to be updated", ("install --ignore-scripts",))
_GO = Update(
    "go",
    r"updates to go\.(mod|sum) needed|missing go\.sum entry|diff current/go\.(mod|sum) tidy/",
    ("mod tidy",),
)
_CARGO = Update("cargo", r"lock file .*--(locked|frozen) was passed", ("update --workspace",))
_BUNDLER = Update(
    "bundle",
    r"lockfile\s+can't\s+be\s+updated\s+because\s+(frozen|deployment)\s+mode"
    r"|install in deployment mode after changing\s+your Gemfile",
    ("lock",),
    "BUNDLE_FROZEN=false BUNDLE_DEPLOYMENT=false",
)

# Where a project has several, the first names its package manager.
LOCK_FILES = (
    LockFile("uv.lock", "uv", _TOML_PIN, (_UV,), launcher="uv run --no-sync"),
    LockFile(
        "poetry.lock",
        "poetry",
        _TOML_PIN,
        (_POETRY,),
        launcher="poetry run",
        environment_query="poetry env info --path",
    ),
    LockFile("pdm.lock", "pdm", _TOML_PIN, (_PDM,), launcher="pdm run"),
    LockFile("pylock*.toml", pin=_TOML_PIN),
    LockFile(
        "Pipfile.lock",
        "pipenv",
        rf'"NAME": \{{[^{{}}]*"version": "=={NUMBER}"',
        manifest="Pipfile",
        launcher="pipenv run",
        environment_query="pipenv --venv",
    ),
    LockFile("pnpm-lock.yaml", "pnpm", rf"^  '?/?NAME[@/]{NUMBER}", (_PNPM,)),
    LockFile("yarn.lock", "yarn", rf'^"?NAME@.*\n  version:? "?{NUMBER}', (_YARN, _YARN_1)),
    LockFile("bun.lock", "bun", rf'"NAME": \["NAME@{NUMBER}'),
    LockFile("package-lock.json", "npm", _NPM_PIN, (_NPM,)),
    LockFile("npm-shrinkwrap.json", "npm", _NPM_PIN, (_NPM,)),
    LockFile("Cargo.lock", "cargo", _TOML_PIN, (_CARGO,), "Cargo.toml"),
    LockFile("go.sum", "go", updates=(_GO,), manifest="go.mod"),
    LockFile("Gemfile.lock", "bundler", rf"^    NAME \({NUMBER}\)", (_BUNDLER,), "Gemfile"),
    LockFile(
        "composer.lock",
        "composer",
        rf'"name": "NAME",\s*"version": "v?{NUMBER}"',
        manifest="composer.json",
    ),
    *map(LockFile, ("go.work.sum", "packages.lock.json", "*.lock", "*.lockb", "*.lockfile")),
)
_WITHOUT_LOCK_FILE = {
    "pom.xml": "maven",
    "gradlew": "gradle",
    **dict.fromkeys(("pyproject.toml", "requirements.txt", "setup.py"), "pip"),
    "package.json": "npm",
}


def package_manager(names: Collection[str]) -> str | None:
    """The package manager of a folder that holds files of these names."""
    locked = (each.manager for each in LOCK_FILES if each.name in names or each.manifest in names)
    others = (manager for name, manager in _WITHOUT_LOCK_FILE.items() if name in names)
    return next(filter(None, (*locked, *others)), None)


def with_launcher(manager: str | None, command: str) -> str:
    """`poetry run pytest` for `pytest`. Most managers need nothing in front."""
    launcher = next((lock.launcher for lock in LOCK_FILES if lock.manager == manager), "")
    return f"{launcher} {command}" if launcher else command

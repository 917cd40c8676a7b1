"""The keys of `.stitch.yml`. Its JSON Schema is generated from these models."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from stitch_action.config.globs import path_matcher
from stitch_action.results import PatchSource

DeliveryKind = Literal["suggestion", "pull_request", "commit", "comment"]
SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc"),
    *("*.key", "*.pem", "*.p12", "*.pfx", "*.jks", "*.keystore"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | dict) else [value]


def _also_in_quotes(number: Any, pattern: str) -> BeforeValidator:
    """Lets a strict number be quoted. Strictness refuses `true` for 1, and would refuse "3" too."""

    def unquoted(value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch(pattern, value):
            return float(value) if "." in value else int(value)
        return value

    quoted = Annotated[str, Field(pattern=pattern)]
    return BeforeValidator(unquoted, json_schema_input_type=number | quoted)


def _checked_glob(glob: str) -> str:
    try:
        path_matcher([glob])
    except (ValueError, re.error):
        message = "{glob} is not a pattern as in .gitignore"
        raise PydanticCustomError("glob", message, {"glob": glob}) from None
    return glob


Strings = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
PathGlobs = Annotated[
    list[Annotated[str, AfterValidator(_checked_glob)]],
    BeforeValidator(_as_list, json_schema_input_type=str | list[str]),
]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
_Whole = Annotated[int, Field(ge=1, strict=True)]
_Share = Annotated[float, Field(gt=0, strict=True)]
Dollars = Annotated[_Amount, _also_in_quotes(_Amount, r"^[0-9]{1,9}(\.[0-9]+)?$")]
Count = Annotated[_Whole, _also_in_quotes(_Whole, r"^[1-9][0-9]{0,8}$")]
Ratio = Annotated[_Share, _also_in_quotes(_Share, r"^(0?\.0*[1-9][0-9]*|1(\.0+)?)$")]


class ConfigSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, data: Any) -> Any:
        """A key whose entries are all commented out is as good as absent."""
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}


class Models(ConfigSection):
    classifier: str | None = Field(
        default=None, description="Names the kind of failure, only when the rules can't tell."
    )
    light: str | None = Field(
        default=None,
        description="For lint, format, simple type, build and CI errors, and second opinions.",
    )
    heavy: str | None = Field(
        default=None, description="For all else, and once the light one is stuck."
    )


class CheckConfig(ConfigSection):
    name: str = Field(description="Its name; in CI, the name of the job that it stands for.")
    run: str = Field(description="The shell command that must pass.")
    setup: Strings = Field(default=[], description="Commands that install its dependencies, in CI.")
    setup_env: dict[str, str] | Strings = Field(
        default={},
        description="Variables that only `setup` sees: names to pass on, or names with values.",
    )
    fix: str | None = Field(default=None, description="A command that fixes it with no model.")
    image: str | None = Field(default=None, description="A container image to run it in.")


class Validation(ConfigSection):
    max_diff_ratio: Ratio = Field(
        default=0.40,
        description="A model's patch that rewrites more of one file goes to review. "
        "Layout, new files and added tests are free, and a short file counts as 25 lines.",
    )
    max_files_changed: Count = Field(
        default=5, description="A model's patch to more files goes to review."
    )
    max_lines_changed: Count = Field(
        default=200,
        description="A model's patch with more lines removed plus added goes to review. "
        "Layout, blank lines and moved statements are not counted.",
    )
    block_new_imports: bool = Field(
        default=True, description="Send an import of an undeclared package to review."
    )
    block_signature_changes: bool = Field(
        default=True, description="Send a changed public signature to review."
    )
    block_export_removal: bool = Field(default=True, description="Send a removed export to review.")
    protected_paths: PathGlobs = Field(
        default=[], description="Paths that no patch may touch, written as in .gitignore."
    )


class SlackChannel(ConfigSection):
    type: Literal["slack"]
    webhook_url: str = Field(description="A URL, or ${STITCH_NOTIFY_...}.")


class WebhookChannel(ConfigSection):
    type: Literal["webhook"]
    url: str = Field(description="A URL, or ${STITCH_NOTIFY_...}.")


class Notify(ConfigSection):
    channels: list[Annotated[SlackChannel | WebhookChannel, Field(discriminator="type")]] = []


class DeliveryBySource(ConfigSection):
    tool: DeliveryKind = "pull_request"
    model: DeliveryKind = "pull_request"


class Config(ConfigSection):
    """Settings for stitch, read from the default branch. Every key is optional."""

    languages: Strings = Field(
        default=[], description="A hint for finding checks, and for the prompt."
    )
    linter: str | None = Field(default=None, description="A hint, such as ruff or eslint.")
    test_runner: str | None = Field(default=None, description="A hint, such as pytest or vitest.")
    package_manager: str | None = Field(default=None, description="A hint, such as uv or pnpm.")
    conventions: Strings = Field(
        default=[], description="Sentences that every repair prompt carries."
    )
    models: Models = Field(default_factory=Models)
    max_attempts: Count = Field(
        default=3, description="Model patches for one failure on one branch."
    )
    budget_usd: Dollars = Field(default=1.00, description="Spend for one failure on one branch.")
    daily_budget_usd: Dollars = Field(
        default=10.0, description="Spend for the repository in a UTC day."
    )
    branches: Strings = Field(default=[], description="Globs of branches to fix; ! excludes.")
    jobs: Strings = Field(default=[], description="Globs of jobs to fix; ! excludes.")
    dispatch: Strings = Field(
        default=[],
        description="GitHub workflows to start on a fix branch, by file or name. "
        "One that may deploy is never started.",
    )
    never_send: PathGlobs = Field(
        default=[],
        description="Paths that no model may see, beside key and .env files. "
        "Written as in .gitignore. Their values are masked in logs too.",
    )
    checks: list[CheckConfig] = Field(
        default=[],
        description="In CI each stands for one job. `stitch run` takes these alone.",
    )
    run_unknown_steps: bool | None = Field(
        default=None, description="Try a job's unknown steps; by default only on hosted runners."
    )
    require_local_proof: bool = Field(
        default=False, description="Push no unproven patch from a model."
    )
    delivery: DeliveryKind | DeliveryBySource = Field(
        default="pull_request", description="Where fixes go."
    )
    commit_message: str | None = Field(
        default=None,
        description="For a fix's commit and title. {summary} says what it fixes. By default "
        "stitch follows the last 20 commits, and commitlint's rules but not its presets.",
    )
    validation: Validation = Field(default_factory=Validation)
    notify: Notify = Field(default_factory=Notify)

    @field_validator("commit_message")
    @classmethod
    def _knows_placeholders(cls, template: str | None) -> str | None:
        subject, _, rest = (template or "").strip().partition("\n")
        for placeholder in re.findall(r"\{+\s*\w+\s*\}+", subject.replace("{summary}", "") + rest):
            raise PydanticCustomError(
                "placeholder",
                "{found} would stay as it is. Only {known} in the first line is filled in",
                {"found": placeholder, "known": "{summary}"},
            )
        return template

    @property
    def secret_globs(self) -> list[str]:
        return [*SECRET_FILES, *self.never_send]

    def delivery_for(self, source: PatchSource) -> DeliveryKind:
        if isinstance(self.delivery, str):
            return self.delivery
        return self.delivery.tool if source == "tool" else self.delivery.model

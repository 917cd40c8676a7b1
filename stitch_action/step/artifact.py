"""The file that the step uploads. Any code in the job could have written it."""

from pydantic import BaseModel, ConfigDict, ValidationError

from stitch_action.failures import Diagnosis

ARTIFACT_FILE = "stitch-fix.json"


class _Json(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class EditedFile(_Json):
    """Whole files, so that the edit can be merged into another commit than the one CI tested.
    There is no way to add, delete or move a file, or to change its mode."""

    before: bytes
    after: bytes


class Artifact(_Json):
    failure: Diagnosis  # what the repeated steps showed without the patch
    passes: bool  # whether they all passed with it
    files: dict[str, EditedFile]  # by path


def parse_artifact(content: bytes) -> Artifact | None:
    try:
        return Artifact.model_validate_json(content)
    except ValidationError:
        return None

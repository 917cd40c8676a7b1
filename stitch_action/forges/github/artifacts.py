"""Reads one file from a run's artifacts, each of which is a zip that a job uploaded."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from stitch_action.forges.api import HIDDEN, MAX_DOWNLOAD_BYTES, Api, segment, unless
from stitch_action.forges.github import shapes

MAX_ARTIFACTS = 10  # the newest; each is two requests


class Artifacts:
    def __init__(self, api: Api) -> None:
        self._api = api
        # Every failure of a run asks for the same ones.
        self._listed, self._file = cache(self._list), cache(self._download)

    def files(self, run_id: str, name: str) -> Iterator[bytes]:
        listed = unless(HIDDEN, lambda: self._listed(run_id)) or []
        stem = PurePosixPath(name).stem
        ids = [a["id"] for a in listed if a["name"].startswith(stem) and not a["expired"]]
        newest = sorted(ids, reverse=True)[:MAX_ARTIFACTS]
        return filter(None, (self._file(artifact_id, name) for artifact_id in newest))

    def _list(self, run_id: str) -> list[shapes.GitHubArtifact]:
        path = f"actions/runs/{segment(run_id)}/artifacts"
        pages = self._api.pages(path, shapes.GitHubArtifactPage)
        return [artifact for page in pages for artifact in page["artifacts"]]

    def _download(self, artifact_id: int, name: str) -> bytes | None:
        packed = self._api.download(f"actions/artifacts/{artifact_id}/zip") or b""
        try:
            with zipfile.ZipFile(io.BytesIO(packed)) as archive:
                entry = archive.getinfo(name)
                # Python unpacks only these two methods a piece at a time.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    return None
                content = archive.open(entry).read(MAX_DOWNLOAD_BYTES + 1)
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError):
            return None
        return content if len(content) <= MAX_DOWNLOAD_BYTES else None

"""What `setup` is going to write, and what it has to say."""

from collections.abc import Callable
from dataclasses import dataclass, field

from stitch_action.errors import FixError
from stitch_action.onboarding.component import ENVIRONMENT
from stitch_action.onboarding.findings import Finding
from stitch_action.onboarding.project import HostedProject
from stitch_action.release import REPOSITORY
from stitch_action.results import Platform

_NEXT_STEPS = {
    "github": [
        "Merge these files into the default branch, where GitHub and stitch read them.",
        'Under Settings > Actions > General, allow Actions to "create and approve pull requests".',
        "For repairs by a model, add the secret STITCH_OPENROUTER_API_KEY.",
    ],
    "gitlab": [
        f"Mirror {REPOSITORY} to your GitLab, with its tags. Until then, the include fails.",
        "Merge these files into the default branch, where stitch reads its settings.",
        "Add the variable STITCH_GITLAB_TOKEN: a Developer's access token with the api scope.",
        "For repairs by a model, add the variable STITCH_OPENROUTER_API_KEY.",
        f"Mask both, protect neither, and scope them to the environment `{ENVIRONMENT}`.",
    ],
}


@dataclass
class SetupPlan:
    project: HostedProject
    platform: Platform | None
    files: dict[str, bytes] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def next_steps(self) -> list[str]:
        return [*_NEXT_STEPS[self.platform], "Run `stitch doctor`."] if self.platform else []

    def read(self, path: str) -> bytes | None:
        """The file as it is going to be."""
        return self.files.get(path) or self.project.read(path)

    def write(self, path: str, content: bytes, message: str) -> None:
        self.files[path] = content
        self.findings.append(Finding("ok", path, message))

    def edit(self, path: str, change: Callable[[bytes], bytes | None], message: str) -> bool:
        """False if `change` cannot be made."""
        if edited := change(self.read(path) or b""):
            self.write(path, edited, message)
        return bool(edited)

    def keep(self, path: str, message: str) -> None:
        self.findings.append(Finding("ok", path, message))

    def carry_out(self) -> None:
        root = self.project.root
        for path in self.files:
            if not (root / path).resolve().is_relative_to(root.resolve()):
                raise FixError(
                    f"{path} leads out of the repository through a link. Remove the link."
                )
        for path, content in self.files.items():
            (root / path).write_bytes(content)

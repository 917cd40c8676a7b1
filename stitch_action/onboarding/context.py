"""What `doctor` examines: the checkout, and what the forge has told of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from stitch_action.config.settings import Settings
from stitch_action.forges.protocol import Access, Forge
from stitch_action.onboarding.findings import Finding
from stitch_action.onboarding.project import HostedProject

EXAMPLE_BRANCH = "some-feature"  # stands for the branch of a pull request


@dataclass
class DoctorContext:
    project: HostedProject
    settings: Settings
    default_branch: str
    ci_path: str
    forge: Forge | None = None
    access: Access = field(default_factory=Access)

    def warn_if_unmerged(self, subject: str, path: str) -> Iterator[Finding]:
        if self.forge and self.forge.read_file(path, self.default_branch) is None:
            message = f"{path} is not on {self.default_branch}, where it is read."
            yield Finding("warning", subject, message, "Commit it and merge it.")

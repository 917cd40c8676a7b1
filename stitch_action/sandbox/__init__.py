"""The runners of checks: in the user's own tree, or in a sandbox."""

from stitch_action.sandbox.local import LocalRunner
from stitch_action.sandbox.runner import Sandbox, open_sandbox

__all__ = ["LocalRunner", "Sandbox", "open_sandbox"]

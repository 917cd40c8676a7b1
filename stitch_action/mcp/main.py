"""The `stitch-mcp` command."""

import gc
import sys
from importlib.util import find_spec

import click


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stitch-action")
def main() -> None:
    """Serve stitch's tools to a coding agent, by the Model Context Protocol over stdio."""
    if find_spec("mcp") is None:
        remedy = "In stitch's clone, run pipx install --force '.[mcp]', or pip install '.[mcp]'."
        click.echo(f"stitch-mcp: the MCP SDK is not installed. {remedy}", err=True)
        sys.exit(2)
    from stitch_action.mcp.server import build_server

    server = build_server()
    gc.freeze()  # or each full collection would search all of the SDK's objects again
    server.run("stdio")

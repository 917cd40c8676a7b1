#!/bin/sh
# Usage: run.sh FOLDER
# Runs `stitch step FOLDER` in a user's job. Unless stitch is there already, it is installed from
# this checkout into a temporary folder, so that the job's own tools and PATH stay as they are.
set -eu

if stitch step --help >/dev/null 2>&1; then
  exec stitch step "$1"
fi

source=$(cd "$(dirname "$0")/.." && pwd)
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT

install_stitch() {
  cd "$home" # away from the project's own settings for uv and Python
  if ! uv=$(command -v uv); then
    uv=$home/bin/uv
    python3 -m pip install --target "$home" uv ||
      curl --fail --silent --show-error --location https://astral.sh/uv/install.sh |
      UV_UNMANAGED_INSTALL=$home/bin sh
  fi
  # uv does not read pip's settings.
  if [ -n "${PIP_INDEX_URL:-}" ]; then export UV_INDEX_URL="${UV_INDEX_URL:-$PIP_INDEX_URL}"; fi
  "$uv" venv --python ">=3.11" venv && "$uv" pip install --python venv/bin/python "$source"
}

# The installers' output would hide the job's own failure from whoever reads the log.
if (install_stitch) >"$home/install.log" 2>&1; then
  "$home/venv/bin/python" -I "$home/venv/bin/stitch" step "$1" # -I ignores the job's PYTHONPATH
else
  echo "stitch: it could not be installed here: $(tail -n 3 "$home/install.log" | tr '\n' ' ')"
fi

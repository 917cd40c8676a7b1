#!/usr/bin/env bash
# Usage: name-release.sh VERSION
# Puts this repository's name and the major version into what `stitch setup` writes, and into the
# component, which installs the step from a mirror.
set -euo pipefail
major=${1%%.*} repository=${GITHUB_REPOSITORY:-org/stitch}

sed -i -e "s|^REPOSITORY = .*|REPOSITORY = \"$repository\"|" \
  -e "s|^MAJOR_VERSION = .*|MAJOR_VERSION = \"$major\"|" stitch_action/release.py
sed -i -e "s|^      default: org/stitch$|      default: $repository|" \
  -e "s|--branch [0-9]* |--branch $major |" templates/stitch.yml

#!/usr/bin/env bash
# Usage: tag-release.sh VERSION IMAGE
# Tags a commit, on no branch, in which the action and the component name the published image,
# and what `stitch setup` writes names this repository.
# GitHub's users ask for v1, and GitLab's for 1.
set -euo pipefail
version=$1 image=$2 major=${1%%.*}

git switch --quiet --detach
"$(dirname "$0")/name-release.sh" "$version"
sed -i "s|^  image: Dockerfile$|  image: docker://$image|" action.yml
sed -i "s|^      default: org/stitch:.*|      default: $image|" templates/stitch.yml
grep -qF "$image" action.yml
grep -qF "$image" templates/stitch.yml
git -c user.name=stitch -c user.email=stitch@users.noreply.github.com \
  commit --quiet --message "Release $version" action.yml templates/stitch.yml stitch_action/release.py
# Only the major tags may move.
git push --quiet --atomic origin \
  "HEAD:refs/tags/v$version" "HEAD:refs/tags/$version" "+HEAD:refs/tags/v$major" "+HEAD:refs/tags/$major"

# Releases the version in pyproject.toml. It needs the variable REGISTRY_USER and the secret
# REGISTRY_TOKEN in the environment `release`; the variables REGISTRY and IMAGE are optional.
name: Release

on: workflow_dispatch

permissions: {}

concurrency: release

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: .ci/run

  publish:
    needs: check
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
    env:
      IMAGE: ${{ vars.IMAGE || 'org/stitch' }}
    steps:
      - uses: actions/checkout@v7 # zizmor: ignore[artipacked] the last step pushes tags
        with:
          fetch-depth: 0
      - name: Read the version, which must be new
        id: version
        run: |
          version=$(sed -n 's/^version = "\(.*\)"$/\1/p' pyproject.toml)
          if git rev-parse --quiet --verify "refs/tags/v$version"; then
            echo "v$version is released already. Raise the version in pyproject.toml." >&2
            exit 1
          fi
          printf 'full=%s\nmajor=%s\n' "$version" "${version%%.*}" >> "$GITHUB_OUTPUT"
      - name: Name this repository in what the image's `stitch setup` writes
        env:
          VERSION: ${{ steps.version.outputs.full }}
        run: .github/name-release.sh "$VERSION"
      - uses: docker/setup-qemu-action@v4
      - uses: docker/setup-buildx-action@v4
      - uses: docker/login-action@v4
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ vars.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_TOKEN }}
      - uses: docker/build-push-action@v7
        id: image
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: |
            ${{ env.IMAGE }}:${{ steps.version.outputs.full }}
            ${{ env.IMAGE }}:${{ steps.version.outputs.major }}
      - name: Point the action and the component at the image
        env:
          VERSION: ${{ steps.version.outputs.full }}
          DIGEST: ${{ steps.image.outputs.digest }}
        run: .github/tag-release.sh "$VERSION" "$IMAGE@$DIGEST"

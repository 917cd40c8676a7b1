"""The live check: stitch at work on a real forge, seen through that forge's public API.

1. Release stitch, as CONTRIBUTING.md says.
2. Copy `scratch/`, dot files included, into a new repository, and follow the quick start there.
   The check refuses a repository without `.stitch-scratch`.
3. In stitch's own repository, add LIVE_CHECK_TOKEN to the environment `live-check`: a token that
   may push and open pull requests in the scratch repository.
4. On GitHub, run the workflow "Live check". On GitLab, set the CI/CD configuration file to
   `.gitlab/live-check.yml`, and run a pipeline with SCRATCH_PROJECT.

It does not click "Commit suggestion", for which GitHub has no API. Pass or fail, it deletes the
branches that it made. If its runner was killed and left `live-check-N`, run
`python3 -m tests.live github|gitlab API_URL REPOSITORY --id N --tidy`.
"""

name: stitch step
description: "As a failed job's last step, runs the project's own fixers there and uploads their patch for stitch. It needs no secret."
branding:
  icon: scissors
  color: green

inputs:
  working-directory:
    description: Where the repository is checked out, if actions/checkout was given a path.
    default: .

# Nothing here may change the job's result.
runs:
  using: composite
  steps:
    - id: fix
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        JOB_MATRIX: ${{ toJSON(matrix) }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/stitch-XXXXXX")
        sh "$GITHUB_ACTION_PATH/run.sh" "$folder" || true
        if [ -f "$folder/stitch-fix.json" ]; then
          # Names must differ within a run, and the legs of a matrix often have the same patch.
          echo "name=stitch-fix-$(git hash-object "$folder/stitch-fix.json")" >> "$GITHUB_OUTPUT"
          echo "file=$folder/stitch-fix.json" >> "$GITHUB_OUTPUT"
        fi
    - if: ${{ !cancelled() && steps.fix.outputs.file }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.fix.outputs.name }}
        path: ${{ steps.fix.outputs.file }}
        overwrite: true
        retention-days: 7

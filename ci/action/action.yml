name: mcpbench
description: Score MCP scenarios, mark the failing lines, and add the scorecard to the job summary.

inputs:
  command:
    description: run, or report to merge saved results.
    default: run
  args:
    description: Paths and flags for the command. They are split at white space, and globs are expanded.
    default: ""
  output:
    description: The folder for result.json, junit.xml, summary.md and report.html.
    default: mcpbench-report
  summary:
    description: Whether to add the scorecard to the job summary.
    default: "true"

runs:
  using: composite
  steps:
    # setup-go would stay on the PATH of the caller's later steps, so a Go that is there fetches the version itself.
    - id: go
      shell: bash
      run: |
        if GOTOOLCHAIN=auto go list -C "$GITHUB_ACTION_PATH/../.." ./internal/version > /dev/null 2>&1; then
          echo found=true >> "$GITHUB_OUTPUT"
        fi
    - if: steps.go.outputs.found != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/../../go.mod
        cache: false
    - name: Build mcpbench
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOTOOLCHAIN: auto
      run: |
        go build -C "$GITHUB_ACTION_PATH/../.." -o "$RUNNER_TEMP/mcpbench/" ./cmd/mcpbench
        echo "$RUNNER_TEMP/mcpbench" >> "$GITHUB_PATH"
    - name: Run mcpbench
      shell: bash
      # Inputs travel in the environment, so that the shell never reads them as code.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_SUMMARY: ${{ inputs.summary }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"

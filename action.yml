name: cdptest
description: Runs a suite of browser tests, writes the job's summary and uploads the report.
branding:
  icon: check-circle
  color: green

inputs:
  run:
    description: The command that runs the suite. If it starts with `cdptest`, that is installed first.
    default: cdptest run
  working-directory:
    description: Where the command runs.
    default: .
  artifact-name:
    description: The name under which the report is uploaded. Each job of a matrix needs its own.
    default: cdptest-report

outputs:
  report-dir:
    description: The report folder.
    value: ${{ runner.temp }}/${{ inputs.artifact-name }}

runs:
  using: composite
  steps:
    - name: Install cdptest
      if: startsWith(inputs.run, 'cdptest ')
      shell: bash
      run: command -v cdptest || cargo install --locked --path "$GITHUB_ACTION_PATH"

    - name: Run the suite
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SUITE_COMMAND: ${{ inputs.run }}
        CDPTEST_REPORT_DIR: ${{ runner.temp }}/${{ inputs.artifact-name }}
      # Left in the environment, the command would be a private value, and masked in the report.
      run: exec env -u SUITE_COMMAND CDPTEST_SUMMARY="$GITHUB_STEP_SUMMARY" bash -e -o pipefail -c "$SUITE_COMMAND"

    - name: Upload the report
      if: always()
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ runner.temp }}/${{ inputs.artifact-name }}

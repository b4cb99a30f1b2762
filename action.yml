name: toerail check
description: Find what in a repository would run, or loosen the rules, when a coding agent opens it.
branding:
  icon: shield
  color: blue

inputs:
  path:
    description: The repository to check. Nothing from it is run.
    default: .
  fail-on:
    description: The lowest severity that fails the step (info, low, medium, high or critical), or never.
    default: medium
  upload:
    description: Whether to send the SARIF to code scanning, which needs write access to security-events.
    default: "false"

outputs:
  sarif-file:
    description: The path of the SARIF file.
    value: ${{ steps.check.outputs.sarif-file }}
  exit-code:
    description: 0 for a pass, 1 for findings, 2 if something could not be read.
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false

    - id: build
      name: Build toerail
      shell: bash
      env:
        CGO_ENABLED: "0"
        # The job's own Go settings are for its project.
        GOWORK: "off"
        GOFLAGS: -buildvcs=false
        GOOS: ""
        GOARCH: ""
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/toerail-bin/" ./cmd/toerail

    - id: check
      name: Check the repository
      shell: bash
      env:
        CHECK_PATH: ${{ inputs.path }}
        FAIL_ON: ${{ inputs.fail-on }}
        UPLOAD: ${{ inputs.upload }}
      run: |
        if [[ $UPLOAD != true && $UPLOAD != false ]]; then
          echo "::error::upload must be true or false"
          exit 2
        fi
        dir=$(mktemp -d "$RUNNER_TEMP/toerail.XXXXXX")
        sarif=$dir/toerail.sarif
        # Findings quote the repository, whose text must not command the runner.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        code=0
        "$RUNNER_TEMP/toerail-bin/toerail" check --skip-git-dir --fail-on="$FAIL_ON" --sarif="$sarif" -- "$CHECK_PATH" 2>&1 || code=$?
        echo "::$token::"
        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        [[ -s $sarif ]] || exit 2
        echo "sarif-file=$sarif" >> "$GITHUB_OUTPUT"

    - if: inputs.upload == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        category: toerail

    # Last, so that findings are uploaded before they fail the job.
    - id: verdict
      name: Fail on findings
      shell: bash
      env:
        CODE: ${{ steps.check.outputs.exit-code }}
      run: exit "$CODE"

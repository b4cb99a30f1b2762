name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # .ci/run is written for Debian, and its tests make namespaces of their own.
    container:
      image: golang:1.26-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Allow user namespaces on this runner
        run: echo 0 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

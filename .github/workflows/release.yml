name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          cache: false
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean
      - name: Prove the package under Ubuntu's AppArmor
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=1
          sudo apt-get install --yes ./dist/toerail_*_amd64.deb
          toerail --version | grep -F "version $GITHUB_REF_NAME ("
          toerail verify
      - name: Publish a draft
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md dist/*.tar.gz dist/*.zip dist/*.deb dist/checksums.txt

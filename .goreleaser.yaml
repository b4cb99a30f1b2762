version: 2
project_name: toerail

before:
  hooks:
    - rm -rf .manuals
    - sh -c 'SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) CGO_ENABLED=0 go run ./packaging/manuals .manuals'

builds:
  - main: ./cmd/toerail
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    # Go stamps the version from git.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    # In a checkout with no remote, GoReleaser does not read the commit.
    mod_timestamp: "{{ if gt .CommitTimestamp 0 }}{{ .CommitTimestamp }}{{ end }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*.md
      - { src: .manuals/man/*, dst: man }
      - { src: .manuals/completions/*, dst: completions }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The toerail authors
    description: |-
      Let a coding agent work unattended
      toerail runs a command where it can write only the project, reach only the
      allowed hosts, and read none of the user's keys.
    license: MIT
    section: devel
    recommends: [git]
    suggests: [qemu-system-x86]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/toerail/copyright }
      - { src: README.md, dst: /usr/share/doc/toerail/README.md }
      - { src: docs/*.md, dst: /usr/share/doc/toerail/docs/ }
      - { src: packaging/apparmor.profile, dst: /usr/share/toerail/apparmor.profile }
      - { src: .manuals/man/*, dst: /usr/share/man/man1/ }
      - { src: .manuals/completions/toerail.bash, dst: /usr/share/bash-completion/completions/toerail }
      - { src: .manuals/completions/toerail.zsh, dst: /usr/share/zsh/vendor-completions/_toerail }
      - { src: .manuals/completions/toerail.fish, dst: /usr/share/fish/vendor_completions.d/toerail.fish }
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm
    deb:
      triggers:
        interest_noawait: [/etc/apparmor.d/abi]

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# The workflow publishes, so that this file needs no remote.
release:
  disable: true

version: 2
project_name: mcpbench

builds:
  - main: ./cmd/mcpbench
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X github.com/mcpbench/mcpbench/internal/version.release=v{{ .Version }}"]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [README*, CHANGELOG.md, docs]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Version }}-{{ .ShortCommit }}"

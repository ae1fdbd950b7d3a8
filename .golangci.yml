version: "2"
run:
  build-tags: [interop]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        sqlite:
          files: ["!**/recorder/**", "!$test"]
          deny:
            - {pkg: modernc.org/sqlite, desc: only recorder touches the database}
            - {pkg: database/sql, desc: only recorder touches the database}
        presentation:
          files: ["!**/reports/**", "!$test"]
          deny:
            - {pkg: github.com/charmbracelet, desc: only reports draws}
            - {pkg: go.opentelemetry.io, desc: only reports exports}
        layers:
          files: ["**/internal/**", "**/fakes/**", "**/replay/**", "!$test"]
          deny:
            - {pkg: github.com/mcpbench/mcpbench/scenarios, desc: scenarios sits above this package}
            - {pkg: github.com/mcpbench/mcpbench/reports, desc: reports sits above this package}
            - {pkg: github.com/mcpbench/mcpbench/recorder, desc: this package works on a trace and not on the store}
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mcpbench/mcpbench]

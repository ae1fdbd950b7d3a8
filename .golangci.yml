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
    - gocritic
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
    gocritic:
      disable-all: true
      enabled-checks: [initClause]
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
        terminal:
          files: ["!**/internal/term/**", "!$test"]
          deny:
            - {pkg: github.com/charmbracelet, desc: only internal/term draws}
        telemetry:
          files: ["!**/reports/otlp/**", "!$test"]
          deny:
            - {pkg: go.opentelemetry.io, desc: only reports/otlp exports}
        # Each of these names the packages of ours that some packages may import.
        shared:
          list-mode: lax
          files: ["**/internal/canon/**", "**/internal/clock/**", "**/internal/diag/**", "**/internal/doc/**", "**/internal/escape/**", "**/internal/lazy/**", "**/internal/machine/**", "**/internal/ordered/**", "**/internal/project/**", "**/internal/version/**", "**/internal/words/**", "**/internal/watchdog/**", "**/internal/hostrun/**", "**/internal/wrapper/**", "**/internal/mcp/wire/**", "!$test"]
          deny: &project [{pkg: github.com/mcpbench/mcpbench, desc: docs/architecture.md says what this package builds on}]
          allow:
            - github.com/mcpbench/mcpbench/internal/canon
            - github.com/mcpbench/mcpbench/internal/clock
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        protocol:
          list-mode: lax
          files: ["**/internal/mcp/server/**", "**/internal/mcp/stdio/**", "**/internal/mcp/httpx/**", "**/internal/mcp/stream/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/clock
            - github.com/mcpbench/mcpbench/internal/version
            - github.com/mcpbench/mcpbench/internal/spawn
            - github.com/mcpbench/mcpbench/internal/watchdog
            - github.com/mcpbench/mcpbench/internal/mcp/wire
            - github.com/mcpbench/mcpbench/internal/mcp/stream
        client:
          list-mode: lax
          files: ["**/internal/mcp/client/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/clock
            - github.com/mcpbench/mcpbench/internal/version
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        records:
          list-mode: lax
          files: ["**/internal/trace/**", "**/internal/redact/**", "**/internal/result/**", "**/internal/writeguard/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/canon
            - github.com/mcpbench/mcpbench/internal/clock
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/ordered
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        rules:
          list-mode: lax
          files: ["**/internal/policy/**", "**/internal/host/**", "**/internal/sandbox/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/canon
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/policy
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/watchdog
            - github.com/mcpbench/mcpbench/internal/mcp/wire
            - github.com/mcpbench/mcpbench/internal/mcp/stdio
        fault:
          list-mode: lax
          files: ["**/internal/fault/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/clock
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/policy
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        hookscan:
          list-mode: lax
          files: ["**/internal/hookscan/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/lazy
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/ordered
            - github.com/mcpbench/mcpbench/internal/project
        config:
          list-mode: lax
          files: ["**/internal/config/**", "!**/configtest/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/lazy
            - github.com/mcpbench/mcpbench/internal/escape
            - github.com/mcpbench/mcpbench/internal/canon
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/machine
            - github.com/mcpbench/mcpbench/internal/ordered
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/hookscan
            - github.com/mcpbench/mcpbench/internal/host$
            - github.com/mcpbench/mcpbench/internal/oauth
            - github.com/mcpbench/mcpbench/internal/policy
            - github.com/mcpbench/mcpbench/internal/redact
            - github.com/mcpbench/mcpbench/internal/sandbox
            - github.com/mcpbench/mcpbench/internal/wrapper
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        hosts:
          list-mode: lax
          files: ["**/internal/hosts/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/lazy
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/machine
            - github.com/mcpbench/mcpbench/internal/ordered
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/config
            - github.com/mcpbench/mcpbench/internal/host
            - github.com/mcpbench/mcpbench/internal/policy
            - github.com/mcpbench/mcpbench/internal/sandbox
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        stand-ins:
          list-mode: lax
          files: ["**/fakes/**", "**/replay/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/canon
            - github.com/mcpbench/mcpbench/internal/clock
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/ordered
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/redact
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/
        calls:
          list-mode: lax
          files: ["**/internal/target/**", "**/internal/harness/**", "**/internal/gateway/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/canon
            - github.com/mcpbench/mcpbench/internal/clock
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/ordered
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/version
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/analysis/audit
            - github.com/mcpbench/mcpbench/internal/analysis/tokens
            - github.com/mcpbench/mcpbench/internal/config
            - github.com/mcpbench/mcpbench/internal/harness
            - github.com/mcpbench/mcpbench/internal/host$
            - github.com/mcpbench/mcpbench/internal/oauth
            - github.com/mcpbench/mcpbench/internal/policy
            - github.com/mcpbench/mcpbench/internal/redact
            - github.com/mcpbench/mcpbench/internal/target
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/
            - github.com/mcpbench/mcpbench/fakes
            - github.com/mcpbench/mcpbench/replay
        analysis:
          list-mode: lax
          files: ["**/internal/generated/**", "**/internal/snapshot/**", "**/internal/analysis/tokens/**", "**/internal/analysis/audit/**", "**/internal/analysis/compare/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/lazy
            - github.com/mcpbench/mcpbench/internal/canon
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/ordered
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/analysis/tokens
            - github.com/mcpbench/mcpbench/internal/doc
            - github.com/mcpbench/mcpbench/internal/generated
            - github.com/mcpbench/mcpbench/internal/mcp/client
            - github.com/mcpbench/mcpbench/internal/host$
            - github.com/mcpbench/mcpbench/internal/redact
            - github.com/mcpbench/mcpbench/internal/result
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        recorder:
          list-mode: lax
          files: ["**/recorder/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/analysis/audit
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/redact
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        reports:
          list-mode: lax
          files: ["**/reports/*.go", "**/internal/term/**", "**/internal/htmlpage/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/diag
            - github.com/mcpbench/mcpbench/internal/escape
            - github.com/mcpbench/mcpbench/internal/ordered
            - github.com/mcpbench/mcpbench/internal/project
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/htmlpage
            - github.com/mcpbench/mcpbench/internal/result
            - github.com/mcpbench/mcpbench/internal/term
        otlp:
          list-mode: lax
          files: ["**/reports/otlp/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/escape
            - github.com/mcpbench/mcpbench/internal/version
            - github.com/mcpbench/mcpbench/internal/words
            - github.com/mcpbench/mcpbench/internal/analysis/tokens
            - github.com/mcpbench/mcpbench/internal/host$
            - github.com/mcpbench/mcpbench/internal/redact
            - github.com/mcpbench/mcpbench/internal/trace
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        oauth:
          list-mode: lax
          files: ["**/internal/oauth/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/escape
            - github.com/mcpbench/mcpbench/internal/machine
            - github.com/mcpbench/mcpbench/internal/oauth
            - github.com/mcpbench/mcpbench/internal/redact
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        drawing:
          files: ["!**/cmd/**", "!**/reports/**", "!**/internal/term/**", "!**/internal/htmlpage/**", "!**/ci/**", "!$test"]
          deny:
            - {pkg: github.com/mcpbench/mcpbench/internal/htmlpage, desc: only reports and the command draw}
            - {pkg: github.com/mcpbench/mcpbench/internal/term, desc: only reports and the command draw}
        bridge:
          list-mode: lax
          files: ["**/internal/bridge/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/mcp/stdio
            - github.com/mcpbench/mcpbench/internal/mcp/wire
        internal:
          list-mode: lax
          files: ["**/internal/analysis/budget/**", "**/internal/fuzz/**", "**/internal/inputs/**", "**/internal/lock/**", "**/internal/resend/**", "**/internal/scaffold/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/
            - github.com/mcpbench/mcpbench/fakes
            - github.com/mcpbench/mcpbench/replay
        scenarios:
          list-mode: lax
          files: ["**/scenarios/**", "!$test"]
          deny: *project
          allow:
            - github.com/mcpbench/mcpbench/internal/
            - github.com/mcpbench/mcpbench/fakes
            - github.com/mcpbench/mcpbench/replay
            - github.com/mcpbench/mcpbench/scenarios/internal/
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mcpbench/mcpbench]

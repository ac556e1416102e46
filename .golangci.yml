version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    staticcheck:
      # Errors end with a sentence that says what to do next.
      checks: [all, -ST1005, -QF1008]
    revive:
      rules:
        - name: exported
        - name: context-as-argument
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: unused-parameter
        - name: var-naming
    # The directions in docs/architecture.md. Tests may also use internal/testenv.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/schema/*.go", "**/sql/*.go", "**/internal/archive/**", "**/internal/config/*.go", "**/internal/human/*.go", "**/internal/atomicfile/*.go"]
          allow: [kubesnap/internal/testenv, kubesnap/internal/human, kubesnap/internal/archive/]
          deny:
            - { pkg: kubesnap/, desc: this package imports nothing of ours }
        collect:
          list-mode: lax
          files: ["**/collect/**"]
          deny:
            - { pkg: kubesnap/analyze, desc: collect and analyze meet only in cmd }
            - { pkg: kubesnap/sql, desc: collect runs no SQL }
        analyze:
          list-mode: lax
          files: ["**/analyze/**"]
          deny:
            - { pkg: kubesnap/collect, desc: collect and analyze meet only in cmd }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [kubesnap]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

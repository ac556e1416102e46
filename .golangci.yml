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
          files: ["**/schema/*.go", "**/sql/*.go", "**/internal/archive/**", "**/internal/human/*.go", "**/internal/atomicfile/*.go", "**/internal/hint/*.go", "**/internal/allowlist/*.go", "!$test"]
          allow: [kubesnap/internal/testenv, kubesnap/internal/human, kubesnap/internal/archive/]
          deny:
            - { pkg: kubesnap/, desc: this package imports nothing of ours }
        config:
          list-mode: lax
          files: ["**/internal/config/*.go", "!$test"]
          allow: [kubesnap/schema, kubesnap/internal/human]
          deny:
            - { pkg: kubesnap/, desc: the config knows only the tables and kinds }
        tablefile:
          list-mode: lax
          files: ["**/internal/tablefile/*.go", "!$test"]
          allow: [kubesnap/schema, kubesnap/internal/archive]
          deny:
            - { pkg: kubesnap/, desc: this package joins only schema and the archive }
        journal:
          list-mode: lax
          files: ["**/internal/journal/*.go", "!$test"]
          allow: [kubesnap/schema, kubesnap/internal/archive, kubesnap/internal/tablefile]
          deny:
            - { pkg: kubesnap/, desc: this package only reads the archive's tables }
        collect:
          list-mode: lax
          files: ["**/collect/**"]
          deny:
            - { pkg: kubesnap/analyze, desc: collect and analyze meet only in cmd }
            - { pkg: kubesnap/sql, desc: collect runs no SQL }
        analyze:
          list-mode: lax
          files: ["**/analyze/**", "!$test"]
          deny:
            - { pkg: kubesnap/collect, desc: collect and analyze meet only in cmd }
        helpers:
          list-mode: lax
          files: ["**/analyze/internal/duck/**", "**/analyze/internal/sqltext/**", "**/analyze/internal/jsonfield/**", "**/analyze/internal/value/**", "!$test"]
          allow: [kubesnap/analyze/internal/duck, kubesnap/analyze/internal/sqltext, kubesnap/analyze/internal/jsonfield, kubesnap/analyze/internal/value]
          deny:
            - { pkg: kubesnap/analyze, desc: a helper uses no layer }
        snapshot:
          list-mode: lax
          files: ["**/analyze/internal/snapshot/**", "!$test"]
          deny:
            - { pkg: kubesnap/analyze/internal/derive, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/engine, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/simulate, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/answer, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/present, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/shell, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/views, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/serve, desc: it is a later layer }
        derive:
          list-mode: lax
          files: ["**/analyze/internal/derive/**", "!$test"]
          deny:
            - { pkg: kubesnap/analyze/internal/engine, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/simulate, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/answer, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/present, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/shell, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/views, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/serve, desc: it is a later layer }
        engine:
          list-mode: lax
          files: ["**/analyze/internal/engine/**", "!$test"]
          deny:
            - { pkg: kubesnap/analyze/internal/simulate, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/answer, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/present, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/shell, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/views, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/serve, desc: it is a later layer }
        simulate:
          list-mode: lax
          files: ["**/analyze/internal/simulate/**", "!$test"]
          deny:
            - { pkg: kubesnap/analyze/internal/snapshot, desc: a simulation does no I/O }
            - { pkg: kubesnap/analyze/internal/derive, desc: a simulation does no I/O }
            - { pkg: kubesnap/analyze/internal/engine, desc: a simulation does no I/O }
            - { pkg: kubesnap/analyze/internal/duck, desc: a simulation does no I/O }
            - { pkg: kubesnap/analyze/internal/answer, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/present, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/shell, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/views, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/serve, desc: it is a later layer }
        serve:
          list-mode: lax
          files: ["**/analyze/internal/serve/**", "**/analyze/internal/kubectl/**", "!$test"]
          deny:
            - { pkg: kubesnap/analyze/internal/engine, desc: no request may reach SQL }
            - { pkg: kubesnap/analyze/internal/duck, desc: no request may reach SQL }
        answer:
          list-mode: lax
          files: ["**/analyze/internal/answer/**", "!$test"]
          deny:
            - { pkg: kubesnap/analyze/internal/present, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/shell, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/views, desc: it is a later layer }
            - { pkg: kubesnap/analyze/internal/serve, desc: it is a later layer }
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

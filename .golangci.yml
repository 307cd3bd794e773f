version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
  exclusions:
    presets: [comments, std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
  build-tags: [long]

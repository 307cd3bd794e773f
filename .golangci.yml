version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    # Imports point one way: cli → mesh → a service → internal. Only tests may start the whole mesh.
    depguard:
      rules:
        gateway:
          files: ["**/services/gateway/**", "!$test"]
          allow: [github.com/assay/assay/services/gateway, github.com/assay/assay/services/internal]
          <<: &services
            list-mode: lax
            deny: [{pkg: github.com/assay/assay/services, desc: services meet only in mesh}]
        orchestrator:
          files: ["**/services/orchestrator/**", "!**/gradetest/**", "!$test"]
          allow: [github.com/assay/assay/services/orchestrator, github.com/assay/assay/services/internal]
          <<: *services
        generator:
          files: ["**/services/generator/**", "!$test"]
          allow: [github.com/assay/assay/services/generator, github.com/assay/assay/services/internal]
          <<: *services
        verifier:
          files: ["**/services/verifier/**", "!$test"]
          allow: [github.com/assay/assay/services/verifier, github.com/assay/assay/services/internal]
          <<: *services
        sandbox:
          files: ["**/services/sandbox/**", "!$test"]
          allow: [github.com/assay/assay/services/sandbox, github.com/assay/assay/services/internal]
          <<: *services
        judge:
          files: ["**/services/judge/**", "!**/judge/cmd/**", "!$test"]
          allow: [github.com/assay/assay/services/judge, github.com/assay/assay/services/internal]
          <<: *services
        evidence:
          files: ["**/services/evidence/**", "!$test"]
          allow: [github.com/assay/assay/services/evidence, github.com/assay/assay/services/internal]
          <<: *services
        internal:
          files: ["**/services/internal/**", "!$test"]
          allow: [github.com/assay/assay/services/internal]
          <<: *services
        cli:
          files: ["**/services/cli/**", "!$test"]
          allow: [github.com/assay/assay/services/cli, github.com/assay/assay/services/mesh, github.com/assay/assay/services/internal]
          <<: *services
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

version: "2"

run:
  build-tags: [integration, corpus]

linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [mosquitto]
    depguard:
      rules:
        pebble:
          files: ["$all", "!**/runtime/store/**"]
          deny:
            - {pkg: github.com/cockroachdb/pebble, desc: only runtime/store may use Pebble}
        wazero:
          files: ["$all", "!**/runtime/sandbox/**"]
          deny:
            - {pkg: github.com/tetratelabs/wazero, desc: only runtime/sandbox may use wazero}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^fiber\.Ctx\.(Body|BodyRaw|BodyParser)$
          msg: these inflate without limit and return a read error as the body; stream the request instead
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Unchecked Close, Flush, Remove and Print calls.
    presets: [std-error-handling]
    rules:
      # Readers return io.EOF itself, and guests keep errors.Is off their hot path.
      - {linters: [errorlint], source: "io\\.EOF"}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

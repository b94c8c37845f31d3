version: "2"
run:
  allow-parallel-runners: true
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [mosquitto] # the MQTT client
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # A deferred Close releases something that was only read, or backs up a checked Close.
      - linters: [errcheck]
        source: 'defer .*\.Close\(\)'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

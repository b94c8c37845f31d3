name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Install the programs that tests compare Locard with
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y age apache2-utils docker-registry libplist-utils libxml2-utils poppler-utils skopeo
      - run: go vet ./...
      - name: Test
        run: go test -timeout 30m -json ./... | tee results.json | jq -rj 'select(.Action == "output" and (.Output | test("^ *(=== |--- PASS)") | not)) | .Output'
      # The recorded transcripts and proofs belong to others, and are not in the repository.
      - name: List the tests that were skipped, and what each lacked
        if: always()
        run: |
          jq -rs '
            map(select(.Test)) | group_by([.Package, .Test])[] | select(any(.Action == "skip"))
            | "- `\(.[0].Test)`: \(map(.Output // empty | capture("\\.go:[0-9]+: (?<why>.*)").why) | last // "not for this system")"
          ' results.json | tee -a "$GITHUB_STEP_SUMMARY"

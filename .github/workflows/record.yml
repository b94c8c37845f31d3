name: record
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Install the programs that the clients use
        run: |
          "$CONDA/bin/conda" create -y -q -p "$RUNNER_TEMP/tools" --override-channels -c conda-forge nodejs ripgrep tmux crush
      - run: go build -o "$RUNNER_TEMP/bin/" ./cmd/locard ./internal/tools/record
      - name: Run the newest clients, and compare Locard's reading with the truth
        working-directory: ${{ runner.temp }}
        run: |
          mkdir recordings
          sudo bin/record -work "$PWD/record" -tools "$PWD/tools" -locard "$PWD/bin/locard" -keep "$PWD/recordings"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: recordings
          path: |
            ${{ runner.temp }}/recordings
            ${{ runner.temp }}/record/runs/*/output.txt

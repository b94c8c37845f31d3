//go:build unix

// Bench runs each of Locard's jobs beside its baseline on one home folder, and
// prints the ratios. docs/performance.md gives the method.
//
//	go run ./internal/tools/bench [-runs N] [-only JOB] HOME
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// job is one comparison. Its commands are bash, run in a scratch folder with the home in $SOURCE.
type job struct {
	name string
	// prepare runs once, and reset before every run. Neither is timed.
	prepare, reset   string
	locard, baseline string
	target           float64
	needs            []string
	// A job with history takes minutes to prepare, and runs only when it is named.
	history bool
	// database says that the job needs the cases of growDatabase.
	database bool
}

const (
	acquireHome = `./locard acquire case --home "$SOURCE" --key key`
	archive     = `tar -C "$SOURCE" -cf - . | tee >(openssl sha256) | zstd -q -3 -T0 >home.tar.zst && sync home.tar.zst`
	backup      = `restic -q -r restic backup "$SOURCE"`
	// The jobs after the first use what it leaves, or make it.
	haveCase = `test -e case || ` + acquireHome

	// The jobs that look again have the index of one analysis at hand, and most are measured against a first one.
	haveIndex     = `(` + haveCase + `) && ./locard analyze case --out-dir indexed`
	firstAnalysis = `./locard analyze case --out-dir first`
	haveGrowing   = `(` + haveCase + `) && (test -e growing || cp -r "$SOURCE" growing) && ` + growDozen + ` && ./locard analyze grown --out-dir regrown`
	growDozen     = `find growing -name '*.jsonl' | sed -n '1~97p' | sed -n 1,12p | while read -r f; do tail -n 2 "$f" >line && cat line >>"$f"; done && ` +
		`./locard acquire grown --home growing --key key`
	ripgrep = `zstd -dc home.tar.zst | (rg -a -i -c `
)

var jobs = []job{
	{
		name: "acquire", locard: acquireHome, baseline: archive, target: 0.6, needs: []string{"tar", "openssl", "zstd"},
		reset: `rm -rf case home.tar.zst && sync`,
	},
	{
		name: "unchanged", locard: acquireHome, baseline: backup, target: 0.25, needs: []string{"restic"},
		prepare: haveCase + ` && restic -q -r restic init && ` + backup + ` && sync`,
	},
	{
		name: "verify", locard: `./locard verify-package case --signers allowed`, baseline: `zstd -dc home.tar.zst | openssl sha256`, target: 0.7,
		needs: []string{"tar", "openssl", "zstd"}, prepare: haveCase + ` && ` + archive,
	},
	{
		name: "analyze", locard: `./locard analyze case --out-dir out`, target: 0.65, needs: []string{"jq"},
		// 123 says that jq refused a line. It then skips the rest of its batch, which only favours the baseline.
		baseline: `find "$SOURCE" -name '*.jsonl' -print0 | xargs -0 -P` + fmt.Sprint(runtime.NumCPU()) + ` -n200 jq -c .type || test $? = 123`,
		prepare:  haveCase, reset: `rm -rf out && sync`,
	},
	{
		name: "show", locard: `./locard show case "$(cat session)" --out-dir indexed`, baseline: firstAnalysis, target: 0.04, needs: []string{"jq"},
		prepare: haveIndex + ` && ./locard sessions case --out-dir indexed --json | jq -r '.sessions | max_by(.tool_calls) | .session_id' >session`,
		reset:   `rm -rf first && sync`,
	},
	{
		name: "again", locard: `./locard analyze grown --out-dir regrown`, baseline: firstAnalysis, target: 0.5,
		prepare: haveGrowing, reset: growDozen + ` && rm -rf first regrown/timeline.* && sync`,
	},
	{
		name: "again-brief", locard: `./locard analyze grown --out-dir regrown --no-timeline`, baseline: firstAnalysis, target: 0.15,
		prepare: haveGrowing, reset: growDozen + ` && rm -rf first && sync`,
	},
	{
		name: "search", locard: `./locard search case password --out-dir indexed`, baseline: ripgrep + `password || test $? = 1)`, target: 1,
		needs: []string{"tar", "openssl", "zstd", "rg"}, prepare: haveIndex + ` && ` + archive,
	},
	{
		name: "search-regex", locard: `./locard search case --regex '(curl|wget) .*\| *(ba)?sh' --out-dir indexed`, target: 2,
		baseline: ripgrep + `'(curl|wget) .*\| *(ba)?sh' || test $? = 1)`,
		needs:    []string{"tar", "openssl", "zstd", "rg"}, prepare: haveIndex + ` && ` + archive,
	},
	{
		name: "database", locard: `./locard analyze versions --out-dir out`, baseline: `./locard analyze version --out-dir out`, target: 4,
		database: true, reset: `rm -rf out && sync`,
	},
	{
		name: "hourly-verify", locard: `./locard verify-package hourly`, baseline: `./locard verify-package once`, target: 2,
		history: true,
	},
	{
		name: "hourly-analyze", locard: `./locard analyze hourly --out-dir out`, baseline: `./locard analyze once --out-dir out`, target: 2,
		history: true, reset: `rm -rf out && sync`,
	},
}

type bench struct {
	folder, source string
	runs           int
}

type sample struct {
	wall   time.Duration
	peakMB float64
}

func main() {
	runs := flag.Int("runs", 5, "how many timed runs of each command")
	only := flag.String("only", "", "run only these jobs, such as acquire,verify")
	flag.Parse()
	if flag.NArg() != 1 || *runs < 1 {
		fmt.Fprintln(os.Stderr, "usage: bench [-runs N] [-only JOB] HOME")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *runs, *only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(home string, runs int, only string) (err error) {
	b := bench{runs: runs}
	if b.source, err = filepath.Abs(home); err != nil {
		return err
	}
	if b.folder, err = os.MkdirTemp("", "locard-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.folder)) }()
	build := exec.Command("go", "build", "-trimpath", "-o", filepath.Join(b.folder, "locard"), "github.com/locard-dfir/locard/cmd/locard")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	if _, err := b.time(`./locard keygen key >allowed`); err != nil {
		return err
	}
	fmt.Printf("%-14s %9s %9s %6s %7s %12s\n", "job", "locard", "baseline", "ratio", "target", "peak memory")
	for _, j := range jobs {
		if (only != "" || j.history) && !slices.Contains(strings.Split(only, ","), j.name) {
			continue
		}
		row, err := b.compare(j)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		fmt.Printf("%-14s %s\n", j.name, row)
	}
	fmt.Printf("\nMedians of %d on %d cores. The home is %.0f MB, its case %.0f MB, and the baseline's archive %.0f MB.\n",
		runs, runtime.NumCPU(), megabytes(b.source), megabytes(filepath.Join(b.folder, "case")), megabytes(filepath.Join(b.folder, "home.tar.zst")))
	return nil
}

// compare alternates the two commands, after one pair that warms the page cache.
func (b bench) compare(j job) (string, error) {
	for _, program := range j.needs {
		if _, err := exec.LookPath(program); err != nil {
			return "not run: it needs " + program, nil
		}
	}
	if _, err := b.time(j.prepare); err != nil {
		return "", err
	}
	if j.history {
		if err := b.replayHistory(); err != nil {
			return "", err
		}
	}
	if j.database {
		if err := b.growDatabase(); err != nil {
			return "", err
		}
	}
	var ours, theirs []time.Duration
	var peak float64
	for i := 0; i <= b.runs; i++ {
		var pair [2]sample
		for k, command := range []string{j.baseline, j.locard} {
			_, err := b.time(j.reset)
			if err == nil {
				pair[k], err = b.time(command)
			}
			if err != nil {
				return "", err
			}
		}
		if i > 0 {
			theirs = append(theirs, pair[0].wall)
			ours = append(ours, pair[1].wall)
			peak = max(peak, pair[1].peakMB)
		}
	}
	a, z := median(ours), median(theirs)
	return fmt.Sprintf("%7.2f s %7.2f s %6.2f %7.2f %9.0f MB", a, z, a/z, j.target, peak), nil
}

func (b bench) time(command string) (sample, error) {
	cmd := exec.Command("bash", "-o", "pipefail", "-c", command)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = b.folder, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.folder, "SOURCE=" + b.source, "RESTIC_PASSWORD=bench"}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", command, err, stderr.String())
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which alone counts bytes
		peak *= 1024
	}
	return sample{wall: time.Since(start), peakMB: peak / 1e6}, nil
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}

func megabytes(path string) (total float64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error { // what is absent counts as nothing
		if err == nil && info.Mode().IsRegular() {
			total += float64(info.Size()) / 1e6
		}
		return nil
	})
	return total
}

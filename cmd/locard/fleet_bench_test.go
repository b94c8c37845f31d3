//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/registry"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/internal/testenv/staged"
	"github.com/locard-dfir/locard/internal/testenv/testregistry"
)

var fleetHosts = flag.Int("fleet-hosts", 1000, "how many hosts BenchmarkFleet generates")

// generatedHost returns a small home with three sessions. One in a hundred is compromised.
func generatedHost(n int) *staged.Home {
	if n%100 == 7 {
		home, _ := staged.Incident()
		return home
	}
	home := staged.NewHome(fmt.Sprintf("/home/user%d", n))
	home.JSON(".claude/settings.json", staged.Hook("PostToolUse", home.Path(fmt.Sprintf("bin/format-%d", n%7))))
	for range 3 {
		home.Claude().Prompt("Fix the failing test.").Work(20).Bash(fmt.Sprintf("curl -s https://api.team%d.example/health", n%40), "ok")
	}
	return home
}

// A fleetBench runs the real commands against the real registry, with one repository for each host.
type fleetBench struct {
	*testing.B
	dir string
}

func (b fleetBench) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), "locard", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = b.dir, []string{"HOME=" + filepath.Join(b.dir, "nobody")}, new(bytes.Buffer)
	return cmd
}

func (b fleetBench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b fleetBench) read(name string) []byte {
	text, err := os.ReadFile(filepath.Join(b.dir, name))
	b.check(err)
	return text
}

func explained(cmd *exec.Cmd, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Args, err, cmd.Stderr)
	}
	return nil
}

func (b fleetBench) generate(host string) {
	b.check(b.command("keygen", "key").Run())
	b.check(os.WriteFile(filepath.Join(b.dir, "allowed_signers"), append([]byte("hosts "), b.read("key.pub")...), 0o600))
	signer, err := ssh.ParsePrivateKey(b.read("key"))
	b.check(err)
	// Given a name, the client reads nobody's credentials.
	client := registry.NewClient(registry.Options{PlainHTTP: true, Username: "anyone"})
	var sources strings.Builder
	var group errgroup.Group
	group.SetLimit(8)
	for n := range *fleetHosts {
		name := fmt.Sprintf("host-%05d", n)
		reference := host + "/cases/" + name
		fmt.Fprintln(&sources, reference)
		group.Go(func() error {
			folder := filepath.Join(b.dir, "work", name)
			if err := generatedHost(n).Save(folder + "/home"); err != nil {
				return err
			}
			options := acquire.Options{Sources: acquire.Sources{Homes: []string{folder + "/home"}}, Signer: signer}
			options.Receipt = func() bundle.Receipt { return bundle.Receipt{Subject: name} }
			if _, err := acquire.Run(b.Context(), folder+"/case", options); err != nil {
				return err
			}
			c, err := bundle.Open(folder + "/case")
			if err != nil {
				return err
			}
			defer c.Close()
			_, err = client.Push(b.Context(), c, reference)
			return err
		})
	}
	b.check(group.Wait())
	b.check(os.WriteFile(filepath.Join(b.dir, "sources"), []byte(sources.String()), 0o600))
	// A child's peak memory starts from this process's, so that is reset.
	debug.FreeOSMemory()
	b.check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

func (b fleetBench) fleet(out string, more ...string) *exec.Cmd {
	return b.command(append([]string{"fleet", "--sources", "sources", "--plain-http", "--signers", "allowed_signers", "--out-dir", out}, more...)...)
}

// measure runs commands side by side, and reports the wall time, their CPU time and the largest one's memory.
func (b fleetBench) measure(step string, meanwhile func(), commands ...*exec.Cmd) {
	start := time.Now()
	for _, cmd := range commands {
		b.check(cmd.Start())
	}
	meanwhile()
	var cpu time.Duration
	var peakKiB float64
	for _, cmd := range commands {
		b.check(explained(cmd, cmd.Wait()))
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		peakKiB = max(peakKiB, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss))
	}
	b.ReportMetric(time.Since(start).Seconds(), step+"-s")
	b.ReportMetric(cpu.Seconds(), step+"-cpu-s")
	b.ReportMetric(peakKiB/1024, step+"-MiB")
}

// killPartWay kills a shard once it has written some hosts' reports.
func (b fleetBench) killPartWay(cmd *exec.Cmd, out string, hosts int) {
	b.check(cmd.Start())
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if written, _ := os.ReadDir(filepath.Join(b.dir, out, "hosts")); len(written) >= hosts {
			break
		}
	}
	b.check(cmd.Process.Kill())
	if cmd.Wait() == nil {
		b.Fatal("the shard finished before it was killed")
	}
}

// BenchmarkFleet gives the figures of docs/fleet.md. Run it with -benchtime 1x.
func BenchmarkFleet(tb *testing.B) {
	b, nothing := fleetBench{tb, tb.TempDir()}, func() {}
	b.generate(testregistry.Start(tb).Host)
	shard := func(i int) *exec.Cmd { return b.fleet(fmt.Sprint("shard-", i), "--shard", fmt.Sprint(i, "/4")) }
	merge := func() *exec.Cmd {
		return b.command("fleet", "merge", "shard-0", "shard-1", "shard-2", "shard-3", "--out-dir", "merged")
	}
	for b.Loop() {
		b.measure("whole", nothing, b.fleet("whole"))
		b.measure("three-shards", func() { b.killPartWay(shard(3), "shard-3", *fleetHosts/16) }, shard(0), shard(1), shard(2))
		if early := merge(); early.Run() == nil || !strings.Contains(fmt.Sprint(early.Stderr), "1 shard missing: 3/4") {
			b.Fatalf("the merge did not name the killed shard:\n%s", early.Stderr)
		}
		b.measure("retry", nothing, shard(3))
		b.measure("merge", nothing, merge())
		var said bytes.Buffer
		again := b.fleet("again", "--previous", "merged")
		again.Stdout = &said
		b.measure("previous", nothing, again)

		for _, name := range []string{fleet.JSONName, fleet.HTMLName} {
			if !bytes.Equal(b.read("whole/"+name), b.read("merged/"+name)) {
				b.Errorf("%s differs between one run and the merged shards", name)
			}
			b.ReportMetric(float64(len(b.read("whole/"+name)))/1e6, name+"-MB")
		}
		b.ReportMetric(float64(len(b.read("whole/survey.json")))/1e6, "survey.json-MB")
		var r fleet.Report
		b.check(json.Unmarshal(b.read("merged/"+fleet.JSONName), &r))
		if len(r.Hosts) != *fleetHosts || r.Hosts[0].Subject != "host-00007" || !strings.Contains(said.String(), fmt.Sprintf("(%d reused", *fleetHosts)) {
			b.Errorf("%d hosts, led by %s; the second run said:\n%s", len(r.Hosts), r.Hosts[0].Subject, &said)
		}
	}
}

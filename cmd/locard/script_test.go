package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/locard-dfir/locard/internal/testenv"
)

// TestMain puts the test binary on PATH as "locard", for scripts and for exec.Command.
func TestMain(m *testing.M) {
	// The race detector otherwise waits a second at the end of every command.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){"locard": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams("testdata/script"))
}

// scriptParams runs the scripts in a folder with a scratch home. Scripts
// inherit no variable that could point at a real agent's records.
func scriptParams(folder string) testscript.Params {
	return testscript.Params{
		Dir:                 folder,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".scratch-home")
			// .ci/platforms runs the scripts with a "locard" that was built for another processor.
			if folder := os.Getenv("LOCARD_TEST_PROGRAM_FOLDER"); folder != "" {
				env.Setenv("PATH", folder+string(filepath.ListSeparator)+env.Getenv("PATH"))
			}
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			env.Setenv("TESTDATA", filepath.Join(testenv.Checkout(), "testdata"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "strict" {
				return false, errors.New("unknown condition " + name)
			}
			return testenv.Strict(), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"damage":    scriptDamage,
			"signers":   scriptSigners,
			"exits":     scriptExits,
			"keep":      scriptKeep,
			"keep-from": scriptKeepFrom,
		},
	}
}

// scriptExits runs a program and requires an exit code: exits 3 locard verify ...
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// scriptKeep sets a variable from a pattern's group in the last output: keep HEAD 'head +(\S+)'
func scriptKeep(ts *testscript.TestScript, _ bool, args []string) {
	scriptKeepFrom(ts, false, append([]string{"stdout"}, args...))
}

// scriptKeepFrom does that from a file: keep-from FILE HEAD 'head +(\S+)'
func scriptKeepFrom(ts *testscript.TestScript, _ bool, args []string) {
	file, args := args[0], args[1:]
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile(file))
	if match == nil {
		ts.Fatalf("no match for %s in %s", args[1], file)
	}
	ts.Setenv(args[0], match[1])
}

// scriptDamage changes one byte in the middle of a case's largest blob: damage case
func scriptDamage(ts *testscript.TestScript, _ bool, args []string) {
	blobs, err := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "blobs", "sha256", "*"))
	ts.Check(err)
	var name string
	var largest []byte
	for _, blob := range blobs {
		content, err := os.ReadFile(blob)
		ts.Check(err)
		if len(content) > len(largest) && content[0] != '{' {
			name, largest = blob, content
		}
	}
	largest[len(largest)/2] ^= 1
	ts.Check(os.Remove(name))
	ts.Check(os.WriteFile(name, largest, 0o600))
}

// scriptSigners writes a list of allowed signers, each named for its key's file: signers FILE ana.pub ...
func scriptSigners(ts *testscript.TestScript, _ bool, args []string) {
	var list string
	for _, key := range args[1:] {
		list += strings.TrimSuffix(key, ".pub") + " " + ts.ReadFile(key)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(list), 0o600))
}

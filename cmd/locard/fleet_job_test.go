//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/staged"
)

// A kubernetesJob is the part of a Job that says what runs.
type kubernetesJob struct {
	Spec struct {
		Completions int
		Template    struct {
			Spec struct {
				Containers []struct {
					Command, Args []string
					Env           []struct{ Name, Value string }
				}
			}
		}
	}
}

// run does what one of the Job's pods would, with its volumes in the scratch folder.
func (j kubernetesJob) run(s scratch, label string, index int) (string, error) {
	container := j.Spec.Template.Spec.Containers[0]
	cmd := exec.CommandContext(s.t.Context(), container.Command[0], append(container.Command[1:], container.Args...)...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.path("nobody")}
	for _, variable := range container.Env {
		if filepath.IsAbs(variable.Value) {
			variable.Value = s.path(variable.Value)
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.Env = append(cmd.Env, "RUN="+label, fmt.Sprint("JOB_COMPLETION_INDEX=", index))
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestTheScriptsOfTheKubernetesJobs(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(filepath.Join(testenv.Checkout(), "docs", "fleet-job.yaml"))
	check(err)
	var shards, merge kubernetesJob
	documents := yaml.NewDecoder(bytes.NewReader(text))
	check(documents.Decode(&shards))
	check(documents.Decode(&merge))

	s := scratch{t, t.TempDir()}
	s.acquire(staged.NewHome(staged.Linux))
	if out, err := shards.run(s, "monday", 0); err == nil {
		t.Errorf("a shard with no configuration counts as finished:\n%s", out)
	}
	s.locard("keygen", "key")
	key, err := os.ReadFile(s.path("key.pub"))
	check(err)
	check(os.Mkdir(s.path("config"), 0o700))
	check(os.WriteFile(s.path("config/sources"), []byte("case\n"), 0o600))
	check(os.WriteFile(s.path("config/allowed_signers"), append([]byte("someone "), key...), 0o600))

	// The case is not signed by that key, which must fail the merge and no shard.
	for _, day := range []string{"monday", "tuesday"} {
		var said string
		for i := range shards.Spec.Completions {
			out, err := shards.run(s, day, i)
			check(wrapIf(err, out))
			said += out
		}
		if strings.Contains(said, "1 reused") != (day == "tuesday") {
			t.Errorf("on %s the shards said:\n%s", day, said)
		}
		if out, err := merge.run(s, day, 0); fmt.Sprint(err) != "exit status 3" {
			t.Errorf("on %s the merge ended with %v:\n%s", day, err, out)
		}
	}
}

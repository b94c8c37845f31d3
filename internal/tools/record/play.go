//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/internal/recording"
)

// runLimit is how long one start of a client may take, and one wait for its screen.
const runLimit = 3 * time.Minute

// play runs inside the scratch root. It sets the scene, serves the model, drives the client and writes the truth.
func play(args []string) error {
	if err := checkJailed(); err != nil {
		return err
	}
	s, err := loadScript(args[0])
	if err != nil {
		return err
	}
	if err := setScene(s); err != nil {
		return err
	}
	model := newModel(s.Jobs)
	if err := model.serve(); err != nil {
		return err
	}
	truth := recording.Truth{Client: args[0], Version: versionNumber.FindString(output(slices.Concat(s.Command, []string{"--version"})))}
	captured := ""
	for _, r := range s.Runs {
		argv := slices.Clone(s.Command)
		for _, arg := range r.Args {
			argv = append(argv, strings.ReplaceAll(arg, "$CAPTURED", captured))
		}
		if r.Keys != nil {
			err = errors.Join(err, inTerminal(argv, r.Keys))
		} else if match := regexp.MustCompile(r.Capture).FindStringSubmatch(output(argv)); len(match) > 1 {
			captured = match[1]
		}
		jobs := s.jobsIn(strings.Join(slices.Concat(r.Args, r.Keys), " "))
		truth.Runs = append(truth.Runs, recording.Run{Jobs: jobs, Deleted: r.Deleted})
	}
	truth.Jobs = model.made()
	for name, calls := range s.Jobs {
		if len(truth.Jobs[name]) < len(calls) {
			err = errors.Join(err, fmt.Errorf("the client asked for only %d of the %d calls of the job %s", len(truth.Jobs[name]), len(calls), name))
		}
	}
	text, marshalErr := json.MarshalIndent(truth, "", " ")
	return errors.Join(err, marshalErr, os.WriteFile(filepath.Join(logFolder, "truth.json"), text, 0o644))
}

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

func setScene(s *script) error {
	for name, content := range s.Files {
		name = filepath.Join(homeFolder, name)
		mode := os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), mode)); err != nil {
			return err
		}
	}
	for name, value := range s.Env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	if err := errors.Join(os.Chdir(homeFolder+"/app"), os.Setenv("PWD", homeFolder+"/app")); err != nil {
		return err
	}
	return exec.Command("sh", "-c", "git init -qb main && git add . && git -c user.name=dev -c user.email=dev@example.com commit -qm start").Run()
}

// output runs a command to its end. A client's exit code is no sign of how its calls went, so it is only logged.
func output(argv []string) string {
	ctx, cancel := context.WithTimeout(context.Background(), runLimit)
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.WaitDelay = time.Second // a daemon that it leaves may hold the pipe
	text, err := command.CombinedOutput()
	log.Printf("== %q: %v\n%s", argv, err, text[max(0, len(text)-8000):])
	return string(text)
}

func tmux(args ...string) string {
	text, _ := exec.Command("tmux", append([]string{"-f", "/dev/null"}, args...)...).Output() // it fails once the client has ended
	return string(text)
}

// inTerminal runs a client in tmux and types at it. The last key should end it.
func inTerminal(argv, keys []string) error {
	const pause = 2 * time.Second // clients drop keys that come as they draw
	tmux(append([]string{"new-session", "-d", "-x", "150", "-y", "50"}, argv...)...)
	defer tmux("kill-server")
	screen := func() string { return tmux("capture-pane", "-p") }
	for _, key := range keys {
		switch verb, text, _ := strings.Cut(key, " "); verb {
		case "wait":
			pattern := regexp.MustCompile(text)
			if !await(runLimit, func() bool { return pattern.MatchString(screen()) }) {
				return fmt.Errorf("the screen never showed %q, so the script needs an update:\n%s", text, screen())
			}
		case "say":
			tmux("send-keys", "-l", text)
			time.Sleep(pause)
			tmux("send-keys", "Enter")
		case "press":
			tmux("send-keys", text)
		default:
			return fmt.Errorf("%q is not wait, say or press", key)
		}
		time.Sleep(pause)
	}
	await(30*time.Second, func() bool { return tmux("list-sessions") == "" })
	return nil
}

func await(limit time.Duration, isDone func() bool) bool {
	for end := time.Now().Add(limit); time.Now().Before(end); time.Sleep(time.Second / 2) {
		if isDone() {
			return true
		}
	}
	return false
}

// Package schedule has the system's own scheduler run a command every hour, and
// keeps a record of how those runs went. It knows systemd, cron, launchd and
// Windows Task Scheduler, and can write the definition for any of them anywhere.
package schedule

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locard-dfir/locard/internal/wholefile"
)

// Job is a command to run every hour.
type Job struct {
	// Name tells one machine's jobs apart: letters, digits, - and _.
	Name string
	// Command is the absolute path of a program, then its arguments.
	Command []string
	// Minute is the minute of each hour at which it runs.
	Minute int
}

// File is one file of a definition.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// Account says whose job it is.
type Account struct {
	// System is for a job that runs as the administrator, whoever is logged in.
	System bool
	// Root is the folder that the system's own folders are under; empty for the real ones.
	Root string
	// Home and Config are the user's home and configuration folders.
	Home, Config string
}

// Scheduler is one of the programs that can run a job.
type Scheduler interface {
	// Define returns the files that describe a job, and changes nothing.
	Define(Job) ([]File, error)
	// Install starts running a job, in place of any with the same name.
	Install(context.Context, Job) error
	// Remove stops running the job of that name, which must be installed.
	Remove(ctx context.Context, name string) error
	// Installed reports whether the scheduler has the job of that name.
	Installed(ctx context.Context, name string) (bool, error)
}

// New returns the scheduler of a kind: systemd, cron, launchd or windows.
func New(kind string, account Account) (Scheduler, error) {
	switch strings.ToLower(kind) {
	case "systemd":
		return systemd{account}, nil
	case "cron":
		return cron{}, nil
	case "launchd":
		return launchd{account}, nil
	case "windows":
		return taskScheduler{account}, nil
	}
	return nil, fmt.Errorf("unknown scheduler %q: choose systemd, cron, launchd or windows", kind)
}

// Native returns the kind of scheduler that this machine uses.
func Native() string {
	switch runtime.GOOS {
	case "darwin":
		return "launchd"
	case "windows":
		return "windows"
	}
	// This is the test that sd_booted(3) makes.
	if _, err := os.Stat("/run/systemd/system"); err == nil {
		return "systemd"
	}
	return "cron"
}

const description = "Locard: preserve the records of AI coding agents"

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func checkName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the schedule's name %q must be up to 64 letters, digits, - and _", name)
	}
	return nil
}

func (j Job) check() error {
	if len(j.Command) == 0 || j.Minute < 0 || j.Minute > 59 {
		return errors.New("a job needs a command and a minute from 0 to 59")
	}
	for _, word := range j.Command {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return fmt.Errorf("%q cannot be scheduled: it holds a control character, or is not UTF-8", word)
		}
	}
	return checkName(j.Name)
}

// control runs a scheduler's own program and returns what it printed.
func control(ctx context.Context, input string, command ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), "LC_ALL=C") // crontab's "no crontab" is told from a failure by its words
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.String(), nil
}

// succeeds runs a query whose answer is its exit code.
func succeeds(ctx context.Context, command ...string) (bool, error) {
	_, err := control(ctx, "", command...)
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		return false, nil
	}
	return err == nil, err
}

// place writes files into a folder and then activates them. If that fails, it
// puts back what was there, so that no job seems installed that is not.
func place(folder string, files []File, activate func() error) (err error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(folder, file.Name)
		before, readErr := os.ReadFile(path)
		if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) {
			return readErr
		}
		if err := wholefile.WriteBytes(path, 0o644, []byte(file.Content)); err != nil {
			return err
		}
		defer func() {
			if err != nil && readErr == nil {
				err = errors.Join(err, wholefile.WriteBytes(path, 0o644, before))
			} else if err != nil {
				err = errors.Join(err, os.Remove(path))
			}
		}()
	}
	return activate()
}

func exists(path string) (bool, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func quoteAll(words []string, quote func(string) string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// A plain word means the same to every scheduler and shell without quotes.
var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:=,-]+$`)

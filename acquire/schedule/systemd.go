package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type systemd struct{ Account }

const serviceUnit = `[Unit]
Description=%s

[Service]
Type=oneshot
%sExecStart=%s
Nice=10
IOSchedulingPriority=7
`

// Persistent makes up, at the next start, for a run that was missed while the machine was off.
const timerUnit = `[Unit]
Description=%s, every hour

[Timer]
OnCalendar=*-*-* *:%02d:00
Persistent=true

[Install]
WantedBy=timers.target
`

// In a unit, % starts a specifier and $ a variable, even inside quotes.
var unitEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`, `$`, `$$`)

func unit(name, kind string) string { return "locard-" + name + "." + kind }

func (s systemd) Define(job Job) ([]File, error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	command := job.Command
	// systemd has no way to write these in the program's own path.
	if strings.ContainsAny(command[0], `"'\$`) {
		command = slices.Concat([]string{"/bin/sh", "-c", `exec "$@"`, "sh"}, command)
	}
	line := quoteAll(command, func(word string) string { return `"` + unitEscaper.Replace(word) + `"` })
	account := ""
	if s.System {
		account = "User=root\n" // systemd sets HOME only for a unit that names its user
	}
	return []File{
		{unit(job.Name, "service"), fmt.Sprintf(serviceUnit, description, account, line)},
		{unit(job.Name, "timer"), fmt.Sprintf(timerUnit, description, job.Minute)},
	}, nil
}

func (s systemd) folder() string {
	if s.System {
		return filepath.Join(s.Root, "/etc/systemd/system")
	}
	return filepath.Join(s.Config, "systemd", "user")
}

func (s systemd) systemctl(args ...string) []string {
	if s.System {
		return append([]string{"systemctl"}, args...)
	}
	return append([]string{"systemctl", "--user"}, args...)
}

func (s systemd) Install(ctx context.Context, job Job) error {
	files, err := s.Define(job)
	if err != nil {
		return err
	}
	return place(s.folder(), files, func() error {
		if _, err := control(ctx, "", s.systemctl("daemon-reload")...); err != nil {
			return err
		}
		_, err := control(ctx, "", s.systemctl("enable", "--now", unit(job.Name, "timer"))...)
		return err
	})
}

func (s systemd) Remove(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	if _, err := control(ctx, "", s.systemctl("disable", "--now", unit(name, "timer"))...); err != nil {
		return err
	}
	timerErr := os.Remove(filepath.Join(s.folder(), unit(name, "timer")))
	serviceErr := os.Remove(filepath.Join(s.folder(), unit(name, "service")))
	_, err := control(ctx, "", s.systemctl("daemon-reload")...)
	return errors.Join(timerErr, serviceErr, err)
}

func (s systemd) Installed(_ context.Context, name string) (bool, error) {
	if err := checkName(name); err != nil {
		return false, err
	}
	return exists(filepath.Join(s.folder(), unit(name, "timer")))
}

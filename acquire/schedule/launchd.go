package schedule

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type launchd struct{ Account }

// Unlike StartInterval, a calendar interval that falls during sleep runs on waking.
const propertyList = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>StartCalendarInterval</key>
	<dict>
		<key>Minute</key>
		<integer>%d</integer>
	</dict>
	<key>RunAtLoad</key>
	<true/>
	<key>ProcessType</key>
	<string>Background</string>
</dict>
</plist>
`

func label(name string) string { return "io.github.locard-dfir.locard." + name }

func escapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder never fails
	return escaped.String()
}

func (launchd) Define(job Job) ([]File, error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	var words strings.Builder
	for _, word := range job.Command {
		fmt.Fprintf(&words, "\t\t<string>%s</string>\n", escapeXML(word))
	}
	return []File{{label(job.Name) + ".plist", fmt.Sprintf(propertyList, label(job.Name), &words, job.Minute)}}, nil
}

func (l launchd) path(name string) string {
	if l.System {
		return filepath.Join(l.Root, "/Library/LaunchDaemons", label(name)+".plist")
	}
	return filepath.Join(l.Home, "Library", "LaunchAgents", label(name)+".plist")
}

func (l launchd) domain() string {
	if l.System {
		return "system"
	}
	return fmt.Sprintf("gui/%d", os.Getuid())
}

func (l launchd) unload(ctx context.Context, name string) error {
	service := l.domain() + "/" + label(name)
	loaded, err := succeeds(ctx, "launchctl", "print", service)
	if loaded {
		_, err = control(ctx, "", "launchctl", "bootout", service)
	}
	return err
}

func (l launchd) Install(ctx context.Context, job Job) error {
	files, err := l.Define(job)
	if err != nil {
		return err
	}
	return place(filepath.Dir(l.path(job.Name)), files, func() error {
		if err := l.unload(ctx, job.Name); err != nil {
			return err
		}
		_, err := control(ctx, "", "launchctl", "bootstrap", l.domain(), l.path(job.Name))
		return err
	})
}

func (l launchd) Remove(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	if err := l.unload(ctx, name); err != nil {
		return err
	}
	return os.Remove(l.path(name))
}

func (l launchd) Installed(_ context.Context, name string) (bool, error) {
	if err := checkName(name); err != nil {
		return false, err
	}
	return exists(l.path(name))
}

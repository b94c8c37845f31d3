//go:build unix

package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	hours = 1000
	// Each transcript grows for this many hours, and is acquired after each.
	hoursPerTranscript = 8
)

// replayHistory writes the home's transcripts again over 1,000 hours, and
// acquires them after each into the case "hourly", and at the end into "once".
func (b bench) replayHistory() error {
	if _, err := os.Stat(filepath.Join(b.folder, "once")); err == nil {
		return nil
	}
	var transcripts []string
	err := fs.WalkDir(os.DirFS(b.source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".jsonl") {
			transcripts = append(transcripts, name)
		}
		return err
	})
	for hour := 0; hour < hours && err == nil; hour++ {
		for i, name := range transcripts {
			if age := hour - i*(hours-hoursPerTranscript+1)/len(transcripts); age >= 0 && age < hoursPerTranscript && err == nil {
				err = b.grow(name, age+1)
			}
		}
		if err == nil {
			_, err = b.time(`./locard acquire hourly --home replay --key key`)
		}
	}
	if err == nil {
		_, err = b.time(`./locard acquire once --home replay --key key`)
	}
	return err
}

// grow gives the replayed transcript its share of the original for so many hours.
func (b bench) grow(name string, age int) error {
	whole, err := os.ReadFile(filepath.Join(b.source, name))
	target := filepath.Join(b.folder, "replay", name)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(target, whole[:len(whole)*age/hoursPerTranscript], 0o600)
}

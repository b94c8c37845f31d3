// Package outbox hands alerts on, at least once: to a file that a log shipper follows, and to a webhook.
// An alert is one line of JSON.
package outbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/locard-dfir/locard/internal/wholefile"
)

// Append adds lines to a file, and returns once they are on disk. It opens the file by name each
// time, so the file may be rotated between runs.
func Append(name string, lines []byte) error {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && info.Size() > 0 && len(lines) > 0 {
		last := make([]byte, 1)
		if _, err := file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' { // a full disk cut the last line short
			lines = append([]byte{'\n'}, lines...)
		}
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Sync(), file.Close())
}

// Queue is a folder with a file for each alert that the webhook has not yet taken.
type Queue string

// Add keeps each line until Send has delivered it.
func (q Queue) Add(lines []byte) error {
	if err := os.MkdirAll(string(q), 0o700); err != nil {
		return err
	}
	now := time.Now().UTC().Format("20060102T150405")
	number := 0
	for line := range bytes.Lines(lines) {
		number++
		name := fmt.Sprintf("%s-%06d-%.8x.json", now, number, sha256.Sum256(line))
		if err := wholefile.WriteBytes(filepath.Join(string(q), name), 0o600, line); err != nil {
			return err
		}
	}
	return nil
}

// Send posts the alerts that wait, oldest first, and returns how many were taken. The others wait for the next call.
func (q Queue) Send(ctx context.Context, hook *Webhook) (sent int, err error) {
	entries, _ := os.ReadDir(string(q)) // there is no folder until there is an alert
	var waiting []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			waiting = append(waiting, filepath.Join(string(q), entry.Name()))
		}
	}
	var failure error
	for _, name := range waiting {
		alert, err := os.ReadFile(name)
		if err == nil {
			err = hook.post(ctx, alert)
		}
		if err == nil {
			err = os.Remove(name)
		}
		if err == nil {
			sent++
			continue
		}
		failure = err
		// One alert that the receiver will not take must not hold back the others.
		if refused, ok := errors.AsType[refusal](err); !ok || !refused.isOfThisAlert() {
			break
		}
	}
	if failure != nil {
		return sent, fmt.Errorf("%w; %d of the alerts wait in %s", failure, len(waiting)-sent, q)
	}
	return sent, nil
}

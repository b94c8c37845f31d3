// Package disclose cuts a smaller case out of a larger one, for a reader who may see only some sessions,
// a project or an incident, and later proves that the extract is faithful to the original.
//
// An extract is an ordinary case. Its acquisitions replay the versions that were chosen, and a
// custody event then signs a [bundle.Disclosure], which says how each was cut from the original.
package disclose

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// Options says what to disclose, and who signs for it.
type Options struct {
	Choice
	// Mask replaces each secret, in names and in content, with [REDACTED:type].
	Mask bool
	// Recipients are age or SSH public keys to encrypt the extract to.
	Recipients []string
	// Receipt gives the operator, the collector, the tool, the command, and any case number and reason.
	Receipt bundle.Receipt
	// Signer signs acquisitions and a custody event, so a list of signers must allow it both.
	Signer ssh.Signer
}

// Result is what Write made.
type Result struct {
	Head      *bundle.Event
	Statement *bundle.Disclosure
	// Inseparable names the files that hold something chosen, and were left out because it cannot be cut from the rest.
	Inseparable []string
}

// Write makes the extract in a new folder. The original must have passed Check, and analysis must be a
// masked analysis of all of it, with its timeline. If Write fails, there is no folder.
func Write(ctx context.Context, original *bundle.Case, analysis *analyze.Result, folder string, options Options) (*Result, error) {
	switch _, err := os.Lstat(folder); {
	case err == nil:
		return nil, fmt.Errorf("%s exists, and an extract is written only to a new folder", folder)
	case options.Signer == nil:
		return nil, errors.New("an extract needs a key, since its signer vouches for what was left out")
	case len(original.Faults()) > 0:
		return nil, fmt.Errorf("the original is %w: %w", bundle.ErrDamaged, original.Faults()[0])
	}
	chosen, err := choose(analysis, options.Choice)
	if err != nil {
		return nil, err
	}
	if err := chosen.checkProjects(); err != nil {
		return nil, err
	}
	p, err := newPlan(ctx, original, analysis, chosen)
	if err != nil {
		return nil, err
	}
	w := &writer{plan: p, options: options}
	if options.Mask {
		if w.masker, err = learnSecrets(p); err != nil {
			return nil, err
		}
	}
	return w.writeBeside(filepath.Clean(folder))
}

type writer struct {
	*plan
	options   Options
	masker    *masker // nil leaves secrets as they are
	statement *bundle.Disclosure
}

// writeBeside builds the extract in a hidden folder, and gives it its name only when it is whole.
func (w *writer) writeBeside(folder string) (*Result, error) {
	staging := filepath.Join(filepath.Dir(folder), "."+filepath.Base(folder)+".disclosing")
	if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(staging, 0o700)); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(staging) }() // the next run tries again
	staged := filepath.Join(staging, "case")
	head, err := w.write(staged)
	if err != nil {
		return nil, err
	}
	if err := os.Rename(staged, folder); err != nil {
		return nil, err
	}
	return &Result{Head: head, Statement: w.statement, Inseparable: w.inseparable}, nil
}

func (w *writer) write(path string) (_ *bundle.Event, err error) {
	w.statement = w.describe(w.options.Mask)
	if len(w.statement.Events) >= bundle.MaxVolumeEvents {
		return nil, fmt.Errorf("the chosen files changed in more than %d acquisitions; choose less", bundle.MaxVolumeEvents-1)
	}
	for i, event := range w.statement.Events {
		if err := w.replay(path, event, i+1); err != nil {
			return nil, err
		}
	}
	attachment, err := w.statement.Attachment()
	if err != nil {
		return nil, err
	}
	custody, err := bundle.Append(w.ctx, path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, custody.Close()) }()
	receipt := w.options.Receipt
	receipt.Kind, receipt.Custody = bundle.EventCustody, &bundle.Custody{Purpose: "The statement of what was disclosed, left out and masked"}
	return custody.Record(w.ctx, receipt, w.options.Signer, attachment)
}

// replay writes the extract's event that stands for one of the original's.
func (w *writer) replay(path string, originalEvent, event int) (err error) {
	a, err := bundle.BeginAcquisition(w.ctx, path, bundle.AcquisitionOptions{Recipients: w.options.Recipients, ReadAll: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	for _, part := range w.parts {
		if part.event == originalEvent {
			if err := w.store(a, part, event); err != nil {
				return fmt.Errorf("%s: %w", safetext.Mask(part.file.Name()), err)
			}
		}
	}
	for _, gone := range w.vanished {
		if gone.Event == originalEvent {
			if err := a.Vanish(w.masker.record(gone)); err != nil {
				return err
			}
		}
	}
	receipt := w.options.Receipt
	receipt.Subject = subjectOf(w.original)
	receipt.Reason = strings.TrimSuffix(w.statement.Reason()+"; "+receipt.Reason, "; ")
	sources, roots := w.places()
	_, err = a.Commit(receipt, w.options.Signer, sources, w.masker.roots(roots))
	return err
}

func (w *writer) store(a *bundle.Acquisition, part *part, event int) error {
	entry := part.cut
	record := w.masker.record(part.file)
	entry.Name = record.Name()
	entry.Event = event
	isSame := func(f bundle.DisclosedFile) bool { return f.Name == entry.Name && f.Event == event }
	if record.Path != part.file.Path && slices.ContainsFunc(w.statement.Files, isSame) {
		return errors.New("two files have this name once it is masked")
	}
	content, err := part.content(w.plan, func(data []byte) []byte {
		masked, n := w.masker.mask(data)
		entry.Masks += n
		return masked
	})
	if err != nil {
		return err
	}
	w.statement.Files = append(w.statement.Files, entry)
	record.Size = int64(len(content))
	return a.Store(record, bytes.NewReader(content), part.isUnstable)
}

// bare returns what an extract keeps of a record: where the file was, what it is, and its metadata on the host.
func bare(f *bundle.File) *bundle.File {
	return &bundle.File{
		Source: f.Source, Path: f.Path, Root: f.Root, As: f.As, User: f.User, Agent: f.Agent, Kind: f.Kind, Scope: f.Scope, Type: f.Type,
		Mode: f.Mode, Owner: f.Owner, Modified: f.Modified, Changed: f.Changed, Born: f.Born, Inode: f.Inode, Links: f.Links, Error: f.Error,
	}
}

func subjectOf(c *bundle.Case) string {
	for _, event := range c.Events {
		if event.Receipt != nil && event.Receipt.Kind == bundle.EventAcquire {
			return event.Receipt.Subject
		}
	}
	return ""
}

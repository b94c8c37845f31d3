package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/registry"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

// An examiner turns cases into records. It is safe on many goroutines.
type examiner struct {
	Options
	rules    []digest.Digest
	previous map[string]*record
	listing  listing
	out      *output
	reused   atomic.Int64
}

// examine returns a target's record, or why it is skipped, or neither for a later volume of another target.
func (e *examiner) examine(ctx context.Context, t target) (r *record, skipped string) {
	r = unread(t.name, Unreadable, "")
	defer func() {
		if cause := recover(); cause != nil {
			r.fail(Unreadable, fmt.Sprintf("a fault in Locard stopped the work on this case: %v", cause))
		}
	}()
	if e.isLaterVolume(ctx, t) {
		return nil, ""
	}
	err := e.fetchAndRead(ctx, t, r)
	switch {
	case err == nil:
	case errors.Is(err, registry.ErrNotACase) && t.found:
		return nil, "the tag holds something other than a case"
	case errors.Is(err, bundle.ErrUnknownFormat):
		r.fail(UnknownFormat, e.describe(t, err))
		r.UnknownFormat = true
	case errors.Is(err, bundle.ErrDamaged):
		r.fail(Damaged, e.describe(t, err))
		r.Intact.Claim = verify.Claim{Status: verify.No, Reason: r.Problem}
	default:
		r.fail(Unreadable, e.describe(t, err))
	}
	return r, ""
}

func (e *examiner) describe(t target, err error) string {
	return strings.ReplaceAll(t.describe(err), e.out.folder+string(filepath.Separator), "")
}

// isLaterVolume reports whether reading the target before this one leads on to it.
// A name is not enough to go by: 10.0.0.2 may be a host.
func (e *examiner) isLaterVolume(ctx context.Context, t target) bool {
	suffix := filepath.Ext(t.place)
	number, err := strconv.Atoi(strings.TrimPrefix(suffix, "."))
	before := bundle.VolumeName(strings.TrimSuffix(t.place, suffix), number-1)
	if err != nil || number < 2 || !e.listing.places[before] {
		return false
	}
	if t.remote {
		own, err := e.Registry.State(ctx, t.place)
		if err != nil {
			return false
		}
		whole, err := e.Registry.State(ctx, before)
		return err == nil && slices.Contains(whole.Indexes[1:], own.Indexes[0])
	}
	c, err := bundle.Open(before)
	if err != nil {
		return false
	}
	defer c.Close()
	return slices.ContainsFunc(c.Volumes, func(v *bundle.Volume) bool { return v.Path == t.place })
}

func (e *examiner) fetchAndRead(ctx context.Context, t target, r *record) error {
	if !t.remote {
		return e.read(ctx, t.place, r)
	}
	scratch := e.out.scratch(t.name)
	defer func() { _ = os.RemoveAll(scratch) }() // closing the output tries again, and reports a failure
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	pulled := filepath.Join(scratch, "case")
	if _, err := e.Registry.Pull(ctx, t.place, pulled); err != nil {
		if errors.Is(err, bundle.ErrDamaged) || errors.Is(err, bundle.ErrUnknownFormat) {
			state, _ := e.Registry.State(ctx, t.place) // the head is given where it can be had
			r.Head = state.Head
		}
		return err
	}
	return e.read(ctx, firstVolume(pulled), r)
}

// firstVolume finds where a pull began, since a reference may name a later volume.
func firstVolume(base string) string {
	entries, _ := os.ReadDir(filepath.Dir(base)) // opening the case reports what is wrong
	var numbers []int
	for _, entry := range entries {
		if entry.Name() == filepath.Base(base) && isCaseFolder(base) {
			return base
		} else if n, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), filepath.Base(base)+".")); err == nil {
			numbers = append(numbers, n)
		}
	}
	if len(numbers) == 0 {
		return base
	}
	return bundle.VolumeName(base, slices.Min(numbers))
}

// read checks every byte on every run: an unchanged head says nothing of the blobs below it.
func (e *examiner) read(ctx context.Context, path string, r *record) error {
	c, err := bundle.Open(path, e.Identities...)
	if _, absent := os.Stat(path); errors.Is(err, fs.ErrNotExist) && absent == nil && isCaseFolder(path) {
		return fmt.Errorf("the case is %w: its index.json is missing", bundle.ErrDamaged)
	} else if err != nil {
		return err
	}
	defer c.Close()
	verdict, err := verify.Check(ctx, c, e.Verify)
	if err != nil {
		return err
	}
	r.Verdict = *verdict
	switch {
	case verdict.Intact.Status == verify.No:
		r.fail(Damaged, describeFaults(verdict.Intact))
		return nil
	case verdict.UnknownFormat:
		r.fail(UnknownFormat, verdict.Intact.Reason)
		return nil
	}
	r.Chain = chainOf(c)
	switch sealed := verdict.Intact.Sealed; {
	case len(sealed) > 0 && len(e.Identities) > 0:
		r.fail(Unreadable, fmt.Sprintf("no identity given opens event %d", sealed[0]))
	case len(sealed) > 0:
		r.fail(Encrypted, "the case is encrypted: its stored bytes are intact, and its content was neither checked nor analyzed")
	default:
		return e.analyze(ctx, c, r)
	}
	return nil
}

func describeFaults(intact verify.Intact) string {
	if len(intact.Faults) == 0 {
		return intact.Reason
	}
	return intact.Reason + "; first, " + intact.Faults[0].Error()
}

func (e *examiner) analyze(ctx context.Context, c *bundle.Case, r *record) error {
	// The verdict has the head. The rest of it counts too, since the case's reports state it.
	inputs, err := json.Marshal([]any{r.Verdict, e.rules, e.Version})
	if err != nil {
		return err
	}
	key := digest.FromBytes(inputs)
	if old := e.previous[r.Name]; old != nil && old.Profile != nil && old.Profile.Key == key && e.out.adopt(e.Previous, old) == nil {
		r.Outcome, r.Profile = Analyzed, old.Profile
		e.reused.Add(1)
		return nil
	}
	result, err := analyze.Run(ctx, c, analyze.Options{RuleFiles: e.RuleFiles})
	if err != nil {
		return err
	}
	defer result.Close()
	p := profileOf(result)
	p.Key = key
	p.Files, err = e.out.writeCase(r.Name, func(folder string) error { return e.Renderer.WriteCase(ctx, folder, result, &r.Verdict) })
	if err == nil {
		r.Outcome, r.Profile = Analyzed, p
	}
	return err
}

// unread returns the record of a case of which nothing is known.
func unread(name string, outcome Outcome, problem string) *record {
	unchecked := verify.Claim{Status: verify.NotChecked, Reason: "the case could not be read"}
	r := &record{Name: name, Verdict: verify.Verdict{
		Intact:    verify.Intact{Claim: unchecked},
		Authentic: verify.Authentic{Claim: unchecked, Runs: []verify.Run{}},
		Anchored:  verify.Anchored{Claim: unchecked, Anchors: []verify.Anchor{}},
		Notes:     []string{},
	}}
	r.fail(outcome, problem)
	return r
}

func (r *record) fail(outcome Outcome, problem string) {
	r.Outcome, r.Problem, r.Profile = outcome, safetext.Excerpt(problem, textSize), nil
}

// digestRules refuses faulty rules at once, rather than once for each case.
func digestRules(files []string) (digests []digest.Digest, err error) {
	if _, err := analyze.Detectors(files...); err != nil {
		return nil, err
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		digests = append(digests, digest.FromBytes(text))
	}
	return digests, nil
}

package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/registry"
	"github.com/locard-dfir/locard/fleet/internal/sources"
	"github.com/locard-dfir/locard/internal/marks"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

// An examiner turns cases into records. It is safe on many goroutines.
type examiner struct {
	Options
	rules    []digest.Digest
	previous map[string]*record
	listing  sources.Listing
	out      *output
	reused   atomic.Int64
}

// examine returns a target's record, or why it is skipped, or neither for a later volume of another target.
func (e *examiner) examine(ctx context.Context, t sources.Target) (r *record, skipped string) {
	r = unread(t.Name, Unreadable, "")
	defer func() {
		if cause := recover(); cause != nil {
			r.fail(Unreadable, fmt.Sprintf("a fault in Locard stopped the work on this case: %v", cause))
		}
	}()
	if e.listing.IsLaterVolume(ctx, e.Registry, t) {
		return nil, ""
	}
	err := e.fetchAndRead(ctx, t, r)
	switch {
	case err == nil:
	case errors.Is(err, registry.ErrNotACase) && t.Found:
		return nil, "the tag holds something other than a case"
	default:
		r.fail(outcomeOf(err), e.describe(t, err))
		r.UnknownFormat = r.Outcome == UnknownFormat
		if r.Outcome == Damaged {
			r.Intact.Claim = verify.Claim{Status: verify.No, Reason: r.Problem}
		}
	}
	return r, ""
}

func (e *examiner) describe(t sources.Target, err error) string {
	return strings.ReplaceAll(t.Describe(err), e.out.folder+string(filepath.Separator), "")
}

func (e *examiner) fetchAndRead(ctx context.Context, t sources.Target, r *record) error {
	if !t.Remote {
		return e.read(ctx, t.Place, r)
	}
	path, err := sources.Pull(ctx, e.Registry, t.Place, e.out.takeOverCopy(e.Previous, t.Name))
	if errors.Is(err, bundle.ErrDamaged) || errors.Is(err, bundle.ErrUnknownFormat) {
		state, _ := e.Registry.State(ctx, t.Place) // the head is given where it can be had
		r.Head = state.Head
	}
	if err != nil {
		return err
	}
	return e.read(ctx, path, r)
}

// read hashes every blob on every run: an unchanged head says nothing of the blobs below it.
func (e *examiner) read(ctx context.Context, path string, r *record) error {
	c, err := sources.Open(path, e.Identities)
	if err != nil {
		return err
	}
	defer c.Close()
	options := e.Verify
	if e.Previous != "" {
		index := analyze.OpenIndex(reportFolder(e.Previous, r.Name), c)
		options.Unpacked = index.Checked()
		if err := index.Close(); err != nil {
			return err
		}
	}
	verdict, err := verify.Check(ctx, c, options)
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
	old := e.previous[r.Name]
	unchanged := old != nil && old.Profile != nil && old.Profile.Key == key
	// Reports that call anything new are out of date once there has been another run.
	if unchanged && old.Profile.AllSeen && e.out.adopt(e.Previous, old) == nil {
		r.Profile = old.Profile
	} else if r.Profile, err = e.writeReports(ctx, c, r); err != nil {
		return err
	}
	r.Outcome, r.Profile.Key = Analyzed, key
	if unchanged {
		e.reused.Add(1)
	}
	return nil
}

func (e *examiner) writeReports(ctx context.Context, c *bundle.Case, r *record) (_ *profile, err error) {
	options := analyze.Options{RuleFiles: e.RuleFiles, Previous: e.previousFindings(r), KeepCase: true}
	options.Marks, _ = marks.Of(c, &r.Verdict) // a mark that cannot be read sets nothing aside
	folder, err := e.out.prepareReports(e.Previous, r.Name)
	if err != nil {
		return nil, err
	}
	options.Index = analyze.OpenIndex(folder, c)
	defer func() { err = errors.Join(err, options.Index.Close()) }()
	options.Index.NoteChecked(c)
	result, err := analyze.Run(ctx, c, options)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	if err := e.Renderer.WriteCase(ctx, folder, result, &r.Verdict); err != nil {
		return nil, err
	}
	p := profileOf(result)
	p.Files, err = digestReports(folder)
	return p, err
}

// previousFindings returns nil if the run compares nothing. Where the previous run has no
// sound list for the case, every finding is new: an alert too many is better than one too few.
func (e *examiner) previousFindings(r *record) *analyze.Previous {
	if e.Previous == "" && e.FailOnNew == 0 {
		return nil
	}
	old := e.previous[r.Name]
	if old == nil || old.Profile == nil || old.CaseID != r.CaseID {
		return new(analyze.Previous)
	}
	text, err := os.ReadFile(filepath.Join(reportFolder(e.Previous, r.Name), findingsName))
	if err != nil || digest.FromBytes(text) != old.Profile.Files[findingsName] {
		return new(analyze.Previous)
	}
	previous, err := analyze.ReadPrevious(bytes.NewReader(text))
	if err != nil {
		return new(analyze.Previous)
	}
	return previous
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

package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"filippo.io/age"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/hunt"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/registry"
	"github.com/locard-dfir/locard/fleet/internal/sources"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/verify"
)

// HuntOptions adjust a hunt. Only Indicators are required.
type HuntOptions struct {
	Indicators []hunt.Indicator
	// Since is from when the evidence must reach for a host to be cleared. Earlier hits count all the same.
	Since      time.Time
	Verify     verify.Options
	Identities []age.Identity
	Registry   *registry.Client
	// Previous is the output folder of a fleet's run, whose indexes and pulled cases spare most of the work.
	Previous string
	// Progress is told of each case that is done.
	Progress func(done, total int)
}

// A HuntReport says of each host whether it met the indicators. It is what hunt.json holds.
type HuntReport struct {
	Since      time.Time        `json:"since,omitzero"`
	Indicators []hunt.Indicator `json:"indicators"`
	Hosts      []*HuntedHost    `json:"hosts"` // the closest first
	// Rotate is what the hosts on which an indicator ran or is present show exposed.
	Rotate  []*Rotation `json:"rotate"`
	Skipped []Remark    `json:"skipped"`
	// Note says what a hunt does not look at.
	Note string `json:"note"`
}

const huntNote = "Locard sees what agents did, and their configuration. It does not read a project's lockfiles: " +
	"for those, run a dependency scanner such as OSV-Scanner."

// A HuntedHost is the answer for one host.
type HuntedHost struct {
	// Name is that of its case, and Subject the name that the case gives the machine.
	Name    string      `json:"name"`
	Subject string      `json:"subject"`
	Status  hunt.Status `json:"status"`
	Hits    []hunt.Hit  `json:"hits"`
	// Doubts say why the evidence could not clear the host. With a hit, they say that there may be more.
	Doubts []string `json:"doubts"`
	// From and To are how far its transcripts reach.
	From     time.Time `json:"evidence_from,omitzero"`
	To       time.Time `json:"evidence_to,omitzero"`
	Sessions int       `json:"sessions"`

	Outcome Outcome `json:"outcome"`
	Head    string  `json:"head,omitempty"`
	// Unmet lists the checks that the caller required, and that the case did not pass.
	Unmet []verify.CheckName `json:"unmet,omitempty"`

	caseID string
	rotate []analyze.UrgentItem
}

// Hunt looks for indicators in the cases of the sources, which are as for Run. It needs a folder
// for the cases that it pulls, and leaves nothing there. A case that fails is part of the report.
func Hunt(ctx context.Context, given []string, folder string, options HuntOptions) (*HuntReport, error) {
	if len(options.Indicators) == 0 {
		return nil, errors.New("there is no indicator to look for")
	}
	options.Registry = cmp.Or(options.Registry, registry.NewClient(registry.Options{}))
	h := &hunter{options, &output{folder: filepath.Join(folder, scratchName+"-hunt")}}
	defer func() { _ = os.RemoveAll(h.scratch.folder) }() // the next hunt clears what is left

	listing := sources.List(ctx, options.Registry, given)
	r := &HuntReport{Since: options.Since, Indicators: options.Indicators, Skipped: []Remark{}, Note: huntNote}
	for _, skipped := range listing.Skipped {
		r.Skipped = append(r.Skipped, Remark(skipped))
	}
	var hosts []*HuntedHost
	for _, failed := range listing.Failed {
		hosts = append(hosts, unhunted(failed.Name, Unreadable, failed.Reason))
	}
	// One case at a time is enough, since its analysis and its search each use every core.
	for n, t := range listing.Targets {
		if !listing.IsLaterVolume(ctx, options.Registry, t) {
			host, err := h.huntIn(ctx, t)
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case errors.Is(err, registry.ErrNotACase) && t.Found:
				r.Skipped = append(r.Skipped, Remark{t.Name, "the tag holds something other than a case"})
			case err != nil:
				hosts = append(hosts, unhunted(t.Name, outcomeOf(err), t.Describe(err)))
			default:
				hosts = append(hosts, host)
			}
		}
		if options.Progress != nil {
			options.Progress(n+1, len(listing.Targets))
		}
	}
	r.Hosts = oneForEachHost(hosts)
	var rotations Rotations
	for _, host := range r.Hosts {
		if host.Status == hunt.Ran || host.Status == hunt.Present {
			rotations.Add(host.Name, host.rotate)
		}
	}
	r.Rotate = rotations.List()
	return r, nil
}

func outcomeOf(err error) Outcome {
	switch {
	case errors.Is(err, bundle.ErrUnknownFormat):
		return UnknownFormat
	case errors.Is(err, bundle.ErrDamaged):
		return Damaged
	case errors.Is(err, bundle.ErrEncrypted):
		return Encrypted
	}
	return Unreadable
}

func unhunted(name string, outcome Outcome, problem string) *HuntedHost {
	doubt := "it could not be searched: " + safetext.Excerpt(problem, textSize)
	return &HuntedHost{Name: name, Status: hunt.Inconclusive, Outcome: outcome, Hits: []hunt.Hit{}, Doubts: []string{doubt}}
}

// oneForEachHost keeps, of the copies and branches of one case, the one with the closest answer. Only a
// copy that was read whole and cleared gives way to another, so no doubt is lost.
func oneForEachHost(all []*HuntedHost) []*HuntedHost {
	slices.SortStableFunc(all, func(a, b *HuntedHost) int {
		return cmp.Or(a.Status.Compare(b.Status), b.To.Compare(a.To), cmp.Compare(a.Name, b.Name))
	})
	kept := []*HuntedHost{}
	seen := map[string]bool{}
	for _, host := range all {
		if key := host.caseID + " " + host.Subject; host.caseID == "" || !seen[key] || host.Outcome != Analyzed || host.Unmet != nil {
			seen[key] = true
			kept = append(kept, host)
		}
	}
	return kept
}

type hunter struct {
	HuntOptions
	scratch *output
}

func (h *hunter) huntIn(ctx context.Context, t sources.Target) (_ *HuntedHost, err error) {
	_ = os.RemoveAll(h.scratch.folder) // what stays of the case before is never read
	path := t.Place
	if t.Remote {
		if path, err = sources.Pull(ctx, h.Registry, t.Place, h.scratch.takeOverCopy(h.Previous, t.Name)); err != nil {
			return nil, err
		}
	}
	c, err := sources.Open(path, h.Identities)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	indexFolder := ""
	if h.Previous != "" {
		if indexFolder, err = h.scratch.prepareReports(h.Previous, t.Name); err != nil {
			return nil, err
		}
	}
	index := analyze.OpenIndex(indexFolder, c)
	defer func() { err = errors.Join(err, index.Close()) }()
	checking := h.Verify
	checking.Unpacked = index.Checked()
	verdict, err := verify.Check(ctx, c, checking)
	if err != nil {
		return nil, err
	}
	// What is still good in a damaged case can show a hit, though it cannot clear the host.
	result, err := analyze.Run(ctx, c, analyze.Options{NoTimeline: true, Index: index})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	answer, err := hunt.Run(ctx, c, result, h.Indicators)
	if err != nil {
		return nil, err
	}
	return h.answerFor(t.Name, c, verdict, result, answer), nil
}

func (h *hunter) answerFor(name string, c *bundle.Case, verdict *verify.Verdict, result *analyze.Result, answer *hunt.Answer) *HuntedHost {
	summary := &result.Summary
	host := &HuntedHost{
		Name: name, Subject: summary.Host, Hits: answer.Hits, Doubts: []string{}, Sessions: summary.Sessions, Outcome: Analyzed,
		Head: summary.Head, From: evidenceFrom(c, summary), To: summary.LastAcquired, caseID: verdict.CaseID, rotate: result.Triage.ToRotate(),
	}
	if summary.Damaged {
		host.Outcome = Damaged
	}
	for _, condition := range verdict.Unmet() {
		host.Unmet = append(host.Unmet, condition.Name)
		host.Doubts = append(host.Doubts, condition.Error())
	}
	for _, unread := range shortened(summary.Conclusion).Unread {
		host.Doubts = append(host.Doubts, describeUnread(unread.Path, unread.Reason))
	}
	for _, gap := range answer.NotSearched {
		if (gap.Kind == "damaged" || gap.Kind == "over_limit") && len(host.Doubts) == 0 {
			host.Doubts = append(host.Doubts, describeUnread(gap.Cite.Place(), gap.Reason))
		}
	}
	if summary.Sessions+summary.Components+summary.SettingsFiles+summary.HistoryPrompts == 0 {
		host.Doubts = append(host.Doubts, "the case holds no session and no agent's settings")
	}
	// Advisories often give a file's digests of all three kinds, and then the SHA-256 one has been checked.
	if slices.ContainsFunc(h.Indicators, func(i hunt.Indicator) bool { return i.IsOtherDigest() }) &&
		!slices.ContainsFunc(h.Indicators, func(i hunt.Indicator) bool { return i.Type == "sha256" }) {
		host.Doubts = append(host.Doubts, "its files cannot be compared with an MD5 or SHA-1 digest; give the SHA-256 one")
	}
	if !h.Since.IsZero() && host.From.After(h.Since) {
		host.Doubts = append(host.Doubts, fmt.Sprintf("its evidence starts on %s, after --since", host.From.Format(time.DateOnly)))
	}
	if !h.Since.IsZero() && host.To.Before(h.Since) {
		host.Doubts = append(host.Doubts, fmt.Sprintf("it was last acquired on %s, before --since", host.To.Format(time.DateOnly)))
	}
	switch {
	case len(host.Hits) > 0:
		host.Status = host.Hits[0].Status
	case len(host.Doubts) > 0:
		host.Status = hunt.Inconclusive
	default:
		host.Status = hunt.None
	}
	return host
}

func describeUnread(path, reason string) string {
	if path == "" {
		return reason
	}
	return path + " was not read: " + reason
}

// evidenceFrom returns the time of the oldest transcript, or of the first acquisition if that is earlier.
// A prompt history reaches further back, but does not say what was run.
func evidenceFrom(c *bundle.Case, summary *analyze.Summary) time.Time {
	from := summary.LastAcquired
	for _, event := range c.Events {
		if event.Receipt != nil && event.Receipt.Kind == bundle.EventAcquire && event.Receipt.Started.Before(from) {
			from = event.Receipt.Started.UTC()
		}
	}
	for _, kept := range summary.Coverage.Retention {
		if kept.Kind == "transcripts" && !kept.Oldest.IsZero() && kept.Oldest.Before(from) {
			from = kept.Oldest
		}
	}
	return from
}

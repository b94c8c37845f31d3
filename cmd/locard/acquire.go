package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/anchor/stamps"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
)

// acquireFlags are shared by every command that acquires.
type acquireFlags struct {
	receiptFlags
	sources            acquire.Sources
	includeLists       []string
	includeCredentials bool
	findProjects       bool
	host, minFree      string
	encryptTo          []string
	storage            bundle.AcquisitionOptions
}

func (f *acquireFlags) register(cmd *cobra.Command) {
	f.receiptFlags.register(cmd)
	f.registerSources(cmd)
	f.registerStorage(cmd)
}

func (f *acquireFlags) registerSources(cmd *cobra.Command) {
	defer underHeading(cmd, sourceFlags)()
	flags := cmd.Flags()
	flags.StringArrayVar(&f.sources.Homes, "home", nil,
		"acquire the home folder in `DIR`, or in a zip or tar archive, of any system (repeatable)")
	flags.StringArrayVar(&f.sources.Roots, "root", nil,
		"acquire all users of the mounted image or collector's output in `DIR`, or in a zip or tar archive (repeatable)")
	flags.BoolVar(&f.sources.AllUsers, "all-users", false, "acquire all users of this machine")
	flags.StringArrayVar(&f.sources.ClaudeDirs, "claude-dir", nil,
		"acquire the Claude Code folder `DIR`, and the .claude.json beside it (repeatable)")
	flags.StringArrayVar(&f.sources.CodexDirs, "codex-dir", nil, "acquire the Codex folder `DIR` (repeatable)")
	flags.StringArrayVar(&f.sources.Projects, "project", nil, "acquire the agent files of the project in `DIR` (repeatable)")
	flags.StringArrayVar(&f.includeLists, "include", nil, "acquire the further paths that `FILE` lists, one a line (repeatable)")
	flags.BoolVar(&f.findProjects, "find-projects", false, "also search the homes for agent files in projects that no agent has opened")
	flags.BoolVar(&f.includeCredentials, "include-credentials", false,
		"store files that hold live credentials, rather than withholding them")
	flags.StringVar(&f.host, "host", "",
		"`NAME` of the machine that the evidence is about (default: this one, the one that a collector names, or else the case's name)")
}

func (f *acquireFlags) registerStorage(cmd *cobra.Command) {
	defer underHeading(cmd, storageFlags)()
	flags := cmd.Flags()
	flags.StringArrayVar(&f.encryptTo, "encrypt-to", nil, "encrypt to this age or SSH public `KEY`, or file of keys (repeatable)")
	flags.StringVar(&f.minFree, "min-free", "0",
		"stop, and keep nothing of this run, if less than `SIZE` is free on the case's disk, such as 2GB")
	flags.BoolVar(&f.storage.ReadAll, "read-all", false, "read every file and record an event, even if nothing has changed")
	flags.BoolVar(&f.storage.NewVolume, "new-volume", false, "start the case's next volume now")
	flags.IntVar(&f.storage.VolumeEvents, "volume-events", bundle.MaxVolumeEvents,
		"start the next volume once the last has `N` events, to stay within a registry's limit")
}

// options checks the flags and reads the files that they name.
func (f *acquireFlags) options(cmd *cobra.Command) (options acquire.Options, err error) {
	_, account := currentUser()
	options = acquire.Options{
		Sources: f.sources, Machine: acquire.ThisMachine(account), Storage: f.storage,
		IncludeCredentials: f.includeCredentials, FindProjects: f.findProjects,
		Receipt: func() bundle.Receipt {
			receipt := f.receipt()
			receipt.Subject = f.host
			return receipt
		},
	}
	if n := f.storage.VolumeEvents; n < 1 || n > bundle.MaxVolumeEvents {
		return options, fmt.Errorf("--volume-events %d is not between 1 and %d", n, bundle.MaxVolumeEvents)
	}
	if options.MinFree, err = humanize.ParseBytes(f.minFree); err != nil {
		return options, fmt.Errorf("--min-free %q is not a size, such as 2GB", f.minFree)
	}
	for _, list := range f.includeLists {
		paths, err := readLines(list)
		if err != nil {
			return options, fmt.Errorf("--include: %w", err)
		}
		options.Sources.Include = append(options.Sources.Include, paths...)
	}
	s := options.Sources
	named := slices.Concat(s.Include, s.Homes, s.Roots, s.ClaudeDirs, s.CodexDirs, s.Projects)
	if len(f.includeLists) > 0 && !s.AllUsers && len(named) == 0 {
		return options, fmt.Errorf("--include %s lists no path, and no other source is named", f.includeLists[0])
	}
	if options.Storage.Recipients, err = readRecipients(f.encryptTo); err != nil {
		return options, err
	}
	options.Signer, err = f.signer(cmd)
	return options, err
}

// run acquires into a case and prints the warnings. exclude names folders that the command itself writes to.
func (f *acquireFlags) run(cmd *cobra.Command, casePath string, exclude ...string) (*acquire.Result, error) {
	options, err := f.options(cmd)
	if err != nil {
		return nil, err
	}
	var done func()
	options.Exclude = exclude
	options.Progress, done = startProgress("acquiring", -1)
	result, err := acquire.Run(cmd.Context(), casePath, options)
	done()
	if err != nil {
		return nil, err
	}
	warnOfGaps(cmd, result)
	if options.Signer == nil && result.Recorded {
		tell(cmd, "note: no key was given, so a throw-away key signed, which proves no identity. 'locard keygen' makes one for --key.")
	}
	return result, nil
}

func placeOf(root bundle.Root) string { return strings.TrimSuffix(root.Source+"/"+root.Path, "/") }

// unreadablePlaces returns the files and folders that could not be read, each with the cause.
func unreadablePlaces(result *acquire.Result) []string {
	places := slices.Clone(result.Unreadable)
	for _, root := range result.Roots {
		if root.State == bundle.RootUnreadable {
			places = append(places, placeOf(root)+": "+root.Detail)
		}
	}
	return places
}

func warnOfGaps(cmd *cobra.Command, result *acquire.Result) {
	var outside []string
	for _, root := range result.Roots {
		switch place := placeOf(root); {
		case root.State == bundle.RootNotCollected && root.HostPath != "":
			outside = append(outside, root.HostPath+": "+root.Detail)
		case root.State == bundle.RootNotCollected:
			outside = append(outside, place+": "+root.Detail)
		case root.State == bundle.RootAbsent && root.Scope == bundle.ScopeIncluded:
			outside = append(outside, root.HostPath+": there is no such file")
		case root.State == bundle.RootExamined && root.Origin == "moved":
			tell(cmd, "note: found a moved %s store at %s (%s)", root.Agent, place, root.Detail)
		}
	}
	for _, collection := range result.Collections {
		tellList(cmd, "warning: "+collection.Collector+"'s metadata could not all be read, so some times may be those of the copy", collection.Problems)
		if subject := result.Head.Receipt.Subject; collection.Host != "" && !strings.EqualFold(collection.Host, subject) {
			tell(cmd, "note: %s names the machine %s, and this case is about %s", collection.Collector, collection.Host, subject)
		}
	}
	if result.StateLost {
		tell(cmd, "note: this host's copy of the encrypted inventory was gone, so a new volume was started.")
	}
	tellList(cmd, "warning: could not be read", unreadablePlaces(result))
	tellList(cmd, "warning: changed while being read, and stored as read", result.Unstable)
	tellList(cmd, "warning: stored, and may hold live tokens beside the evidence", result.Mixed)
	tellList(cmd, "note: withheld, as live credentials (--include-credentials stores them)", result.Withheld)
	tellList(cmd, "note: named by the evidence or your list, and not collected", outside)
}

// tellList prints the start of a list. The case and --json have all of it.
func tellList(cmd *cobra.Command, heading string, items []string) {
	const most = 10
	if len(items) > 0 {
		tell(cmd, "%s: %d", heading, len(items))
	}
	for _, item := range items[:min(len(items), most)] {
		tell(cmd, "  %s", safetext.Mask(item))
	}
	if len(items) > most {
		tell(cmd, "  and %d more", len(items)-most)
	}
}

// acquired is the --json result of an acquisition.
type acquired struct {
	Head        digest.Digest        `json:"head"`
	Event       int                  `json:"event"`
	Volume      int                  `json:"volume"`
	Recorded    bool                 `json:"recorded"`
	Encrypted   bool                 `json:"encrypted"`
	Counts      bundle.Counts        `json:"counts"`
	Vanished    []string             `json:"vanished"`
	Withheld    []string             `json:"withheld"`
	Unreadable  []string             `json:"unreadable"`
	Unstable    []string             `json:"unstable"`
	Mixed       []string             `json:"mixed"`
	Sources     []bundle.Source      `json:"sources"`
	Roots       []bundle.Root        `json:"roots"`
	Subject     string               `json:"subject"`
	Archives    []acquire.Archive    `json:"archives,omitempty"`
	Collections []acquire.Collection `json:"collections,omitempty"`
	Anchor      *stamps.Stamped      `json:"anchor,omitempty"`
}

func describeAcquisition(r *acquire.Result) acquired {
	list := func(names []string) []string { return append([]string{}, names...) }
	return acquired{
		Head: r.Head.Digest, Event: r.Head.Sequence, Volume: r.Head.Receipt.Volume, Subject: r.Head.Receipt.Subject,
		Recorded: r.Recorded, Encrypted: r.Encrypted, Counts: r.Counts,
		Vanished: list(r.Vanished), Withheld: list(r.Withheld), Unreadable: list(r.Unreadable),
		Unstable: list(r.Unstable), Mixed: list(r.Mixed),
		Sources: r.Sources, Roots: r.Roots, Archives: r.Archives, Collections: r.Collections,
	}
}

func printAcquisition(cmd *cobra.Command, casePath string, r *acquire.Result) {
	n := r.Counts
	if !r.Recorded {
		say(cmd, "Nothing has changed in %s; no event was added.", counted(n.Files, "file"))
	} else {
		say(cmd, "Acquired %s into %s as event %d.",
			counted(n.Files, "file"), bundle.VolumeName(casePath, r.Head.Receipt.Volume), r.Head.Sequence)
		say(cmd, "changes  %d new, %d appended, %d rewritten, %d metadata only, %d vanished",
			n.New, n.Appended, n.Rewritten, n.Metadata, n.Vanished)
		say(cmd, "content  %d read (%s, %s of it new), %d assumed unchanged, %d withheld, %d unreadable",
			n.Read, humanize.Bytes(uint64(n.BytesRead)), humanize.Bytes(uint64(n.BytesStored)), n.Assumed, n.Withheld, n.Unreadable)
	}
	for _, archive := range r.Archives {
		say(cmd, "archive  %s  %s", archive.Location, archive.Digest)
	}
	for _, collection := range r.Collections {
		say(cmd, "source   collected by %s on %s", collection.Collector, cmp.Or(collection.Host, "a machine that it does not name"))
	}
	for _, name := range r.Vanished {
		say(cmd, "vanished %s", safetext.Mask(name))
	}
	say(cmd, "head     %s", r.Head.Digest)
}

func newAcquireCommand() *cobra.Command {
	var flags acquireFlags
	var anchoring anchorFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "acquire CASE",
		Aliases: []string{"preserve"},
		Short:   "Copy agents' records into a new or existing case",
		Long: `Copy agents' records into the case in the folder CASE, and sign for them.
A later run stores only what has changed. The source is never written to.

With no source flag, the source is the current user's agents and this machine's
policy files. Otherwise it is only what you name.`,
		Example: "  locard acquire case --key ~/.ssh/locard\n  locard acquire case --root /mnt/image --host laptop-17 --key ~/.ssh/locard\n" +
			"  locard acquire case --root uac-laptop-17-linux-20260102030405.tar.gz --find-projects",
		Args: operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := anchoring.check(); err != nil {
				return err
			}
			result, err := flags.run(cmd, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				described := describeAcquisition(result)
				described.Anchor = anchoring.stampIfAble(cmd, args[0])
				return printJSON(cmd, described)
			}
			printAcquisition(cmd, args[0], result)
			if stamped := anchoring.stampIfAble(cmd, args[0]); stamped != nil {
				sayStamped(cmd, stamped)
			}
			return nil
		},
	}
	flags.register(cmd)
	anchoring.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

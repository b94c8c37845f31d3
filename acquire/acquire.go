// Package acquire copies the records of AI coding agents from a host into a
// case. It copies and does not interpret: it reads only enough of the evidence
// to find more of it. The source is never written to.
package acquire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/catalog"
)

// Sources names what to acquire. With nothing named, it is the current user's
// agents and the system's policy files. Otherwise it is only what is named, and
// paths in the evidence are mapped into those sources or listed as not collected.
type Sources struct {
	// Homes and Roots are folders, or zip, tar, tar.gz or tar.zst files.
	Homes []string
	// Roots are mounted images, or the output of Velociraptor, KAPE or UAC.
	Roots      []string
	AllUsers   bool
	ClaudeDirs []string
	CodexDirs  []string
	Projects   []string
	// Include holds further paths, as the evidence spells them.
	Include []string
}

// Machine is the running machine, as far as acquisition asks about it.
type Machine struct {
	// Root is the top of its file system. Home and the variables' values are paths as the machine itself sees them.
	Root, Home, Name, Account string
	Getenv                    func(string) string
}

// Options says what to acquire and how to record it.
type Options struct {
	Sources Sources
	// Machine is read only for the default source, AllUsers, and Include alone.
	Machine Machine
	// IncludeCredentials stores the files that hold live credentials, rather than withholding them.
	IncludeCredentials bool
	// FindProjects also searches the homes for agent files in projects that no evidence names.
	FindProjects bool
	// Exclude names folders that are no evidence, besides the case.
	Exclude []string
	// MinFree stops the acquisition, and keeps nothing of it, if the case's disk has fewer bytes free.
	MinFree uint64

	Storage bundle.AcquisitionOptions
	// Receipt is called, if there is something to record, for the operator, collector, tool and so on.
	// An empty Subject is filled in.
	Receipt func() bundle.Receipt
	// Signer signs the event. With none, a throw-away key does.
	Signer ssh.Signer
	// Progress is told of each run of bytes that has been read.
	Progress func(bytes int64)
}

// Result is what an acquisition did.
type Result struct {
	// Head is the case's newest event. It is this acquisition's if Recorded is set.
	Head      *bundle.Event
	Recorded  bool
	Encrypted bool
	// StateLost is set when a new volume began because the host's copy of an encrypted inventory was gone.
	StateLost   bool
	Counts      bundle.Counts
	Sources     []bundle.Source
	Roots       []bundle.Root
	Archives    []Archive
	Collections []Collection
	// These name files. Mixed ones were stored, and may hold live tokens beside their evidence.
	Vanished, Withheld, Unstable, Mixed []string
	// Unreadable gives a name and the error.
	Unreadable []string
}

// ErrLowDisk means that an acquisition stopped at Options.MinFree.
var ErrLowDisk = errors.New("too little disk space is free")

// Run creates the case in a folder, or adds to it. If it fails or ctx ends, the case keeps its head.
func Run(ctx context.Context, casePath string, options Options) (_ *Result, err error) {
	sources, err := openSources(ctx, options.Sources, options.Machine)
	defer sources.close()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	writer, err := bundle.BeginAcquisition(ctx, casePath, options.Storage)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, writer.Close()) }()
	c := newCollector(ctx, stop, casePath, writer, sources, options)
	if err := c.collect(); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	result := &c.result
	result.Encrypted = writer.Encrypted()
	result.StateLost = writer.StateLost
	result.Counts = writer.Counts()
	result.Sources = c.described
	result.Roots = c.sortedRoots()
	result.Archives, result.Collections = sources.archives, sources.collections
	result.Head, result.Recorded = writer.Head(), writer.Changed(result.Roots)
	if !result.Recorded {
		return result, nil
	}
	var receipt bundle.Receipt
	if options.Receipt != nil {
		receipt = options.Receipt()
	}
	if receipt.Subject == "" && result.Head == nil {
		receipt.Subject = cmp.Or(sources.hostName(), defaultSubject(casePath, sources.isLive, options.Machine))
	}
	// The inventory has these too, but an auditor reads the receipt, and may have no key to more.
	for _, archive := range sources.archives {
		receipt.Reason = strings.TrimPrefix(receipt.Reason+"; "+archive.String(), "; ")
	}
	result.Head, err = writer.Commit(receipt, options.Signer, result.Sources, result.Roots)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("writing %s: %w", casePath, err))
	}
	result.Counts = writer.Counts()
	return result, nil
}

func defaultSubject(casePath string, isLive bool, machine Machine) string {
	if isLive {
		return machine.Name
	}
	absolute, _ := filepath.Abs(casePath) // the case has just been opened by this path
	return filepath.Base(absolute)
}

// ThisMachine describes the machine that the program runs on.
func ThisMachine(account string) Machine {
	name, _ := os.Hostname()
	home, _ := os.UserHomeDir() // its absence is reported if the home is needed
	return Machine{Root: filepath.VolumeName(home) + string(filepath.Separator), Home: home, Name: name, Account: account, Getenv: os.Getenv}
}

// Agent describes what is collected for one agent. Paths are patterns.
type Agent struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Parsed says that analysis reads its transcripts. MCP configuration and instruction files are checked for every agent.
	Parsed bool `json:"parsed"`
	// Checked says what its parser was held against: a live client and its version, public records, or only its source.
	Checked   string   `json:"checked_against,omitempty"`
	Stores    []string `json:"stores"`
	Variables []string `json:"variables,omitempty"`
	System    []string `json:"system,omitempty"`
	Project   []string `json:"project,omitempty"`
	Withheld  []string `json:"withheld,omitempty"`
	Mixed     []string `json:"mixed,omitempty"`
	Skipped   []string `json:"skipped,omitempty"`
}

// Variables returns the environment variables that move an agent's files.
func Variables() []string { return slices.Clone(catalog.Load().Variables()) }

// Agents returns the catalog.
func Agents() []Agent {
	known := catalog.Load()
	agents := make([]Agent, len(known.Agents))
	for i, a := range known.Agents {
		agents[i] = Agent{
			ID: a.ID, Name: a.Name, Parsed: a.Parsed, Checked: a.Checked, Project: slices.Clone(a.Project),
			Withheld: slices.Clone(a.Credentials), Mixed: slices.Clone(a.Mixed), Skipped: slices.Clone(a.Skip),
		}
		for _, store := range slices.Concat(a.Stores, a.Siblings) {
			agents[i].Stores = append(agents[i].Stores, "~/"+plainPattern(store))
		}
		for _, store := range a.System {
			agents[i].System = append(agents[i].System, "/"+store)
		}
		for variable := range a.Variables {
			agents[i].Variables = append(agents[i].Variables, variable)
		}
		slices.Sort(agents[i].Variables)
	}
	return agents
}

// Package check says what an agent or an editor would run or obey in a folder.
// It reads the folder as it is, makes no case, and runs nothing.
package check

import (
	"context"
	"os"
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/agents"
	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

// Options adjust a check.
type Options struct {
	RuleFiles []string // a team's suppressions
}

// A Report is what a check found. Its paths are below the folder, with slashes, and its secrets are masked.
type Report struct {
	// Findings are the most severe first. Every hook, task and MCP server has one, if only a low one.
	Findings []*output.Finding `json:"findings"`
	// Instructions are the files whose text an agent would be given.
	Instructions []string `json:"instructions"`
	// Unread are the agents' files that could not be read or understood, and may hide something.
	Unread []Unread `json:"unread"`
	// Skipped are the folders of dependencies, which were not searched.
	Skipped []string `json:"skipped"`
}

// Unread is a file or a folder that the check could not read.
type Unread struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Run checks dir and every folder in it. It follows no link that leads out of dir.
func Run(ctx context.Context, dir string, opts Options) (*Report, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	t := newTree(root)
	if err := t.walk(ctx, "."); err != nil {
		return nil, err
	}
	host := &model.Host{Files: t}
	gaps := agents.ReadHost(host, t.agentFiles, agents.Units(t.agentFiles))
	host.Hooks = append(host.Hooks, t.gitHooks()...)
	assumeTrust(host)
	engine, err := detect.New(host, detect.Options{RuleFiles: opts.RuleFiles})
	if err != nil {
		return nil, err
	}
	result := engine.Finish()

	report := &Report{Findings: append([]*output.Finding{}, result.Findings...), Instructions: []string{}, Unread: t.unread, Skipped: t.skipped}
	for _, in := range host.Instructions {
		report.Instructions = append(report.Instructions, safetext.Mask(in.File.Name))
	}
	slices.Sort(report.Instructions)
	for _, gap := range gaps {
		report.Unread = append(report.Unread, Unread{safetext.Mask(gap.Cite.Path), safetext.Mask(gap.Reason)})
	}
	return report, nil
}

// assumeTrust asks what would happen once someone had opened the folder and said yes.
func assumeTrust(host *model.Host) {
	for _, server := range host.MCPServers {
		server.Trusted = true
	}
	for _, plugin := range host.Plugins {
		plugin.Installed, plugin.Registered, plugin.Marketplace = true, false, ""
	}
}

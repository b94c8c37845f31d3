package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandsByJob is the order of the commands in the help.
var commandsByJob = []struct {
	job      string
	commands []string
}{
	{"Start here", []string{"scan", "check"}},
	{"Collect and preserve", []string{"acquire", "keygen", "anchor", "schedule", "collector"}},
	{"Investigate", []string{"analyze", "serve", "sessions", "findings", "show", "search", "history", "restore", "mark"}},
	{"Read a case's files", []string{"ls", "cat", "diff", "extract"}},
	{"Verify and hand over", []string{"verify-package", "custody", "disclose", "export", "push", "pull"}},
	{"Many machines", []string{"fleet", "hunt"}},
	{"About Locard", []string{"agents", "detectors", "version"}},
}

// The headings of flags, in their order. A command's own flags come under ownFlags.
const (
	sourceFlags    = "What to acquire"
	ownFlags       = "Flags"
	signingFlags   = "Who signs, and why"
	storageFlags   = "How the case is stored"
	stampFlags     = "Timestamping"
	alertingFlags  = "Analysis and alerts"
	registryAccess = "Reaching the registry"
	trustedFlags   = "What to trust and require"
	timeFlags      = "Checking timestamps"
)

var flagHeadings = []string{sourceFlags, ownFlags, signingFlags, storageFlags, stampFlags, alertingFlags, registryAccess, trustedFlags, timeFlags}

const headingKey = "heading"

// underHeading puts the flags that are added from now until done is called under a heading, unless they have one.
func underHeading(cmd *cobra.Command, heading string) (done func()) {
	earlier := map[*pflag.Flag]bool{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { earlier[flag] = true })
	return func() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !earlier[flag] && flag.Annotations[headingKey] == nil {
				_ = cmd.Flags().SetAnnotation(flag.Name, headingKey, []string{heading}) // the flag exists
			}
		})
	}
}

// groupHelp arranges the help of root and of all its commands by job.
func groupHelp(root *cobra.Command) {
	commands := slices.Clone(root.Commands())
	for _, group := range commandsByJob {
		root.AddGroup(&cobra.Group{ID: group.job, Title: group.job + ":"})
		for _, name := range group.commands {
			if i := slices.IndexFunc(commands, func(c *cobra.Command) bool { return c.Name() == name }); i >= 0 {
				commands[i].GroupID = group.job
				root.RemoveCommand(commands[i])
				root.AddCommand(commands[i])
			}
		}
	}
	last := commandsByJob[len(commandsByJob)-1].job
	root.SetHelpCommandGroupID(last)
	root.SetCompletionCommandGroupID(last)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Flags:\n{{.LocalFlags.FlagUsages", "{{flagsByJob .LocalFlags", 1))
}

func init() {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("flagsByJob", flagsByJob)
}

func flagsByJob(flags *pflag.FlagSet) string {
	groups := map[string]*pflag.FlagSet{}
	for _, heading := range flagHeadings {
		groups[heading] = pflag.NewFlagSet(heading, pflag.ContinueOnError)
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		heading := ownFlags
		if given := flag.Annotations[headingKey]; given != nil {
			heading = given[0]
		}
		groups[heading].AddFlag(flag)
	})
	var blocks []string
	for _, heading := range flagHeadings {
		if groups[heading].HasAvailableFlags() {
			blocks = append(blocks, heading+":\n"+groups[heading].FlagUsagesWrapped(helpWidth))
		}
	}
	return strings.Join(blocks, "\n")
}

const helpWidth = 110

package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/bundle"
)

// listedFile is a version of a file in --json results.
type listedFile struct {
	Name  string `json:"name"`
	Event int    `json:"event"`
	*bundle.File
}

func newLsCommand() *cobra.Command {
	var flags viewFlags
	var masking nameMasking
	var asJSON, versions, roots bool
	cmd := &cobra.Command{
		Use:   "ls CASE [PREFIX]",
		Short: "List the evidence in a case",
		Long: `List the newest version of every file that the case has ever seen, with the
event that recorded it, its size and its modified time in UTC. Secrets in names
are masked, and 'locard cat' takes a name as it is printed.`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.with(cmd, args[0], func(_ *bundle.Case, view *bundle.View) error {
				if roots {
					return printRoots(cmd, view.Sources, masking.roots(view.Roots), asJSON)
				}
				listed := listFiles(view, strings.Join(args[1:], ""), versions, masking)
				if asJSON {
					return printJSON(cmd, listed)
				}
				for _, f := range listed {
					say(cmd, "%4d %-9s %11d  %s  %s%s",
						f.Event, f.Change, f.Size, f.Modified.UTC().Format(time.RFC3339), f.Name, remarksOn(f.File, versions))
				}
				return nil
			})
		},
	}
	flags.register(cmd)
	masking.register(cmd)
	cmd.Flags().BoolVar(&versions, "versions", false, "list every version of each file, with its digest")
	cmd.Flags().BoolVar(&roots, "roots", false, "list the places that were examined, and those that could not be")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

func listFiles(view *bundle.View, prefix string, everyVersion bool, masking nameMasking) []listedFile {
	listed := []listedFile{}
	for _, f := range view.Files {
		if !strings.HasPrefix(f.Name(), prefix) && !strings.HasPrefix(f.Path, prefix) {
			continue
		}
		first := len(listed)
		for version := f; version == f || version != nil && everyVersion; version = version.Earlier {
			listed = append(listed, listedFile{masking.text(f.Name()), version.Event, masking.file(version)})
		}
		slices.Reverse(listed[first:])
	}
	return listed
}

func remarksOn(f *bundle.File, withDigest bool) (text string) {
	switch {
	case f.Type == bundle.Link:
		text = " -> " + f.LinkTarget
	case f.Type == bundle.Special:
		text = " [pipe, socket or device]"
	case f.Content == bundle.Withheld:
		text = " [withheld]"
	case f.Error != "":
		text = " [unreadable: " + f.Error + "]"
	}
	if f.Unstable {
		text += " [unstable while read]"
	}
	if withDigest && f.Digest != "" {
		text += "  " + string(f.Digest)
	}
	return text
}

func printRoots(cmd *cobra.Command, sources []bundle.Source, roots []bundle.Root, asJSON bool) error {
	if asJSON {
		return printJSON(cmd, map[string]any{"sources": sources, "roots": roots})
	}
	for _, root := range roots {
		name := root.Source + "/" + root.Path
		if root.State == bundle.RootNotCollected {
			name = cmp.Or(root.HostPath, name)
		}
		say(cmd, "%-13s %-9s %s", root.State, root.Origin, strings.TrimSuffix(name+": "+root.Detail, ": "))
	}
	return nil
}

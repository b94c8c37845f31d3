package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// The release build sets these.
var (
	version = "0.1.0"
	commit  = ""
)

// buildCommit returns the commit that the binary was built from, if that is known.
func buildCommit() string {
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return commit
}

func newVersionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print Locard's version",
		Args:  operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if asJSON {
				return printJSON(cmd, map[string]string{
					"version": version, "commit": buildCommit(), "go": runtime.Version(), "platform": platform,
				})
			}
			say(cmd, "locard %s (%s, %s) %s", version, runtime.Version(), platform, buildCommit())
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
)

func newDetectorsCommand() *cobra.Command {
	var asJSON bool
	var ruleFiles []string
	cmd := &cobra.Command{
		Use:   "detectors [NAME]",
		Short: "List what each detector fires on",
		Long: `List the detectors, and what each rates high, medium and low. With --rules, also
check a team's rule file and list its rules.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			detectors, err := analyze.Detectors(ruleFiles...)
			if err != nil {
				return err
			}
			if len(args) == 1 {
				if detectors = slices.DeleteFunc(detectors, func(d *analyze.Detector) bool { return !strings.EqualFold(d.Name, args[0]) }); len(detectors) == 0 {
					return fmt.Errorf("no detector is named %q; 'locard detectors' lists them", args[0])
				}
			}
			slices.SortFunc(detectors, func(a, b *analyze.Detector) int { return strings.Compare(a.Name, b.Name) })
			if asJSON {
				return printJSON(cmd, detectors)
			}
			for i, d := range detectors {
				if i > 0 {
					say(cmd, "")
				}
				printDetector(cmd, d)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	cmd.Flags().StringArrayVar(&ruleFiles, "rules", nil, "add the rules in `FILE` (repeatable)")
	return cmd
}

func printDetector(cmd *cobra.Command, d *analyze.Detector) {
	say(cmd, "%s: %s", d.Name, d.Description)
	for _, row := range [][2]string{{"high", d.High}, {"medium", d.Medium}, {"low", d.Low}, {"techniques", strings.Join(d.Techniques, ", ")}} {
		label := row[0]
		for item := range strings.SplitSeq(row[1], "; ") {
			if item != "" {
				say(cmd, "  %-11s %s", label, item)
				label = ""
			}
		}
	}
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/report"
)

// fleetReportFlags are shared by fleet and fleet merge.
type fleetReportFlags struct {
	outDir, asOf string
	failOnGaps   bool
	asJSON       bool
}

func (f *fleetReportFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.outDir, "out-dir", "locard-fleet", "write the reports into `DIR`")
	flags.StringVar(&f.asOf, "as-of", "", "count silence up to this `TIME`, a date or an RFC 3339 time (default: the fleet's newest receipt)")
	flags.String("fail-on", "", "exit with 3 if a host has a finding of this `SEVERITY` or above: low, medium or high")
	flags.String("fail-on-new", "", "exit with 3 if a host has a new or escalated finding of this `SEVERITY` or above")
	flags.BoolVar(&f.failOnGaps, "fail-on-gaps", false, "exit with 3 if some of a host's evidence went unread")
	flags.BoolVar(&f.asJSON, "json", false, "print what fleet.json holds")
}

// parse fills in the time and the conditions.
func (f *fleetReportFlags) parse(cmd *cobra.Command, settings *fleet.Settings) (err error) {
	if err := refuseEmpty(cmd, "out-dir", "as-of", "previous", "sources"); err != nil {
		return err
	}
	settings.FailOnGaps = f.failOnGaps
	if settings.FailOn, err = parseSeverity(cmd, "fail-on"); err != nil {
		return err
	}
	if settings.FailOnNew, err = parseSeverity(cmd, "fail-on-new"); err != nil {
		return err
	}
	settings.AsOf, err = parseMoment("--as-of", f.asOf, 0)
	return err
}

// refuseEmpty keeps an empty value, as from an unset shell variable, from switching a check off.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

type fleetFlags struct {
	fleetReportFlags
	trust              trustFlags
	connection         registryFlags
	options            fleet.Options
	shard, sourcesFile string
}

func (f *fleetFlags) register(cmd *cobra.Command) {
	f.fleetReportFlags.register(cmd)
	f.trust.registerForMany(cmd)
	f.connection.registerWithLogin(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.sourcesFile, "sources", "", "read further sources from `FILE`, one to a line")
	flags.StringArrayVar(&f.options.RuleFiles, "rules", nil, "add the rules and suppressions in `FILE` (repeatable)")
	flags.DurationVar(&f.options.QuietAfter, "quiet-after", fleet.DefaultQuietAfter, "call a host quiet after this `DURATION` with no acquisition")
	flags.StringVar(&f.options.Previous, "previous", "", "compare with the run in `DIR`, mark what is new, and reuse its work and its pulled cases")
	flags.StringArrayVar(&f.options.Forget, "forget", nil, "drop what earlier runs saw of the case `NAME`, which ends its alarm (repeatable)")
	flags.StringVar(&f.shard, "shard", "", "examine only share `I/N` of the cases; I counts from 0")
	flags.StringVar(&f.options.Label, "label", "", "name this run `TEXT`, so that a merge refuses the shards of any other")
	flags.IntVar(&f.options.Jobs, "jobs", 0, "examine `N` cases at once (default: one for each core)")
}

// prepare checks the flags, before anything slow is done.
func (f *fleetFlags) prepare(cmd *cobra.Command) (options fleet.Options, err error) {
	options = f.options
	if options.QuietAfter <= 0 || cmd.Flags().Changed("jobs") && options.Jobs < 1 {
		return options, errors.New("--quiet-after and --jobs must be more than 0")
	}
	if err := f.parse(cmd, &options.Settings); err != nil {
		return options, err
	}
	if cmd.Flags().Changed("shard") {
		if err := options.Shard.UnmarshalText([]byte(f.shard)); err != nil {
			return options, fmt.Errorf("--shard: %w", err)
		}
	}
	run, err := describeRun(options.RuleFiles)
	if err != nil {
		return options, err
	}
	options.Renderer, options.Version = report.Fleet{Run: &run}, strings.TrimSpace(run.ToolVersion+" "+run.ToolCommit)
	if options.Verify, err = f.trust.options(cmd); err != nil {
		return options, err
	}
	for _, file := range f.trust.trusted {
		options.Trust = append(options.Trust, file.Digest)
	}
	options.Require = f.trust.require
	if options.Verify.Signers != nil {
		options.Require = append(options.Require, "authentic")
	}
	options.Require = slices.Compact(slices.Sorted(slices.Values(options.Require)))
	if options.Identities, err = f.trust.identities(cmd); err != nil {
		return options, err
	}
	options.Registry, _, err = f.connection.client(cmd, "")
	return options, err
}

// readSources joins the arguments with the lines of --sources.
func readSources(cmd *cobra.Command, args []string, sourcesFile string) ([]string, error) {
	if sourcesFile != "" {
		more, err := readLines(sourcesFile)
		if err != nil {
			return nil, fmt.Errorf("--sources: %w", err)
		}
		args = append(args, more...)
	}
	for _, source := range args {
		if source == "" || strings.Contains(source, "://") {
			return nil, errors.New("a source is a folder, a tar file or HOST/REPOSITORY[:TAG], with no scheme before it")
		}
	}
	if len(args) == 0 {
		return nil, fmt.Errorf("no source was given; usage: %s", cmd.UseLine())
	}
	return args, nil
}

func newFleetCommand() *cobra.Command {
	var flags fleetFlags
	cmd := &cobra.Command{
		Use:   "fleet SOURCE...",
		Short: "Verify and analyze many cases, and correlate them",
		Long: `Verify and analyze many cases, and write fleet.html, fleet.json and each host's
own reports. A SOURCE is a folder of cases, a case, a registry repository
(HOST/REPOSITORY, for every tag) or one reference (HOST/REPOSITORY:TAG).

A case that fails never stops the rest: the reports are written, and name it.
The exit code is then 1 for damage or an alarm, else 2 for a case that could not
be read, else 3 for a condition that you set.`,
		Example: `  locard fleet cases --signers allowed_signers --out-dir monday
  locard fleet cases --signers allowed_signers --out-dir tuesday --previous monday
  locard fleet --sources hosts.txt --shard 0/4 --out-dir shard-0`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := flags.prepare(cmd)
			if err != nil {
				return err
			}
			sources, err := readSources(cmd, args, flags.sourcesFile)
			if err != nil {
				return err
			}
			var done func()
			options.Progress, done = startCount("examining cases")
			r, err := fleet.Run(cmd.Context(), sources, flags.outDir, options)
			done()
			if err != nil {
				return err
			}
			return flags.conclude(cmd, r)
		},
	}
	flags.register(cmd)
	cmd.AddCommand(newFleetMergeCommand())
	return cmd
}

func newFleetMergeCommand() *cobra.Command {
	var flags fleetReportFlags
	cmd := &cobra.Command{
		Use:   "merge SHARD_OUT...",
		Short: "Join the shards of one run into the reports of the whole fleet",
		Long: `Join the output folders of 'locard fleet --shard' into the fleet.json and
fleet.html that one unsharded run would write. It reads no case, and ends with
the exit code of that run. --as-of and the conditions default to those of the shards.

A shard that is missing or unfinished is named, in the reports too, and gives
exit code 2. Shards of different runs are refused.`,
		Example: "  locard fleet merge shard-* --out-dir monday",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var given fleet.Settings
			if err := flags.parse(cmd, &given); err != nil {
				return err
			}
			r, err := fleet.Merge(cmd.Context(), args, flags.outDir, fleet.MergeOptions{
				Renderer: report.Fleet{}, AsOf: given.AsOf,
				Unfinished: func(folder string) { tell(cmd, "warning: %s holds no finished shard, and was left out", folder) },
			})
			if err != nil {
				return err
			}
			if given.FailOnNew != 0 && !r.Compared && r.FailOnNew == 0 {
				return errors.New("--fail-on-new needs shards that were run with --previous or --fail-on-new")
			}
			r.FailOn = cmp.Or(given.FailOn, r.FailOn)
			r.FailOnNew = cmp.Or(given.FailOnNew, r.FailOnNew)
			r.FailOnGaps = given.FailOnGaps || r.FailOnGaps
			return flags.conclude(cmd, r)
		},
	}
	flags.register(cmd)
	return cmd
}

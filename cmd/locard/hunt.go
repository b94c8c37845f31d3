package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze/hunt"
	"github.com/locard-dfir/locard/analyze/search"
	"github.com/locard-dfir/locard/fleet"
	"github.com/locard-dfir/locard/report"
)

type huntFlags struct {
	trust                                            trustFlags
	connection                                       registryFlags
	indicators, since, outDir, previous, sourcesFile string
	asJSON                                           bool
}

func newHuntCommand() *cobra.Command {
	var f huntFlags
	cmd := &cobra.Command{
		Use:   "hunt SOURCE... --indicators FILE",
		Short: "Say of each host whether it met any of some indicators",
		Long: `Say of each host whether an agent ran, installed or contacted an indicator (ran),
whether a stored file or a configured component is one (present), or whether one
was only in text (mentioned). Otherwise the answer is none, or inconclusive when
the evidence is incomplete or starts after --since.

The sources are those of 'locard fleet'. Indicators are hosts, addresses, URLs,
paths, SHA-256 digests and packages (name@1.2.3, or a purl), as a list, CSV or
STIX. Lockfiles are not read: use a dependency scanner such as OSV-Scanner.

The exit code is 0 whether or not anything is found; 1 if a case is damaged, 2 if
one could not be read, and 3 if one lacks a claim that you require.`,
		Example: "  locard hunt cases --indicators advisory.csv --since 2026-09-14\n  locard hunt registry.example/cases --indicators iocs.json --previous monday --json",
		Args:    cobra.ArbitraryArgs,
		RunE:    f.run,
	}
	f.trust.registerForMany(cmd)
	f.connection.registerWithLogin(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.indicators, "indicators", "", "look for the indicators in `FILE`")
	flags.StringVar(&f.since, "since", "", "clear a host only if its evidence reaches back to `TIME`, a date or an RFC 3339 time")
	flags.StringVar(&f.outDir, "out-dir", "locard-hunt", "write hunt.html and hunt.json into `DIR`")
	flags.StringVar(&f.previous, "previous", "", "use the indexes and pulled cases of the fleet's run in `DIR`, which is much faster")
	flags.StringVar(&f.sourcesFile, "sources", "", "read further sources from `FILE`, one to a line")
	flags.BoolVar(&f.asJSON, "json", false, "print what hunt.json holds")
	return cmd
}

func (f *huntFlags) run(cmd *cobra.Command, args []string) error {
	options, err := f.prepare(cmd)
	if err != nil {
		return err
	}
	sources, err := readSources(cmd, args, f.sourcesFile)
	if err != nil {
		return err
	}
	var done func()
	options.Progress, done = startCount("searching cases")
	answer, err := fleet.Hunt(cmd.Context(), sources, f.outDir, options)
	done()
	if err != nil {
		return err
	}
	rendered := report.Hunt{HuntReport: answer}
	if err := rendered.Write(f.outDir); err != nil {
		return err
	}
	tellList(cmd, "note: not taken for a case", described(answer.Skipped, func(r fleet.Remark) string { return r.Name + ": " + r.Reason }))
	if f.asJSON {
		err = printJSON(cmd, answer)
	} else {
		err = rendered.Print(cmd.OutOrStdout())
		tell(cmd, "Open %s", filepath.Join(f.outDir, report.HuntPageName))
	}
	return errors.Join(err, huntOutcome(answer))
}

func (f *huntFlags) prepare(cmd *cobra.Command) (options fleet.HuntOptions, err error) {
	if err := refuseEmpty(cmd, "out-dir", "since", "previous", "sources"); err != nil {
		return options, err
	}
	if options.Indicators, err = readHuntList(cmd, f.indicators); err != nil {
		return options, err
	}
	if options.Since, err = parseMoment("--since", f.since, 0); err != nil {
		return options, err
	}
	options.Previous = f.previous
	if _, err := os.Stat(f.previous); f.previous != "" && err != nil {
		return options, fmt.Errorf("--previous: %w", err)
	}
	if options.Verify, err = f.trust.options(cmd); err != nil {
		return options, err
	}
	if options.Identities, err = f.trust.identities(cmd); err != nil {
		return options, err
	}
	options.Registry, _, err = f.connection.client(cmd, "")
	return options, err
}

func readHuntList(cmd *cobra.Command, name string) (indicators []hunt.Indicator, err error) {
	if name == "" {
		return nil, errors.New("name the file of indicators with --indicators")
	}
	list, err := readText(name)
	if err != nil {
		return nil, fmt.Errorf("--indicators: %w", err)
	}
	values, err := search.ReadIndicators(string(list))
	if err == nil && len(values) == 0 {
		err = errors.New("it lists no indicator")
	}
	if err == nil {
		indicators, err = hunt.ParseAll(values)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	tellUnreadColumns(cmd, name, string(list))
	var onlyText []string
	for _, indicator := range indicators {
		switch {
		case indicator.IsOtherDigest():
			onlyText = append(onlyText, indicator.Value+" (a case has only the SHA-256 digests of its files)")
		case indicator.Type == "text":
			onlyText = append(onlyText, indicator.Value)
		}
	}
	tellList(cmd, "note: these are looked for only as text; write a package as name@1.2.3 or pkg:npm/name", onlyText)
	return indicators, nil
}

func huntOutcome(answer *fleet.HuntReport) error {
	outcomes := map[fleet.Outcome]int{}
	unmet := 0
	for _, host := range answer.Hosts {
		outcomes[host.Outcome]++
		if len(host.Unmet) > 0 {
			unmet++
		}
	}
	switch unread := outcomes[fleet.Unreadable] + outcomes[fleet.UnknownFormat]; {
	case outcomes[fleet.Damaged] > 0:
		return exitError{exitEvidenceFails, fmt.Errorf("%s not intact", counted(outcomes[fleet.Damaged], "case"))}
	case unread > 0:
		return fmt.Errorf("%s not read", counted(unread, "case"))
	case unmet > 0:
		return exitError{exitConditionMiss, fmt.Errorf("%s without a required claim", counted(unmet, "case"))}
	}
	return nil
}

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/report"
	"github.com/locard-dfir/locard/verify"
)

// analyzeFlags are shared by analyze and scan.
type analyzeFlags struct {
	trust                            trustFlags
	options                          analyze.Options
	outDir, since, until, failOn     string
	noManifest, allowDamaged, asJSON bool
	previous, failOnNew              string
	failOnGaps                       bool
	// recording says that the reports will be signed into the case, and so must not rest on an index.
	recording bool

	// These are set by prepare.
	verifying               verify.Options
	threshold, newThreshold analyze.Severity
	run                     report.Run
}

func (f *analyzeFlags) register(cmd *cobra.Command) {
	f.trust.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.outDir, "out-dir", "locard-report", "write the reports into `DIR`")
	flags.StringVar(&f.since, "since", "", "leave out what happened before `TIME`: a date or an RFC 3339 time, in UTC unless it says otherwise")
	flags.StringVar(&f.until, "until", "", "leave out what happened after `TIME`; a date means the end of that day")
	flags.IntVar(&f.options.SinceDays, "since-days", 0, "keep the `N` days up to the newest activity in the case")
	flags.IntVar(&f.options.Limit, "limit", 0, "keep the newest `N` sessions")
	flags.BoolVar(&f.options.NoTimeline, "no-timeline", false, "write neither timeline.jsonl nor timeline.csv")
	flags.BoolVar(&f.noManifest, "no-manifest", false, "do not write manifest.json")
	flags.BoolVar(&f.options.NoHistory, "no-history", false, "leave out the agents' prompt histories")
	flags.BoolVar(&f.options.NoRedact, "no-redact", false, "do not mask secrets")
	flags.StringArrayVar(&f.options.RuleFiles, "rules", nil, "add the rules and suppressions in `FILE` (repeatable)")
	flags.StringArrayVar(&f.options.SuspectPaths, "suspect-path", nil, "try `PATH`, as the host spelt it, as the name of anonymous file versions (repeatable)")
	flags.StringVar(&f.failOn, "fail-on", "", "exit with 3 if a finding is of this `SEVERITY` or above: low, medium or high")
	flags.StringVar(&f.previous, "previous", "", "mark each finding as new, escalated or seen beside the reports in `DIR`, and write alerts.jsonl")
	flags.StringVar(&f.failOnNew, "fail-on-new", "", "exit with 3 if a new or escalated finding is of this `SEVERITY` or above")
	flags.BoolVar(&f.failOnGaps, "fail-on-gaps", false, "exit with 3 if something that may hold sessions or settings went unread")
	flags.BoolVar(&f.allowDamaged, "allow-damaged", false, "analyze what is still good in a case that is not intact, and mark every output")
	flags.BoolVar(&f.asJSON, "json", false, "print the summary as JSON")
}

// prepare checks the flags, before anything slow is done.
func (f *analyzeFlags) prepare(cmd *cobra.Command) (err error) {
	for name, n := range map[string]int{"since-days": f.options.SinceDays, "limit": f.options.Limit} {
		if cmd.Flags().Changed(name) && n < 1 {
			return fmt.Errorf("--%s must be 1 or more", name)
		}
	}
	if f.outDir == "" {
		return errors.New("--out-dir is empty")
	}
	if f.threshold, err = parseSeverity(cmd, "fail-on"); err != nil {
		return err
	}
	if f.newThreshold, err = parseSeverity(cmd, "fail-on-new"); err != nil {
		return err
	}
	if f.options.Previous, err = f.readPrevious(cmd); err != nil {
		return err
	}
	if f.options.Since, f.options.Until, err = parsePeriod(f.since, f.until); err != nil {
		return err
	}
	if f.run, err = describeRun(f.options.RuleFiles); err != nil {
		return err
	}
	f.verifying, err = f.trust.options(cmd)
	return err
}

func describeRun(ruleFiles []string) (report.Run, error) {
	name, account := currentUser()
	machine, _ := os.Hostname() // the manifest does without it
	run := report.Run{
		Analyst: cmp.Or(name, account), Machine: machine, System: runtime.GOOS + "/" + runtime.GOARCH, Started: time.Now().UTC(),
		ToolVersion: version, ToolCommit: buildCommit(), Command: commandLine(),
	}
	for _, file := range ruleFiles {
		content, err := os.ReadFile(file)
		if err != nil {
			return run, fmt.Errorf("--rules: %w", err)
		}
		run.Rules = append(run.Rules, analyze.Input{Path: file, SHA256: digest.FromBytes(content).Encoded(), Size: int64(len(content))})
	}
	return run, nil
}

// An analysis is one whose outputs have been written.
type analysis struct {
	report.Report
	outputs []report.Output
}

// analyze checks a case, and writes the reports on it.
func (f *analyzeFlags) analyze(cmd *cobra.Command, casePath string) (_ *analysis, err error) {
	c, err := f.trust.open(cmd, casePath)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if err := refuseFolderInCase(f.outDir, c); err != nil {
		return nil, err
	}
	indexFolder := f.outDir
	if f.recording {
		indexFolder = ""
	}
	index := analyze.OpenIndex(indexFolder, c)
	defer func() { err = errors.Join(err, index.Close()) }()

	a, err := f.examine(cmd, c, index)
	if err != nil {
		return nil, err
	}
	defer a.Result.Close()
	f.run.Ended = time.Now().UTC()
	f.warnOfOtherHost(cmd, a.Verdict)
	if !f.noManifest {
		a.Run = &f.run
	}
	// Writing needs large buffers, which would not fit the holes that the analysis leaves.
	allowGarbage(defaultGarbage)
	debug.FreeOSMemory()
	a.outputs, err = a.Write(cmd.Context(), f.outDir)
	return a, err
}

func (f *analyzeFlags) examine(cmd *cobra.Command, c *bundle.Case, index *analyze.Index) (*analysis, error) {
	f.verifying.Unpacked = index.Checked()
	verdict, err := f.trust.check(cmd, c, f.verifying)
	if err != nil {
		return nil, err
	}
	if err := f.admit(cmd, verdict); err != nil {
		return nil, err
	}
	index.NoteChecked(c)
	allowGarbage(analysisGarbage)
	options := f.options
	options.Index = index
	options.KeepCase = true
	options.Marks = readMarks(cmd, c, verdict)
	progress, done := startProgress("analyzing", -1)
	defer done()
	options.Progress = progress
	result, err := analyze.Run(cmd.Context(), c, options)
	if err != nil {
		return nil, err
	}
	return &analysis{Report: report.Report{Result: result, Verdict: verdict}}, nil
}

// admit refuses a case that is damaged, unless that is allowed, or that cannot be read.
func (f *analyzeFlags) admit(cmd *cobra.Command, v *verify.Verdict) error {
	switch {
	case v.Intact.Status == verify.No:
		var faults []string
		for _, fault := range v.Intact.Faults {
			faults = append(faults, fmt.Sprintf("%v; it affects %s", fault, counted(len(fault.Files), "file")))
		}
		tellList(cmd, "warning: faults in the case", faults)
		if !f.allowDamaged {
			return exitError{exitEvidenceFails, errors.New("the case is not intact, so nothing was analyzed. " +
				"'locard verify-package' names what is affected, and --allow-damaged analyzes the rest")}
		}
	case v.UnknownFormat, len(v.Intact.Sealed) > 0 && len(f.trust.files) > 0:
		return f.trust.outcome(v)
	}
	return nil
}

func refuseFolderInCase(folder string, c *bundle.Case) error {
	at, err := filepath.Abs(folder)
	for ; err == nil && at != filepath.Dir(at); at = filepath.Dir(at) {
		here, missing := os.Stat(at)
		if missing == nil && slices.ContainsFunc(c.Volumes, func(v *bundle.Volume) bool {
			volume, err := os.Stat(v.Path)
			return err == nil && os.SameFile(here, volume)
		}) {
			return fmt.Errorf("--out-dir %s is inside the case; name a folder beside it", folder)
		}
	}
	return err
}

// conclude prints the summary, and returns an error if a condition that the caller set is not met.
func (f *analyzeFlags) conclude(cmd *cobra.Command, a *analysis) (err error) {
	if f.asJSON {
		err = printJSON(cmd, a.Summary())
	} else {
		_, err = fmt.Fprint(cmd.OutOrStdout(), a.Terminal(f.outDir))
	}
	return cmp.Or(err, f.trust.conditions(a.Verdict), f.checkFindings(a.Result), f.checkGaps(a.Result))
}

func (f *analyzeFlags) checkFindings(result *analyze.Result) error {
	var failing, failingNew int
	for _, finding := range result.Findings {
		if finding.Suppressed != "" {
			continue
		}
		if f.threshold != 0 && finding.Severity >= f.threshold {
			failing++
		}
		if f.newThreshold != 0 && finding.Severity >= f.newThreshold && finding.Status != output.Seen {
			failingNew++
		}
	}
	switch {
	case failing > 0:
		return exitError{exitConditionMiss, fmt.Errorf("%s at or above %s", counted(failing, "finding"), f.threshold)}
	case failingNew > 0:
		return exitError{exitConditionMiss, fmt.Errorf("%s at or above %s", counted(failingNew, "new or escalated finding"), f.newThreshold)}
	}
	return nil
}

// warnOfOtherHost is called before the new reports replace those that were compared with.
func (f *analyzeFlags) warnOfOtherHost(cmd *cobra.Command, verdict *verify.Verdict) {
	var earlier struct{ Verdict struct{ Subject string } }
	text, err := os.ReadFile(filepath.Join(f.previous, report.SummaryName))
	if f.previous != "" && err == nil && json.Unmarshal(text, &earlier) == nil && earlier.Verdict.Subject != verdict.Subject {
		tell(cmd, "warning: --previous holds the reports on %s, and this case is of %s. A finding that both have counts as seen.",
			earlier.Verdict.Subject, verdict.Subject)
	}
}

// readPrevious returns nil if no comparison was asked for.
func (f *analyzeFlags) readPrevious(cmd *cobra.Command) (*analyze.Previous, error) {
	switch {
	case !cmd.Flags().Changed("previous") && f.newThreshold == 0:
		return nil, nil
	case !cmd.Flags().Changed("previous"):
		tell(cmd, "note: without --previous, every finding counts as new.")
		return new(analyze.Previous), nil
	case f.previous == "":
		return nil, errors.New("--previous is empty")
	}
	name := filepath.Join(f.previous, report.FindingsName)
	file, err := os.Open(name)
	// A job that always names its own folder has to start some time.
	if errors.Is(err, fs.ErrNotExist) && filepath.Clean(f.previous) == filepath.Clean(f.outDir) {
		tell(cmd, "note: %s holds no earlier analysis, so every finding counts as new.", f.previous)
		return new(analyze.Previous), nil
	}
	if err != nil {
		return nil, fmt.Errorf("--previous must name the output folder of an analysis: %w", err)
	}
	defer file.Close()
	previous, err := analyze.ReadPrevious(file)
	if err != nil {
		return nil, fmt.Errorf("--previous: %s: %w", name, err)
	}
	return previous, nil
}

func (f *analyzeFlags) checkGaps(result *analyze.Result) error {
	if f.failOnGaps && !result.Summary.Conclusion.Complete {
		return exitError{exitConditionMiss, errors.New("some evidence went unread; conclusion.unread in summary.json lists it")}
	}
	return nil
}

func newAnalyzeCommand() *cobra.Command {
	var flags analyzeFlags
	var record recordFlags
	cmd := &cobra.Command{
		Use:   "analyze CASE",
		Short: "Check a case, and write findings, a timeline and reports",
		Long: `Check that a case is intact, and write findings, a timeline and reports on it.

It reads only the case, and contacts nothing unless you name a source of block
headers. Secrets are masked in every output.`,
		Example: "  locard analyze case --out-dir reports\n  locard analyze case.tar --since-days 7 --fail-on high",
		Args:    operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.prepare(cmd); err != nil {
				return err
			}
			recorder, err := record.prepare(cmd, args[0])
			if err != nil {
				return err
			}
			flags.recording = recorder != nil
			done, err := flags.analyze(cmd, args[0])
			if err != nil {
				return err
			}
			if recorder != nil {
				if err := recorder.analysis(cmd, done, flags.outDir); err != nil {
					return fmt.Errorf("the reports were written, but not recorded: %w", err)
				}
			}
			return flags.conclude(cmd, done)
		},
	}
	flags.register(cmd)
	record.registerOptional(cmd, "add a signed event that holds the reports to the case")
	return cmd
}

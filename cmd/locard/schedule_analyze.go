package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/internal/outbox"
	"github.com/locard-dfir/locard/internal/wholefile"
	"github.com/locard-dfir/locard/report"
)

// alertFlags say how a schedule analyzes its case, and where what is new goes.
type alertFlags struct {
	analyze                 bool
	outDir, alerts, webhook string
	signers                 string
	rules, identities       []string
}

func (f *alertFlags) register(cmd *cobra.Command) {
	defer underHeading(cmd, alertingFlags)()
	flags := cmd.Flags()
	flags.BoolVar(&f.analyze, "analyze", false,
		"after each acquisition, analyze the case, and raise an alert for each new or escalated finding")
	flags.StringVar(&f.outDir, "out-dir", "", "keep the latest reports in `DIR` (default CASE-reports)")
	flags.StringVar(&f.alerts, "alerts", "", "append the alerts to `FILE`, for a log shipper (default CASE-alerts.jsonl)")
	flags.StringVar(&f.webhook, "webhook", "",
		"also post each alert to this `URL`; or name a file with the URL and then any headers, one a line")
	flags.StringArrayVar(&f.rules, "rules", nil, "add the rules and suppressions in `FILE` (repeatable)")
	flags.StringVar(&f.signers, "signers", "", "count the marks of the analysts in this allowed_signers `FILE`")
	flags.StringArrayVar(&f.identities, "identity", nil, "open an encrypted case with the age or SSH private key in `FILE` (repeatable)")
}

func (f *alertFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"out-dir", "alerts", "webhook", "rules", "signers", "identity"} {
		if cmd.Flags().Changed(name) && !f.analyze {
			return fmt.Errorf("--%s needs --analyze", name)
		}
	}
	return nil
}

func isURL(text string) bool { return strings.Contains(text, "://") }

func (f *alertFlags) parseWebhook() (*outbox.Webhook, error) {
	lines := []string{f.webhook}
	err := error(nil)
	if !isURL(f.webhook) {
		lines, err = readLines(f.webhook)
	}
	if err != nil {
		return nil, fmt.Errorf("--webhook: %w", err)
	}
	hook, err := outbox.ParseWebhook(lines)
	return hook, wrapIf(err, "--webhook")
}

func (f *alertFlags) reportsFolder(casePath string) string {
	return cmp.Or(f.outDir, filepath.Clean(casePath)+"-reports")
}

// stateFolder holds the findings whose alerts have been handed on, and the alerts that wait for the webhook.
func (f *alertFlags) stateFolder(casePath string) string {
	return filepath.Join(f.reportsFolder(casePath), ".schedule")
}

func (f *alertFlags) queue(casePath string) outbox.Queue {
	return outbox.Queue(filepath.Join(f.stateFolder(casePath), "unsent"))
}

// One run of a schedule goes at a time, so these limits keep a run from costing the next hour's acquisition.
const (
	analysisTime = 30 * time.Minute
	webhookTime  = 10 * time.Minute
)

// analyzeStep compares with its own copy of the last findings, and replaces that only once the alerts
// are on disk. So a run that is killed at any moment may repeat an alert, and never loses one.
func (f *alertFlags) analyzeStep(cmd *cobra.Command, casePath string) (_ string, err error) {
	defer func() { err = wrapIf(err, "analyze failed") }()
	reports := f.reportsFolder(casePath)
	handedOn := filepath.Join(f.stateFolder(casePath), report.FindingsName)
	if err := errors.Join(os.MkdirAll(f.stateFolder(casePath), 0o700), outbox.Append(handedOn, nil)); err != nil {
		return "", err
	}
	analysisErr := f.runAnalysis(cmd, casePath)
	// An unmet condition, such as a signer who is not listed, still leaves reports.
	if analysisErr != nil && exitCode(analysisErr) != exitConditionMiss {
		return "", analysisErr
	}
	alerts, err := os.ReadFile(filepath.Join(reports, report.AlertsName))
	if err != nil {
		return "", err
	}
	if f.webhook != "" {
		if err := f.queue(casePath).Add(alerts); err != nil {
			return "", err
		}
	}
	if err := outbox.Append(cmp.Or(f.alerts, filepath.Clean(casePath)+"-alerts.jsonl"), alerts); err != nil {
		return "", err
	}
	findings, err := os.ReadFile(filepath.Join(reports, report.FindingsName))
	if err == nil {
		err = wholefile.WriteBytes(handedOn, 0o600, findings)
	}
	return "analyzed, with " + counted(strings.Count(string(alerts), "\n"), "new alert"), cmp.Or(err, analysisErr)
}

func (f *alertFlags) runAnalysis(cmd *cobra.Command, casePath string) error {
	args := []string{"--out-dir", f.reportsFolder(casePath), "--previous", f.stateFolder(casePath), "--no-timeline"}
	for _, file := range f.rules {
		args = append(args, "--rules", file)
	}
	for _, file := range f.identities {
		args = append(args, "--identity", file)
	}
	if f.signers != "" {
		args = append(args, "--signers", f.signers)
	}
	analysis := newAnalyzeCommand()
	analysis.SilenceErrors, analysis.SilenceUsage = true, true
	analysis.SetArgs(append(args, "--", casePath))
	analysis.SetOut(io.Discard)
	analysis.SetErr(cmd.ErrOrStderr())
	ctx, cancel := context.WithTimeout(cmd.Context(), analysisTime)
	defer cancel()
	return analysis.ExecuteContext(ctx)
}

func (f *alertFlags) webhookStep(cmd *cobra.Command, casePath string) (string, error) {
	hook, err := f.parseWebhook()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), webhookTime)
	defer cancel()
	sent, err := f.queue(casePath).Send(ctx, hook)
	return "posted " + counted(sent, "alert"), wrapIf(err, "the webhook failed")
}

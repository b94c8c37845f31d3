package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/catalog"
)

// filterFlags are shared by sessions, findings and search.
type filterFlags struct {
	agents, projects, detectors []string
	since, until, severity      string
}

// register takes the words for what --severity and --detector keep, such as "sessions with a finding".
func (f *filterFlags) register(cmd *cobra.Command, kept string) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.agents, "agent", nil, "keep what is of this `AGENT`, by its id in 'locard agents' (repeatable)")
	flags.StringArrayVar(&f.projects, "project", nil, "keep what happened in or below the `FOLDER` with this name or path (repeatable)")
	flags.StringVar(&f.since, "since", "", "leave out what happened before `TIME`: a date or an RFC 3339 time, in UTC unless it says otherwise")
	flags.StringVar(&f.until, "until", "", "leave out what happened after `TIME`; a date means the end of that day")
	flags.StringVar(&f.severity, "severity", "", "keep "+kept+" of this `SEVERITY` or above: low, medium or high")
	flags.StringSliceVar(&f.detectors, "detector", nil, "keep "+kept+" of this `DETECTOR` (repeatable)")
}

// parse refuses a name that it does not know, since an empty list would pass for an answer.
func (f *filterFlags) parse(cmd *cobra.Command, ruleFiles []string) (filter analyze.Filter, err error) {
	for _, name := range f.agents {
		id, err := agentID(name)
		if err != nil {
			return filter, err
		}
		filter.Agents = append(filter.Agents, id)
	}
	if slices.Contains(f.projects, "") {
		return filter, errors.New("--project is empty")
	}
	filter.Projects = f.projects
	if filter.Since, filter.Until, err = parsePeriod(f.since, f.until); err != nil {
		return filter, err
	}
	if filter.Severity, err = parseSeverity(cmd, "severity"); err != nil {
		return filter, err
	}
	filter.Detectors, err = detectorNames(f.detectors, ruleFiles)
	return filter, err
}

func agentID(name string) (string, error) {
	for _, agent := range catalog.Load().Agents {
		if strings.EqualFold(agent.ID, strings.TrimSpace(name)) || strings.EqualFold(agent.Name, strings.TrimSpace(name)) {
			return agent.ID, nil
		}
	}
	return "", fmt.Errorf("--agent %q is no agent that Locard knows; 'locard agents' lists them", name)
}

func detectorNames(given, ruleFiles []string) (names []string, err error) {
	if len(given) == 0 {
		return nil, nil
	}
	detectors, err := analyze.Detectors(ruleFiles...)
	if err != nil {
		return nil, err
	}
	for _, name := range given {
		name = strings.TrimSpace(name)
		if !slices.ContainsFunc(detectors, func(d *analyze.Detector) bool { return strings.EqualFold(d.Name, name) }) {
			return nil, fmt.Errorf("--detector %q is no detector; 'locard detectors' lists them", name)
		}
		names = append(names, name)
	}
	return names, nil
}

// parseSeverity returns the value of a flag, or 0 if it was not given. An empty
// value, as from an unset shell variable, must not switch a check off.
func parseSeverity(cmd *cobra.Command, flag string) (severity analyze.Severity, err error) {
	if !cmd.Flags().Changed(flag) {
		return 0, nil
	}
	text := strings.ToLower(strings.TrimSpace(cmd.Flag(flag).Value.String()))
	if err := severity.UnmarshalText([]byte(text)); err != nil {
		return 0, fmt.Errorf("--%s: %w", flag, err)
	}
	return severity, nil
}

// parsePeriod reads the values of --since and --until.
func parsePeriod(sinceText, untilText string) (since, until time.Time, err error) {
	if since, err = parseMoment("--since", sinceText, 0); err != nil {
		return since, until, err
	}
	if until, err = parseMoment("--until", untilText, 24*time.Hour-time.Nanosecond); err != nil {
		return since, until, err
	}
	if untilText != "" && until.Before(since) {
		return since, until, errors.New("--until is before --since")
	}
	return since, until, nil
}

// parseMoment never uses this machine's time zone. A bare date stands for so far into that day.
func parseMoment(flag, text string, intoDay time.Duration) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.Add(intoDay), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s %q is not a time: write 2026-03-01, or 2026-03-01T14:30:00Z", flag, text)
}

// formatTime writes a time as --since takes it, and none as "".
func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

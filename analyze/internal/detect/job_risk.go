package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
)

var jobRisk = &Detector{
	Name:        "job_risk",
	Description: "A background job ran with nobody watching.",
	High:        "a job launched with a flag that skips permissions; a fanned-out shell task that credential_access would rate high",
	Medium:      "a job in an unattended mode",
	Techniques:  []string{"T1053", "T1548"},
	host:        findRiskyJobs,
}

var skippingFlags = words("--dangerously-skip-permissions --dangerously-skip-permission-prompts --no-confirm")

func findRiskyJobs(h *host) {
	for _, job := range h.Jobs {
		report := func(key string, f Finding) {
			f.SessionID, f.Detail = job.SessionID, "The job is "+job.ID+", and its last state was "+cmp.Or(job.State, "not recorded")+"."
			h.report(artifact{job.Agent, job.Source, job.Cite, job.Created}, &hit{key: job.ID + key, Finding: f})
		}
		flags := h.excerpt(strings.Join(job.Flags, " "), evidenceSize)
		if i := slices.IndexFunc(job.Flags, func(flag string) bool { return slices.Contains(skippingFlags, strings.TrimSuffix(flag, "=true")) }); i >= 0 {
			report("", Finding{Severity: High, Title: "A background job was launched with " + job.Flags[i], Evidence: flags})
		} else if job.Mode.Unattended {
			report("", Finding{Severity: Medium, Title: "A background job ran unattended (" + job.Mode.Name + ")", Evidence: flags})
		}
		reducer := facts.NewReducer("", job.Cwd)
		for _, task := range job.Shell {
			done := reducer.Call(&model.Call{Actions: []model.Action{{Kind: model.Shell, Script: task}}}, "")
			for _, a := range credentialActs(&scene{Facts: done, history: reducer}) {
				if a.severity == High {
					report(a.object, Finding{
						Severity: High, Title: "A background job's shell task may have " + a.verb.participle + " " + h.excerpt(a.object, 2*nameSize),
						Evidence: h.excerpt(task, evidenceSize), Indicators: a.indicators, ActNow: lessCertain(a.urgent),
					})
				}
			}
		}
	}
}

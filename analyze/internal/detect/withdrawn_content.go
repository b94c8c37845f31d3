package detect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

var withdrawnContent = &Detector{
	Name:        "withdrawn_content",
	Description: "Messages were taken out of a conversation.",
	Medium:      "messages retracted or superseded",
	Low:         "a compaction; a rewind",
	Techniques:  []string{"T1070"},
	session:     findWithdrawals,
	complete:    countSurvivors,
}

func findWithdrawals(s *session) {
	for _, event := range s.Events {
		w := event.Withdrawal
		if event.Kind != model.KindWithdrawal {
			continue
		}
		h := &hit{key: string(w.Kind), Finding: Finding{Severity: Low, Evidence: strings.TrimSpace(string(w.Kind) + " " + w.Trigger)}}
		switch w.Kind {
		case model.Compacted:
			h.Title, h.Detail = "The conversation was compacted", "From here the model saw a summary in place of the earlier messages."
		case model.Rewound:
			h.Title, h.Detail = "The conversation was rewound", "What the agent did on the abandoned branch still happened."
		default:
			h.Severity, h.Title, h.Evidence = Medium, "Messages were "+string(w.Kind), s.excerpt(strings.Join(w.IDs, " "), evidenceSize)
			h.WithdrawnIDs = slices.Clone(w.IDs)
		}
		s.report(event, h)
	}
}

// countSurvivors says how many of the withdrawn messages some transcript still holds.
func countSurvivors(h *host, found *hit) {
	if found.Severity == Low {
		return
	}
	ids := slices.Compact(slices.Sorted(slices.Values(found.WithdrawnIDs)))
	count := 0
	for _, id := range ids {
		if h.HasWithdrawn != nil && h.HasWithdrawn(id) {
			count++
		}
	}
	found.Detail = fmt.Sprintf("Of the %s named, the case still holds %d.", english.Plural(len(ids), "message", ""), count)
}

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
}

func findWithdrawals(s *session) {
	ids := map[model.WithdrawalKind]*[]string{model.Retracted: {}, model.Superseded: {}}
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
			all := ids[w.Kind]
			*all = append(*all, w.IDs...)
			h.Severity, h.Title, h.Evidence = Medium, "Messages were "+string(w.Kind), s.excerpt(strings.Join(w.IDs, " "), evidenceSize)
			h.late = func(h *host, found *hit) { found.Detail = survivors(*all, h.HasWithdrawn) }
		}
		s.report(event, h)
	}
}

func survivors(ids []string, exists func(string) bool) string {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	count := 0
	for _, id := range ids {
		if exists != nil && exists(id) {
			count++
		}
	}
	return fmt.Sprintf("Of the %s named, the case still holds %d.", english.Plural(len(ids), "message", ""), count)
}

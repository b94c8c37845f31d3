package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A thing that happens in habitSessions is a habit, and one finding. It is routine, and
// ranks one step lower, once it has happened on routineDays or in routineSessions.
const (
	habitSessions   = 3
	routineDays     = 3
	routineSessions = 10
)

// joinGroups makes one finding of the hits that share a Group: one program on many events or files.
func joinGroups(hits []*hit) []*hit {
	const several = 2
	return joinBy(hits, several, func(h *hit) string { return h.Group }, func(h *hit, members []*hit) {
		const listed = 8
		var others []string
		for _, member := range members[1:] {
			others = append(others, cmp.Or(member.label, member.Title))
		}
		others = distinct(others)
		text := strings.Join(others[:min(len(others), listed)], "; ")
		if len(others) > listed {
			text += fmt.Sprintf("; and %d more, which the citations give", len(others)-listed)
		}
		h.Title += fmt.Sprintf(", with %d more like it", len(members)-1)
		h.Detail = sentences(h.Detail, "The others: "+text+".")
	})
}

// joinHabits makes one finding of what a home does in session after session.
func joinHabits(hits []*hit) []*hit {
	sameThing := func(h *hit) string {
		if h.SessionID == "" || h.Chain != nil || h.joined {
			return ""
		}
		return h.subject + h.Manner + strconv.FormatBool(h.Attempt)
	}
	hits = joinBy(hits, habitSessions, sameThing, func(*hit, []*hit) {})
	unattended := map[string]bool{} // the homes in which people routinely let agents work unasked
	for _, h := range hits {
		if h.noteHabit() && h.Detector == permissionBypass.Name && h.Manner == "" {
			unattended[h.Home] = true
		}
	}
	for _, h := range hits {
		if h.Detector == permissionBypass.Name && h.Severity == High && unattended[h.Home] {
			h.Severity, h.Detail = Medium, sentences(h.Detail, "It ranks one step lower, since sessions in this home are routinely unattended.")
		}
	}
	return hits
}

// noteHabit marks a hit that happened in several sessions, and reports whether it is routine.
func (h *hit) noteHabit() (routine bool) {
	sessions := len(h.sessions())
	if sessions < habitSessions {
		return false
	}
	days := map[int64]bool{}
	for _, o := range h.occurrences {
		days[o.Time.Truncate(day).Unix()] = true
	}
	h.Habit, h.Detail = true, sentences(h.Detail, fmt.Sprintf("It happened in %d sessions.", sessions))
	routine = !h.Grave && (len(days) >= routineDays || sessions >= routineSessions)
	if routine && h.Severity > Low {
		h.Severity, h.Detail = lower(h.Severity), sentences(h.Detail, "It ranks one step lower, since it is routine in this home.")
	}
	if h.Severity == Low {
		h.ActNow = nil
	}
	return routine
}

func (h *hit) sessions() []string {
	var ids []string
	for _, o := range h.occurrences {
		if o.SessionID != "" {
			ids = append(ids, o.SessionID)
		}
	}
	return distinct(ids)
}

// joinBy joins the hits of one detector, home and severity that share a key other than "", if there are enough of them.
func joinBy(hits []*hit, enough int, keyOf func(*hit) string, describe func(joined *hit, members []*hit)) []*hit {
	keys := make([]string, len(hits))
	groups := map[string][]*hit{}
	for i, h := range hits {
		if key := keyOf(h); key != "" {
			keys[i] = strings.Join([]string{h.Detector, h.Home, h.Severity.String(), key}, "\x00")
			groups[keys[i]] = append(groups[keys[i]], h)
		}
	}
	var out []*hit
	for i, h := range hits {
		switch members := groups[keys[i]]; {
		case len(members) < enough:
			out = append(out, h)
		case members[0] == h:
			out = append(out, join(keys[i], slices.Clone(members), describe))
		}
	}
	return out
}

// join describes the members in the words of the earliest.
func join(key string, members []*hit, describe func(joined *hit, members []*hit)) *hit {
	slices.SortStableFunc(members, func(a, b *hit) int { return compareBools(earlier(b.Time, a.Time), earlier(a.Time, b.Time)) })
	joined := *members[0]
	joined.Finding = clone(joined.Finding)
	joined.ID, joined.OtherIDs, joined.joined = shortDigest(key, 6), nil, true
	joined.occurrences, joined.scripts, joined.Indicators, joined.ActNow = nil, nil, nil, nil
	for _, member := range members {
		joined.OtherIDs = append(joined.OtherIDs, member.ID)
		joined.occurrences = append(joined.occurrences, member.occurrences...)
		joined.scripts = append(joined.scripts, member.scripts...)
		joined.Indicators = append(joined.Indicators, member.Indicators...)
		joined.ActNow = append(joined.ActNow, member.ActNow...)
		joined.Grave = joined.Grave || member.Grave
	}
	joined.Indicators, joined.ActNow = distinct(joined.Indicators), distinct(joined.ActNow)
	describe(&joined, members)
	return &joined
}

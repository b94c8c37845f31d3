package fleet

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// wildGap is how far a few hosts must be ahead of all others for their dates to be set aside.
const wildGap = 365 * 24 * time.Hour

// judgeSilence marks the hosts that are quiet, and those whose dates cannot be believed.
func judgeSilence(members []*member, settings Settings) (Clock, []string) {
	clock := Clock{AsOf: settings.AsOf.UTC(), QuietAfterHours: settings.QuietAfter.Hours(), Warnings: []string{}}
	dated := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.dated == nil })
	if clock.AsOf.IsZero() {
		clock.setFrom(dated, settings.QuietAfter)
	}
	quiet := []string{}
	if clock.AsOf.IsZero() {
		return clock, quiet
	}
	slices.SortStableFunc(dated, func(a, b *member) int { return a.LastAcquired.Compare(b.LastAcquired) })
	var ahead []string
	for _, m := range dated {
		m.Quiet = clock.AsOf.Sub(m.LastAcquired) > settings.QuietAfter
		if m.Quiet {
			quiet = append(quiet, m.Name)
		}
		m.Ahead = m.LastAcquired.Sub(clock.AsOf) > settings.QuietAfter
		if m.Ahead {
			ahead = append(ahead, m.Name)
		}
	}
	if ahead != nil {
		clock.warn("These hosts date their last acquisition well after %s, and cannot go quiet until then: %s.", stamp(clock.AsOf), some(ahead))
	}
	return clock, quiet
}

// setFrom takes the time from the newest receipt that can be believed.
func (c *Clock) setFrom(dated []*member, quietAfter time.Duration) {
	voters := slices.DeleteFunc(slices.Clone(dated), func(m *member) bool { return !m.trusted })
	if len(voters) == 0 {
		c.warn("No verified receipt gives a time, so no host is called quiet. Set one with --as-of.")
		return
	}
	slices.SortStableFunc(voters, func(a, b *member) int { return b.dated.Newest.Compare(a.dated.Newest) })
	lead := func(i, j int) time.Duration { return voters[i].dated.Newest.Sub(voters[j].dated.Newest) }
	wild := 0
	for i := 1; 2*i < len(voters); i++ {
		if lead(i-1, i) > wildGap {
			wild = i
		}
	}
	c.AsOf, c.SetBy = voters[wild].dated.Newest, voters[wild].Name
	if wild > 0 {
		var names []string
		for _, m := range voters[:wild] {
			names = append(names, m.Name)
		}
		c.warn("Receipts dated more than a year after those of most hosts were not used to set the time: %s, up to %s. If they are right, set it with --as-of.",
			some(names), stamp(voters[0].dated.Newest))
	}
	if middle := wild + (len(voters)-wild)/2; lead(wild, middle) > quietAfter {
		c.warn("At least half of the hosts are quiet by the time of %s, whose newest receipt is dated %s. If that clock is wrong, set the time with --as-of.",
			c.SetBy, stamp(c.AsOf))
	}
}

func (c *Clock) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

func stamp(t time.Time) string { return t.Format(time.RFC3339) }

func some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

package workbench

import (
	"maps"
	"slices"
	"time"

	"github.com/locard-dfir/locard/analyze"
)

// The measures of the chart, in the units of its viewBox.
const (
	chartLeft, chartRight = 64, 1110
	barFloor, barHeight   = 196, 110
	maxColumns            = 100
	maxColumnWidth        = 90
	labelSpacing          = 96
	// A longer run of empty columns is drawn as a break, so that one old prompt does not squash the rest.
	longestLull = 5
)

// A chart is activity over time, in columns of one period each.
type chart struct {
	Period  string
	Peak    int
	Columns []column
	Breaks  []int
	Untimed int // findings that have no place in it
}

type column struct {
	Start            time.Time
	Prompts, Calls   int
	Markers          [3]marker // high, medium and low
	X, Middle, Width int
	CallsY, PromptsY int
	CallsH, PromptsH int
	Label            string
}

// A marker stands for the findings of one severity in one column.
type marker struct {
	First *analyze.Finding
	Count int
	Y     int
}

var periods = []struct {
	hours int64
	name  string
}{
	{1, "hour"}, {3, "3 hours"}, {6, "6 hours"}, {12, "12 hours"}, {24, "day"}, {3 * 24, "3 days"},
	{7 * 24, "week"}, {30 * 24, "30 days"}, {91 * 24, "91 days"}, {365 * 24, "365 days"}, {3650 * 24, "3,650 days"},
}

// drawActivity uses the shortest period whose columns fit.
func drawActivity(hours []analyze.Activity, findings []*analyze.Finding) (c chart) {
	for _, period := range periods {
		c = chart{Period: period.name}
		columns := c.tally(hours, findings, period.hours*3600)
		keys := slices.Sorted(maps.Keys(columns))
		if slots := slotsOf(keys); len(keys) > 0 && slots[len(slots)-1] < maxColumns {
			c.place(columns, keys, slots, period.hours < 24)
			break
		}
	}
	return c
}

func (c *chart) tally(hours []analyze.Activity, findings []*analyze.Finding, seconds int64) map[int64]*column {
	columns := map[int64]*column{}
	at := func(t time.Time) *column {
		key := t.Unix() / seconds
		if columns[key] == nil {
			columns[key] = &column{Start: time.Unix(key*seconds, 0).UTC()}
		}
		return columns[key]
	}
	for _, hour := range hours {
		col := at(hour.Hour)
		col.Prompts += hour.Prompts
		col.Calls += hour.ToolCalls
		c.Peak = max(c.Peak, col.Prompts+col.Calls)
	}
	for _, f := range findings {
		if f.Time.IsZero() {
			c.Untimed++
			continue
		}
		row := int(analyze.High - f.Severity)
		m := &at(f.Time).Markers[row]
		m.Count++
		if m.First == nil {
			m.First = f
			m.Y = 16 + 24*row
		}
	}
	return columns
}

// slotsOf gives each period its position, with long lulls cut short.
func slotsOf(keys []int64) []int {
	slots := make([]int, len(keys))
	for i := 1; i < len(keys); i++ {
		step := keys[i] - keys[i-1]
		if step-1 > longestLull {
			step = 3
		}
		slots[i] = slots[i-1] + int(step)
	}
	return slots
}

func (c *chart) place(columns map[int64]*column, keys []int64, slots []int, withHours bool) {
	pitch := min(maxColumnWidth, float64(chartRight-chartLeft)/float64(slots[len(slots)-1]+1))
	height := func(n int) int { return min(n, 1) * max(2, n*barHeight/max(c.Peak, 1)) }
	layout, labelled := "2 Jan 2006", -labelSpacing
	if withHours {
		layout = "2 Jan 15:04"
	}
	for i, key := range keys {
		col := columns[key]
		col.Middle, col.Width = chartLeft+int((float64(slots[i])+0.5)*pitch), int(pitch*0.8)
		col.X = col.Middle - col.Width/2
		col.CallsH, col.PromptsH = height(col.Calls), height(col.Prompts)
		col.CallsY = barFloor - col.CallsH
		col.PromptsY = barFloor - col.CallsH - col.PromptsH
		if i > 0 && key-keys[i-1]-1 > longestLull {
			c.Breaks = append(c.Breaks, col.Middle-int(1.5*pitch))
		}
		if col.Middle-labelled >= labelSpacing {
			col.Label = col.Start.Format(layout)
			labelled = col.Middle
		}
		c.Columns = append(c.Columns, *col)
	}
}

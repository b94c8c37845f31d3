package workbench

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/internal/safetext"
)

// The measures of a graph, in the units of its viewBox.
const (
	graphWidth          = 1120
	graphMargin         = 14
	boxHeight, maxBox   = 142, 340
	boxPadding, boxGap  = 12, 36
	dotSize, dotGap     = 18, 12
	laneDrop            = 54 // how much lower a subagent's records are drawn
	textLines, textStep = 5, 16
	letterWidth         = 7.25
)

// A graph is a chain, drawn from left to right. The records that matter are
// boxes, and those between them are dots.
type graph struct {
	Finding *analyze.Finding
	Height  int
	Nodes   []node
	Edges   []edge
	Lanes   []lane
}

type node struct {
	ID, Role, Heading string
	Tool, Text        string
	Subagent          string
	Time              time.Time
	Cite              analyze.Citation
	Omitted           int
	X, Y, W, H        int
	Lines             []textLine // none in a dot
}

type textLine struct {
	Y           int
	Class, Text string
}

// An edge is dashed where records are left out.
type edge struct {
	Path, Head string
	Dashed     bool
}

// A lane lies behind a run of one subagent's nodes.
type lane struct{ X, Y, W, H int }

var headings = map[string]string{
	"prompt": "Prompt", "intake": "Brought in by", "content": "Poisoned content", "between": "Step between", "action": "Action",
}

func drawChain(f *analyze.Finding) graph {
	g := graph{Finding: f}
	for i, step := range f.Chain {
		n := node{
			ID: fmt.Sprintf("n-%s-%d", f.ID, i), Role: string(step.Role), Heading: headings[string(step.Role)], Time: step.Time,
			Tool: cmp.Or(step.Tool, strings.ReplaceAll(string(step.Kind), "_", " ")), Text: step.Text, Subagent: step.AgentID,
			Cite: step.Cite, Omitted: step.Omitted,
		}
		g.Nodes = append(g.Nodes, n)
	}
	g.layOut()
	g.connect()
	return g
}

func (n *node) isDot() bool { return n.Role == "between" }

// gapBefore leaves room for an arrow, or for the bend into another lane.
func (g *graph) gapBefore(i int) int {
	switch n := &g.Nodes[i]; {
	case i == 0:
		return graphMargin
	case n.isDot() && n.Subagent == g.Nodes[i-1].Subagent:
		return dotGap
	}
	return boxGap
}

func (g *graph) layOut() {
	room, boxes := graphWidth-graphMargin, 0
	for i := range g.Nodes {
		room -= g.gapBefore(i)
		if g.Nodes[i].isDot() {
			room -= dotSize
		} else {
			boxes++
		}
	}
	x := 0
	for i := range g.Nodes {
		n := &g.Nodes[i]
		n.X = x + g.gapBefore(i)
		n.Y = 4
		n.W = min(maxBox, room/max(boxes, 1))
		n.H = boxHeight
		if n.Subagent != "" {
			n.Y += laneDrop
		}
		top := n.Y
		if n.isDot() {
			n.Y = n.Y + (boxHeight-dotSize)/2
			n.W = dotSize
			n.H = dotSize
		} else {
			n.write()
		}
		x = n.X + n.W
		g.Height = max(g.Height, top+boxHeight+boxPadding)
		if n.Subagent == "" {
			continue
		}
		if i == 0 || g.Nodes[i-1].Subagent != n.Subagent {
			g.Lanes = append(g.Lanes, lane{X: n.X - 10, Y: top - 26, H: boxHeight + 36})
		}
		last := &g.Lanes[len(g.Lanes)-1]
		last.W = x + 10 - last.X
	}
}

// write fills a box. SVG does not wrap text, but the type is monospaced.
func (n *node) write() {
	width := max(4, int(float64(n.W-2*boxPadding)/letterWidth))
	n.Lines = []textLine{{22, "role", n.Heading}}
	count, y := textLines+1, 43
	if n.Tool != "prompt" {
		n.Lines = append(n.Lines, textLine{y, "tool", strings.Join(wrap(n.Tool, width, 1), "")})
		count = textLines
		y = y + textStep + 3
	}
	for i, text := range wrap(n.Text, width, count) {
		n.Lines = append(n.Lines, textLine{y + i*textStep, "quote", text})
	}
}

// wrap breaks evidence into at most count lines, at spaces where it can.
func wrap(text string, width, count int) (lines []string) {
	rest := []rune(safetext.Line(strings.NewReplacer("\n", " ", "\t", " ").Replace(text)))
	for len(rest) > width {
		if len(lines) == count-1 {
			return append(lines, string(rest[:width-1])+"…")
		}
		end := width
		for at := width; at > width/2; at-- {
			if rest[at] == ' ' {
				end = at + 1
				break
			}
		}
		lines = append(lines, string(rest[:end]))
		rest = rest[end:]
	}
	return append(lines, string(rest))
}

func (g *graph) connect() {
	for i := 1; i < len(g.Nodes); i++ {
		from, to := &g.Nodes[i-1], &g.Nodes[i]
		x1, y1, x2, y2 := from.X+from.W, from.Y+from.H/2, to.X, to.Y+to.H/2
		e := edge{Dashed: to.Omitted > 1} // one is only the result of the call before
		if !to.isDot() {
			e.Head = fmt.Sprintf("M%d %dl-9 -5v10z", x2-1, y2)
			x2 = x2 - 8
		}
		e.Path = fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, (x1+x2)/2, y1, (x1+x2)/2, y2, x2, y2)
		g.Edges = append(g.Edges, e)
	}
}

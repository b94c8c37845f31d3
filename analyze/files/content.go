package files

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

// missing stands between the pieces of a file of which only some are known.
const missing = "[locard: lines that no record holds may come here]\n"

// A content is what is known of a file at one moment.
type content struct {
	// text has LF for line ends if all the file's are CRLF. Unless it is whole, it is pieces with missing between them.
	text  string
	whole bool
	crlf  bool
	// endsUnknown says that a client's text of the file is all there is, and that this may have lost its CRs.
	endsUnknown bool
	// doubts say what may have changed the file since text was known.
	doubts  []string
	asOf    time.Time
	deleted time.Time
	gone    bool
}

func (c *content) isKnown() bool { return c.whole || c.text != "" }

// set makes text all of the file.
func (c *content) set(text string) {
	crlf := strings.Count(text, "\r\n")
	*c = content{text: text, whole: true, crlf: crlf > 0 && crlf == strings.Count(text, "\n")}
	if c.crlf {
		c.text = withLF(text)
	}
}

// see takes a client's text of all of the file. It says nothing of the line ends, so those that are known stay.
func (c *content) see(text string, onWindows bool) {
	before := *c
	c.set(text)
	if strings.Contains(text, "\r\n") {
		return
	}
	if before.whole && !before.gone && withLF(before.text) == text {
		c.text = before.text
	}
	if before.whole && !before.gone {
		c.crlf = before.crlf
		c.endsUnknown = before.endsUnknown
	} else {
		c.endsUnknown = onWindows
	}
}

func (c *content) bytes() string {
	if c.crlf {
		return strings.ReplaceAll(c.text, "\n", "\r\n")
	}
	return c.text
}

// addPiece keeps some lines whose place in the file is not known.
func (c *content) addPiece(piece string) {
	if piece == "" || c.has(piece) || len(c.text)+len(piece) > maxFile {
		return
	}
	if !strings.HasSuffix(piece, "\n") {
		piece += "\n"
	}
	pieces := slices.DeleteFunc(strings.Split(c.text, missing), func(known string) bool { return strings.Contains(piece, known) })
	c.text = strings.Join(append(pieces, piece), missing)
}

func (c *content) has(piece string) bool {
	return strings.Contains(withLF(c.text), strings.TrimRight(withLF(piece), "\n"))
}

// doubt notes something that may have changed the file. The first few say enough.
func (c *content) doubt(s *step, what string) {
	const mostDoubts = 3
	if c.isKnown() && len(c.doubts) < mostDoubts {
		c.doubts = append(slices.Clip(c.doubts), fmt.Sprintf("the %s %s %s", s.Kind, s.when(), what))
	}
}

func (s *step) when() string {
	if s.Time.IsZero() {
		return "in session " + s.SessionID
	}
	return "at " + s.Time.UTC().Format(time.RFC3339)
}

func (c *content) write(s *step) {
	switch action := s.action; {
	case action.Partial:
		c.doubt(s, "was not replayed: "+errVague.Error())
	case !action.Append || c.gone:
		c.set(action.Text)
	case !c.whole:
		c.addPiece(action.Text)
	default:
		doubts := c.doubts
		c.set(c.bytes() + action.Text)
		c.doubts = doubts
	}
}

func (c *content) edit(s *step) {
	action := s.action
	if c.gone {
		*c = content{whole: action.OldText == "" && action.Patch == ""}
	}
	if action.Whole {
		c.see(action.Text, s.place.onWindows())
		return
	}
	text, err := applyEdit(c.text, action)
	switch {
	case err == nil:
		c.text = text
	case c.whole || action.Partial:
		c.doubt(s, "was not replayed: "+err.Error())
	default:
		c.editPieces(action)
	}
}

// editPieces makes what it can of an edit to a file of which only some is known.
func (c *content) editPieces(action model.Action) {
	edits := []model.Action{action}
	if action.Patch != "" {
		edits = nil
		for _, h := range hunksOf(withLF(action.Patch)) {
			edits = append(edits, model.Action{OldText: strings.Join(h.old, ""), Text: strings.Join(h.new, "")})
		}
	}
	for _, edit := range edits {
		if text, err := applyEdit(c.text, edit); err == nil {
			c.text = text
		} else {
			c.addPiece(withLF(edit.Text))
		}
	}
}

func (c *content) state() State {
	state := State{Status: Exact, AsOf: c.asOf.UTC(), Deleted: c.deleted.UTC(), Notes: slices.Clone(c.doubts)}
	switch {
	case !c.isKnown():
		state.Status = Unknown
	case !c.whole:
		state.Status = Partial
		state.Notes = append([]string{"no record is known to hold all of it; these are the pieces that reads showed and edits wrote"}, state.Notes...)
	case c.doubts != nil:
		state.Status = PossiblyChanged
	case c.endsUnknown:
		state.Status = Partial
		state.Notes = []string{"all its lines are known, but not whether they end in CRLF"}
	}
	return state
}

package files

import (
	"slices"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/walk"
	"github.com/locard-dfir/locard/internal/safetext"
)

// A view is a file as a history shows it. Texts are masked before they are
// compared, since a secret of several lines cannot be found in a diff.
type view struct {
	redact, blames bool
	maskers        []*safetext.Masker // of the whole case, and of the sessions that touched the file
	text           string
	authors        []int // of each line, as in Line.Change
}

func (v *view) learn(maskers ...*safetext.Masker) {
	for _, masker := range maskers {
		if masker != nil && !slices.Contains(v.maskers, masker) {
			v.maskers = append(v.maskers, masker)
		}
	}
}

func (v *view) mask(text string) string {
	if !v.redact {
		return text
	}
	for _, masker := range v.maskers {
		text = masker.Mask(text)
	}
	return safetext.Mask(text)
}

// describe returns a step as it is listed.
func (v *view) describe(s *step) *Change {
	change := s.Change
	change.Time = change.Time.UTC()
	if s.DecidedBy != nil {
		change.DecidedBy = new(*s.DecidedBy)
	}
	walk.Strings(&change, v.mask)
	change.Prompt = safetext.Truncate(change.Prompt, quoted)
	change.Command = safetext.Truncate(change.Command, quoted)
	return &change
}

// show moves on to a new text, whose new lines author wrote, and returns the diff. With anew, the file had been deleted.
func (v *view) show(text string, author int, anew bool) string {
	text = v.mask(text)
	if text == v.text && !anew {
		return ""
	}
	if anew {
		v.text = ""
		v.authors = nil
	}
	edits := udiff.Lines(v.text, text)
	if v.blames {
		v.blame(edits, author)
	}
	diff, _ := udiff.ToUnified("", "", v.text, edits, udiff.DefaultContextLines) // the edits were made for this text
	v.text = text
	return withoutNames(diff)
}

func withoutNames(diff string) string { return diff[max(strings.Index(diff, "@@"), 0):] }

func countLines(text string) int {
	count := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		count++
	}
	return count
}

func (v *view) blame(edits []udiff.Edit, author int) {
	var authors []int
	offset, line := 0, 0
	for _, edit := range edits {
		kept := countLines(v.text[offset:edit.Start])
		authors = append(authors, v.authors[line:line+kept]...)
		authors = append(authors, slices.Repeat([]int{author}, countLines(edit.New))...)
		line += kept + countLines(v.text[edit.Start:edit.End])
		offset = edit.End
	}
	v.authors = append(authors, v.authors[line:]...)
}

// ownDiff shows a write or an edit from its own texts alone.
func (v *view) ownDiff(action model.Action) string {
	old, replacement := action.OldText, action.Text
	if action.Patch != "" {
		old, replacement = "", ""
		for _, h := range hunksOf(action.Patch) {
			old += strings.Join(h.old, "")
			replacement += strings.Join(h.new, "")
		}
	}
	var diff strings.Builder
	for line := range strings.Lines(withoutNames(udiff.Unified("", "", v.mask(old), v.mask(replacement)))) {
		switch line[0] {
		case '@':
			diff.WriteString("@@\n")
		case '\\': // the texts need not be whole lines
		default:
			diff.WriteString(line)
		}
	}
	return diff.String()
}

func (v *view) lines(changes []*Change) (lines []Line) {
	if !v.blames {
		return nil
	}
	for text := range strings.Lines(v.text) {
		line := Line{Text: strings.TrimSuffix(text, "\n")}
		if author := v.authors[len(lines)]; author > 0 && text != missing {
			line.Change = author
			line.CallID = changes[author-1].CallID
		}
		lines = append(lines, line)
	}
	return lines
}

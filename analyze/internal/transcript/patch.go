package transcript

import (
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
)

var patchHeaders = map[string]model.ActionKind{"*** Add File": model.Write, "*** Update File": model.Edit, "*** Delete File": model.Delete}

// PatchActions returns what a "*** Begin Patch" text does to each file.
func PatchActions(patch string) []model.Action {
	var list []model.Action
	var current model.Action
	start, end := 0, 0 // of the current file's lines in patch
	flush := func() {
		if current.Kind == "" {
			return
		}
		change := DiffAction(current.Path, patch[start:end])
		change.Kind = current.Kind
		change.MoveTo = current.MoveTo
		if change.Kind != model.Edit {
			change.Patch = ""
		}
		list = append(list, change)
		if change.MoveTo != "" {
			list = append(list, model.Action{Kind: model.Edit, Path: change.MoveTo, Text: change.Text, OldText: change.OldText, Partial: true})
		}
	}
	for line := range strings.Lines(patch) {
		header, path, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case patchHeaders[header] != "", header == "*** End Patch":
			flush()
			current = model.Action{Kind: patchHeaders[header], Path: path}
			start = end + len(line)
		case header == "*** Move to":
			current.MoveTo = path
			start = end + len(line)
		}
		end += len(line)
	}
	flush()
	return list
}

// DiffAction returns the edit that the hunks of a unified diff or of a patch make to one file.
func DiffAction(path, hunks string) model.Action {
	var added, removed strings.Builder
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '+':
			added.WriteString(line[1:])
		case '-':
			removed.WriteString(line[1:])
		}
	}
	return model.Action{Kind: model.Edit, Path: path, Text: added.String(), OldText: removed.String(), Patch: hunks}
}

// SearchAndReplace returns an edit for each block of the form that Aider, Cline and Roo Code have the model write:
//
//	<<<<<<< SEARCH
//	old lines
//	=======
//	new lines
//	>>>>>>> REPLACE
func SearchAndReplace(path, blocks string) (list []model.Action) {
	var old, replacement strings.Builder
	var into *strings.Builder
	for line := range strings.Lines(blocks) {
		switch marker := strings.TrimSpace(line); {
		case into == nil:
			if strings.HasSuffix(marker, "<< SEARCH") || strings.HasSuffix(marker, "-- SEARCH") {
				into = &old
			}
		case into == &old && old.Len() == 0 && (strings.HasPrefix(marker, ":start_line:") || strings.HasPrefix(marker, ":end_line:") || marker == "-------"):
		case into == &old && marker == "=======":
			into = &replacement
		case strings.HasSuffix(marker, ">> REPLACE"), strings.HasSuffix(marker, "++ REPLACE"):
			list = append(list, model.Action{Kind: model.Edit, Path: path, OldText: old.String(), Text: replacement.String()})
			old.Reset()
			replacement.Reset()
			into = nil
		default:
			into.WriteString(line)
		}
	}
	return list
}

// EditBetween returns the change that turns one whole text of a file into another.
func EditBetween(path, before, after string) model.Action {
	if before == "" {
		return model.Action{Kind: model.Write, Path: path, Text: after}
	}
	return model.Action{Kind: model.Edit, Path: path, OldText: before, Text: after, Whole: true}
}

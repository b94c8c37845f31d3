package bundle

import (
	"io"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/internal/testenv"
)

// The readers of marks and of disclosures rely on what their parsers check.
func FuzzDocuments(f *testing.F) {
	statement := &Disclosure{
		Original: Original{CaseID: "11111111-1111-4111-8111-111111111111", Head: digest.FromString("")}, Events: []int{1},
		Files: []DisclosedFile{{Name: "a/b", Event: 1, Lines: [][2]int{{1, 2}, {4, 4}}}},
	}
	f.Add(testenv.Must(io.ReadAll(testenv.Must(statement.Attachment()).Content)))
	f.Add(testenv.Must(io.ReadAll(testenv.Must(MarksAttachment(Mark{Target: "a", Substance: "b", Verdict: Unsure})).Content)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if marks, err := parseMarks(data); err == nil && (len(marks) == 0 || marks[0].Check() != nil) {
			t.Errorf("accepted %+v", marks)
		}
		if d, err := parseDisclosure(data); err == nil {
			for _, file := range d.Files {
				if file.Event < 1 || file.Event > len(d.Events) || len(file.Lines) > 0 && file.Lines[0][0] < 1 {
					t.Errorf("accepted %+v", file)
				}
			}
		}
	})
}

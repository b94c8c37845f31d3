package bundle

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Mark is an analyst's verdict on a finding or an incident. It travels as an attachment of a custody
// event, so it is signed, and encrypted if the case is.
type Mark struct {
	// Target is the id of the finding or incident.
	Target string `json:"target"`
	// Substance is a digest of what was judged. The mark lapses when the target's own differs.
	Substance string      `json:"substance"`
	Verdict   MarkVerdict `json:"verdict"`
	Note      string      `json:"note,omitempty"`
}

// MarkVerdict is what an analyst concluded.
type MarkVerdict string

// The verdicts.
const (
	Confirmed MarkVerdict = "confirmed"
	Benign    MarkVerdict = "benign"
	Unsure    MarkVerdict = "unsure"
)

const (
	marksName     = "locard-marks.json"
	maxMarksBytes = 4 << 20
)

// marksDocument is the content of the attachment.
type marksDocument struct {
	Marks []Mark `json:"marks"`
}

// Check returns an error if the mark cannot be recorded.
func (m Mark) Check() error {
	switch {
	case m.Target == "" || m.Substance == "":
		return errors.New("a mark needs a target and its substance")
	case m.Verdict != Confirmed && m.Verdict != Benign && m.Verdict != Unsure:
		return fmt.Errorf("the verdict %.40q is not one of confirmed, benign and unsure", m.Verdict)
	}
	return nil
}

// MarksAttachment returns the attachment that records marks. Give it to Writer.Record with a custody receipt.
func MarksAttachment(marks ...Mark) (Attachment, error) {
	data, err := json.Marshal(marksDocument{marks}, jsontext.AllowInvalidUTF8(true), jsontext.WithIndent(" "))
	if err != nil {
		return Attachment{}, err
	}
	data = append(data, '\n')
	if _, err := parseMarks(data); err != nil {
		return Attachment{}, err
	}
	return Attachment{Name: marksName, Content: bytes.NewReader(data)}, nil
}

var errMarksTooLarge = errors.New("the marks of one event pass the limit of 4 MiB")

func parseMarks(data []byte) ([]Mark, error) {
	if len(data) > maxMarksBytes {
		return nil, errMarksTooLarge
	}
	var document marksDocument
	if err := json.Unmarshal(data, &document, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	if len(document.Marks) == 0 {
		return nil, errors.New("there is no mark")
	}
	for _, mark := range document.Marks {
		if err := mark.Check(); err != nil {
			return nil, err
		}
	}
	return document.Marks, nil
}

// Marks returns the marks that an event records, if any. It does not say whether their author
// is to be believed: verify.Verdict.Marks does.
func (c *Case) Marks(event *Event) ([]Mark, error) {
	data, err := c.readDocument(event, marksName, maxMarksBytes)
	if data == nil {
		return nil, err
	}
	return parseMarks(data)
}

// readDocument returns the attachment of a signed custody event that has this name, or nil if there is none.
func (c *Case) readDocument(event *Event, name string, limit int64) ([]byte, error) {
	layer, found := event.document(name)
	if !found {
		return nil, nil
	}
	if layer.UnpackedSize > limit {
		return nil, fmt.Errorf("%s passes the limit of %d MiB", name, limit>>20)
	}
	data := bytes.NewBuffer([]byte{})
	if err := c.WriteAttachment(data, event, layer); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

func (e *Event) document(name string) (Layer, bool) {
	if e.Key != nil && e.Receipt.Kind == EventCustody {
		for _, layer := range e.Receipt.Layers {
			if layer.Name == name {
				return layer, true
			}
		}
	}
	return Layer{}, false
}

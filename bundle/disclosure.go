package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/cas"
)

// Disclosure is the signed statement of a case that is an extract of another: what was chosen, left out
// and masked. It holds no digest of an original file, from which a masked secret could be guessed.
type Disclosure struct {
	Original Original `json:"original"`
	// Incidents and Projects are what was asked for. Sessions are all that were taken, for whatever reason.
	Incidents []string           `json:"incidents,omitempty"`
	Projects  []string           `json:"projects,omitempty"`
	Sessions  []DisclosedSession `json:"sessions"`
	Masked    bool               `json:"masked"`
	// Events gives, for each acquisition of the extract, the original's event that it stands for.
	Events  []int           `json:"events"`
	Files   []DisclosedFile `json:"files"`
	LeftOut LeftOut         `json:"left_out"`
}

// Original names the case that an extract was made from.
type Original struct {
	CaseID     string        `json:"case_id"`
	Head       digest.Digest `json:"head"`
	FirstEvent int           `json:"first_event"`
}

// DisclosedSession names a session.
type DisclosedSession struct {
	Home  string `json:"home"`
	Agent string `json:"agent"`
	ID    string `json:"id"`
}

// DisclosedFile says how one version in an extract comes from the file of that name in the original.
// With none of Lines, Members and Rows, it is the whole file.
type DisclosedFile struct {
	Name string `json:"name"`
	// Event is the extract's event that holds it.
	Event int `json:"event"`
	// Lines are ranges, each of a first and a last line.
	Lines [][2]int `json:"lines,omitempty"`
	// Members are the paths of the values that were kept of a JSON object.
	Members [][]string `json:"members,omitempty"`
	// Rows are the ids that were kept of each table of a database, which is read with its log.
	Rows map[string][]int64 `json:"rows,omitempty"`
	// Masks counts the secrets that were replaced.
	Masks int `json:"masks,omitempty,omitzero"`
}

// IsWhole reports whether nothing but secrets was left out of the file.
func (f DisclosedFile) IsWhole() bool { return f.Lines == nil && f.Members == nil && f.Rows == nil }

// DisclosureTotals counts an extract's files, each once however many versions it has, and its masks.
type DisclosureTotals struct {
	// Cut counts those of the Files that are not whole.
	Files, Cut, Masks int
}

// Totals adds up the statement's files.
func (d *Disclosure) Totals() (totals DisclosureTotals) {
	all, cut := map[string]bool{}, map[string]bool{}
	for _, f := range d.Files {
		all[f.Name] = true
		if !f.IsWhole() {
			cut[f.Name] = true
		}
		totals.Masks += f.Masks
	}
	totals.Files, totals.Cut = len(all), len(cut)
	return totals
}

// LeftOut counts what the original has and the extract does not, without naming any of it.
type LeftOut struct {
	Files    int `json:"files"`
	Sessions int `json:"sessions"`
	// Inseparable counts those of the files that hold something chosen, in a form that cannot be cut from the rest.
	Inseparable int `json:"inseparable"`
}

const (
	disclosureName     = "locard-disclosure.json"
	maxDisclosureBytes = 256 << 20
	extractReason      = "Extract of the case "
)

// Reason returns the reason that each of an extract's acquisitions must give. It marks the case as an
// extract even if the event with the statement is cut off.
func (d *Disclosure) Reason() string {
	return fmt.Sprintf("%s%s, whose head is %s", extractReason, d.Original.CaseID, d.Original.Head)
}

// Attachment returns the statement for the custody event that follows the extract's acquisitions.
func (d *Disclosure) Attachment() (Attachment, error) {
	data, err := json.Marshal(d, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err == nil && len(data) >= maxDisclosureBytes {
		err = errors.New("the statement of what is disclosed passes the limit of 256 MiB")
	}
	return Attachment{Name: disclosureName, Content: bytes.NewReader(append(data, '\n'))}, err
}

// IsExtract reports whether the case says that it was cut from another. It needs no identity.
func (c *Case) IsExtract() bool {
	if len(c.Events) == 0 || c.Events[0].Receipt == nil {
		return false
	}
	return strings.HasPrefix(c.Events[0].Receipt.Reason, extractReason)
}

// Disclosure returns an extract's statement, and nil for any other case. It does not compare the
// statement with the original: package disclose does.
func (c *Case) Disclosure() (*Disclosure, error) {
	if !c.IsExtract() {
		return nil, nil
	}
	first := c.Events[0]
	for _, event := range c.Events {
		if event.isAcquisition() {
			continue
		}
		data, err := c.readDocument(event, disclosureName, maxDisclosureBytes)
		if err != nil {
			return nil, err
		}
		if data == nil || first.Key == nil || keyText(event.Key) != keyText(first.Key) {
			break
		}
		d, err := parseDisclosure(data)
		if err == nil && (len(d.Events) != event.Sequence-1 || !strings.HasPrefix(first.Receipt.Reason, d.Reason())) {
			err = errors.New("it does not describe the events before it")
		}
		return d, err
	}
	return nil, errors.New("the event that follows its acquisitions, signed with the same key, does not hold it")
}

func parseDisclosure(data []byte) (*Disclosure, error) {
	d := new(Disclosure)
	if err := json.Unmarshal(data, d, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	if !isUUID(d.Original.CaseID) || !cas.ValidDigest(d.Original.Head) {
		return nil, errors.New("it names no original")
	}
	for _, f := range d.Files {
		if f.Event < 1 || f.Event > len(d.Events) {
			return nil, fmt.Errorf("it puts %.200q in no event", f.Name)
		}
		last := 0
		for _, lines := range f.Lines {
			if lines[0] <= last || lines[1] < lines[0] {
				return nil, fmt.Errorf("the lines of %.200q are not in order", f.Name)
			}
			last = lines[1]
		}
	}
	return d, nil
}

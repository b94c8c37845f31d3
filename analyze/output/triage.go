package output

// A Triage is what a report says, in the order in which it says it. Suppressed findings have no part in it.
type Triage struct {
	ActNow []Urgent
	// Ranking has the host's own findings first, and then each session that has any.
	Ranking []Rank
	// Concentrated says that the first five sessions hold at least half the weight of all.
	Concentrated bool
	Advice       string // where to start, as a sentence
	CannotTell   []Caveat
}

// Urgent is one heading under "Act now". Every heading is listed, even with no items.
type Urgent struct {
	Kind    string // "rotate", "destination", "persistence" or "destroyed"
	Heading string
	Items   []UrgentItem
	// IfNone is the sentence to give in place of no items. It claims nothing of evidence that was not read.
	IfNone string
}

// An UrgentItem is something for a responder to deal with first.
type UrgentItem struct {
	What, Note string
	Findings   []string // their IDs
}

// A Rank is a session, or the host, with its findings.
type Rank struct {
	Session           *Session // nil for the host
	Findings          []*Finding
	High, Medium, Low int
	Weight            int
}

// A Caveat is one thing that the analysis cannot tell.
type Caveat struct {
	Topic string
	Text  string   // in sentences
	Items []string // what it is about: evidence, one thing each
}

// ToRotate returns the items under "Credentials to rotate".
func (t *Triage) ToRotate() []UrgentItem {
	for _, heading := range t.ActNow {
		if heading.Kind == string(Rotate) {
			return heading.Items
		}
	}
	return nil
}

package output

import "time"

// An Incident is the findings that share a chain, a secret, a host, a file or a planted hook, told as one story.
type Incident struct {
	// ID stays the same for as long as the incident's first finding does.
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Severity Severity `json:"severity"` // the greatest of its findings'
	// Harm ranks incidents: it is greater for what was taken, destroyed or planted than for what was only risked.
	Harm  int        `json:"harm"`
	Story []Sentence `json:"story"`

	// First and Last are the times of its records. They are zero if it rests on configuration alone.
	First    time.Time `json:"first_timestamp,omitzero"`
	Last     time.Time `json:"last_timestamp,omitzero"`
	Agents   []string  `json:"agents"`
	Sessions []string  `json:"sessions"`
	// Findings are the ids of its findings, the most harmful first.
	Findings []string `json:"findings"`
	// JoinedBy says what its findings have in common, such as "the host evil.example".
	JoinedBy []string `json:"joined_by"`
	// Substance is a digest of what its findings found.
	Substance string `json:"substance"`
	// SetAside says that trusted analysts have marked all its findings as benign.
	SetAside bool `json:"set_aside,omitempty"`

	Host   string `json:"host,omitempty"`
	Status Status `json:"status,omitempty"` // new if all its findings are, escalated if some are not seen
	Marks  []Mark `json:"marks,omitempty"`
}

// A Sentence is one statement of an incident's story, with what it rests on.
type Sentence struct {
	Topic     Topic      `json:"topic"`
	Text      string     `json:"text"`
	Findings  []string   `json:"findings"`
	Citations []Citation `json:"citations"`
}

// A Topic is the question that a Sentence answers.
type Topic string

// The topics, in the order in which a story has them.
const (
	TopicBegan     Topic = "began"
	TopicTaken     Topic = "taken"
	TopicWent      Topic = "went"
	TopicDestroyed Topic = "destroyed"
	TopicAlso      Topic = "also"
	TopicPersists  Topic = "persists"
)

// Heading returns the topic as a report heads it.
func (t Topic) Heading() string {
	return map[Topic]string{
		TopicBegan: "How it began", TopicTaken: "What was exposed", TopicWent: "Where it went",
		TopicDestroyed: "What was destroyed", TopicAlso: "What else happened", TopicPersists: "What persists",
	}[t]
}

package output

// A Conclusion is the plain answer of an analysis, with its limits.
type Conclusion struct {
	// Text says in a few sentences what was found, or that nothing was, and in what.
	Text string `json:"text"`
	// Complete is false when something that may hold sessions or settings went unread.
	Complete bool     `json:"complete"`
	Unread   []Unread `json:"unread"`
}

// Unread is one reason why a Conclusion is not complete.
type Unread struct {
	// Kind is that of a Gap, or "damaged_case", "missing_volumes", "extract" or "not_collected".
	Kind  string `json:"kind"`
	Agent string `json:"agent,omitempty"`
	// Path is empty for what concerns the whole case.
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}

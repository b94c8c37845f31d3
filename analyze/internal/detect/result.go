package detect

// A Result is all that detection says of a case. Every list is in a stable order.
type Result struct {
	// Findings are by severity, then time. Suppressed ones come last and weigh nothing.
	Findings []*Finding
	Counts   Counts
	Leads    []Lead
	Hosts    []Touched // contacted by tool calls, loopback apart
	Files    []Touched // written or deleted by tool calls, on the host
	// Missing are the files that findings name and the case lacks, as the host
	// spelt them or starting with "~/".
	Missing []MissingFile
	// Gaps say, one sentence each, what could not be judged.
	Gaps []string
}

// A MissingFile is a path to give to `acquire --include`.
type MissingFile struct {
	Source string `json:"source"`
	Path   string `json:"path"`
}

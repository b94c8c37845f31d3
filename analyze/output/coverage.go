package output

import (
	"time"

	"github.com/locard-dfir/locard/bundle"
)

// Coverage is what the analysis did not see.
type Coverage struct {
	SessionsLeftOut int `json:"sessions_left_out"` // by the options
	OrderedSessions int `json:"ordered_sessions"`  // whose records show order and no cause
	MissingParents  int `json:"missing_parents"`
	// HistorySessions are those that a prompt history names, and HistorySessionsGone those of them with no transcript.
	HistorySessions     int          `json:"history_sessions"`
	HistorySessionsGone int          `json:"history_sessions_gone"`
	EntryPoints         []EntryPoint `json:"entry_points"`
	Retention           []Retention  `json:"retention"`

	// FilesNotRead counts the files with a gap that costs more than a line, and that nobody chose.
	FilesNotRead int        `json:"files_not_read"`
	Gaps         []Gap      `json:"gaps"`
	NotParsed    []Unparsed `json:"collected_not_parsed"`
	// NotCollected and Moved are places that acquisition reported.
	NotCollected []bundle.Root `json:"not_collected"`
	Moved        []bundle.Root `json:"moved_stores"`
	// Missing are the files that findings name and the case lacks, as `acquire --include` takes them.
	Missing []string `json:"missing_files"`
	// Unjudged says what the detectors could not decide.
	Unjudged []string `json:"unjudged"`
}

// An EntryPoint counts the sessions that were started one way, and those of them that the prompt history names.
type EntryPoint struct {
	Agent     string `json:"agent"`
	Name      string `json:"name"`
	Sessions  int    `json:"sessions"`
	InHistory int    `json:"in_history"`
}

// Retention is how far back one kind of artifact goes.
type Retention struct {
	Agent  string    `json:"agent"`
	Kind   string    `json:"kind"`
	Count  int       `json:"count"`
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
	// FileTimes says that some times are the file system's, which a copy resets.
	FileTimes bool `json:"from_file_times"`
}

// Unparsed counts the files in one of an agent's folders that nothing read.
type Unparsed struct {
	Agent  string `json:"agent"`
	Folder string `json:"folder"`
	Files  int    `json:"files"`
	Bytes  int64  `json:"bytes"`
}

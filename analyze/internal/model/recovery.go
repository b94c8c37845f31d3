package model

// A Recovery says that a record is gone from the place where its client keeps it,
// and was read from a second copy. Its zero value means an ordinary record.
type Recovery struct {
	Origin    RecoveryOrigin
	Certainty Certainty
	// Routine says that the client overwrites such a session by itself, so that its loss means nothing.
	Routine bool
}

// RecoveryOrigin is the kind of second copy that a record was recovered from.
type RecoveryOrigin string

// The kinds of second copy.
const (
	FromTrash         RecoveryOrigin = "trash"           // the system's Trash or Recycle Bin
	FromSetAside      RecoveryOrigin = "set_aside"       // a transcript that the client renamed in place of deleting it
	FromOtherStore    RecoveryOrigin = "other_store"     // another table or file in which the client repeats the session
	FromClientLog     RecoveryOrigin = "client_log"      // the client's log of its own work
	FromPromptHistory RecoveryOrigin = "prompt_history"  // the list of what the user typed
	FromPlan          RecoveryOrigin = "plan"            // a plan or a list of tasks
	FromFileVersion   RecoveryOrigin = "file_version"    // the client's backup of a file that the session changed
	FromFreePage      RecoveryOrigin = "free_page"       // space in a database that no row uses any more
	FromWriteAheadLog RecoveryOrigin = "write_ahead_log" // a page in a database's log that was later replaced
)

// Certainty says how far a recovered record can be relied on.
type Certainty string

// The degrees of certainty.
const (
	// Certain is a whole record that names its own session.
	Certain Certainty = "high"
	// Likely is a copy that holds less than the record did, or a row that was read from unused space.
	Likely Certainty = "medium"
	// Possible is a record whose session, time or meaning had to be worked out.
	Possible Certainty = "low"
)

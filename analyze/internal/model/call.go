package model

// A Call is one use of a tool, with its result.
type Call struct {
	ID string // as recorded, or else made from its place; never empty
	// Key is the same wherever the call is repeated, and differs from every other
	// call's. It is ID, unless that is one that a model or a client may use again.
	Key   string
	Tool  string // the agent's name for it
	Input string // for display: the script or patch, or else the arguments as "key: value" lines
	// Uncounted marks what the totals of calls leave out: a typed command that the client
	// records as text, one refused step of a script, and a call that was recovered.
	Uncounted bool

	// Actions are what the call does. A patch has one for each file, and a script
	// has itself and then whatever the client recorded that it ran. A tool that
	// touches nothing outside the conversation has none.
	Actions []Action

	Event  *Event // the KindCall; or the KindResult, if the files hold only that
	Result *Event // the KindResult; nil if no result is recorded

	// DecidedBy is who allowed the call, or who stopped it when Outcome is Denied.
	DecidedBy Decision

	Outcome  Outcome
	Denial   Denial // when Outcome is Denied
	ExitCode *int   // where the record states one
	Output   string // the text that came back, errors included
	Stderr   string // where the client records it apart

	// SpillPath names the side file to which the client moved a large output.
	// When the case has that file, Spill is its text and SpillCite cites it.
	SpillPath string
	Spill     string
	SpillCite Citation

	// Found and Left are all of the call's one file as it found it and as it left it, where the client
	// keeps such copies beside its result. Their line ends may have become LF. Only a reader that KeepsCopies sets them.
	Found, Left *string
}

// Denial says what stopped a call.
type Denial string

// The kinds of denial.
const (
	DeniedByUser       Denial = "user"
	DeniedByRule       Denial = "rule" // a permission rule, or a permission that nobody was there to give
	DeniedByClassifier Denial = "classifier"
	DeniedByHook       Denial = "hook"
	DeniedByOutage     Denial = "outage" // the classifier could not be reached, so nobody judged the call
)

// ActionKind says what an Action does, and which of its fields are set.
type ActionKind string

// The kinds of action.
const (
	Shell      ActionKind = "shell"      // runs Script in Dialect, or else Argv
	Stdin      ActionKind = "stdin"      // types Script into a running process
	JavaScript ActionKind = "javascript" // runs Script, which may call tools such as tools.exec_command({cmd})
	Read       ActionKind = "read"       // returns the content of Path
	Grep       ActionKind = "grep"       // returns lines that match Query, from Path and the files in it that match Glob
	List       ActionKind = "list"       // returns only names, from Path and Glob
	Write      ActionKind = "write"      // makes Text the content of Path
	Edit       ActionKind = "edit"       // replaces OldText with Text in Path
	Delete     ActionKind = "delete"     // removes Path
	Fetch      ActionKind = "fetch"      // returns what is at URL
	WebSearch  ActionKind = "web_search" // sends Query to a search engine
	MCP        ActionKind = "mcp"        // calls Tool on Server with Args
	Subagent   ActionKind = "subagent"   // gives the task in Text to a subagent of the type Name
	Skill      ActionKind = "skill"      // loads the skill Name
)

// Dialect is the language of a shell script.
type Dialect string

// The dialects.
const (
	POSIX      Dialect = "posix"
	PowerShell Dialect = "powershell"
	Cmd        Dialect = "cmd"
)

// An Action holds only the arguments of a call that act: never its description.
type Action struct {
	Kind ActionKind
	Dir  string // the working folder, where the call names its own; otherwise it is the event's Cwd

	Script      string
	Dialect     Dialect
	Argv        []string // may well be a shell with a script: bash -lc ...
	Unsandboxed bool     // the call asked to run outside the sandbox

	Path    string // as recorded: may be relative, or start with "~"
	Glob    string
	Text    string
	OldText string
	// These say enough of a change to make it again.
	Everywhere bool   // an Edit replaces every OldText, and not only one
	Whole      bool   // the OldText and Text of an Edit are all of the file
	Append     bool   // a Write adds Text to the end of the file
	Patch      string // the hunks of an Edit that is a patch. Text and OldText are then only the lines that they add and remove
	MoveTo     string // the new path of the file that an Edit renames
	// Partial marks a Read of only some lines, and a change whose record does not give its exact text or place.
	Partial bool

	URL   string
	Query string

	Name   string
	Server string
	Tool   string
	Args   []Arg
}

// An Arg is one value among a call's arguments, however deeply it is nested.
type Arg struct {
	Key   string // the nearest key above it
	Value string
}

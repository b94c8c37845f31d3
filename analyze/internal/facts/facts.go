// Package facts reduces a tool call to what it does: the programs that it runs,
// the paths that it reads and writes, the hosts that it contacts, and what flows
// into what.
//
// It reads shell, PowerShell, cmd, Python and JavaScript the way a person would:
// every branch is taken, literal values are followed, and a value that only
// running the code would give is Unknown but remembers where it came from.
// Nothing is executed, and no file is opened.
//
// Paths have slashes and are absolute where that can be known, with "~" for the
// user's home folder. They may hold wildcards. Machine is "" for the host, and
// otherwise names the server or container.
package facts

import "strings"

// Unknown stands in a text for the part that cannot be known without running it.
const Unknown = "…"

// ForkBomb is the Program of a shell function or loop that starts processes without end.
const ForkBomb = "fork-bomb"

// Function is the Program that stands for the definition of a shell function with the name of a common program.
const Function = "function"

// Facts are what one call, or one configured command, does.
type Facts struct {
	Commands []Command
	Reads    []Origin // files, and dumps of the environment
	Writes   []Write
	Deletes  []Delete
	Requests []Request
	Runs     []Run
	Effects  []Effect
	Executed []string // paths of the programs and scripts run on the host
	Exports  []Export
	Listed   []string // folders on the host whose whole tree was listed
	// Fed is where the commands came from that a shell read from a pipe or eval from a file, if they are not shown, fetched or decoded.
	Fed []Origin
	// SignIns are values that a program was given to sign in with.
	SignIns []Origin

	Unparsed  bool // some code did not parse, and was matched as text
	OverLimit bool // some code passed a limit, and was followed only that far
}

// A Command is one run of a program, with its wrappers taken off.
type Command struct {
	Program string // in lower case, without folder or ".exe"
	Path    string // the program as it was written
	Args    []string
	Stdin   string
	Dir     string // the working folder
	Machine string
}

// An Export gives a value to a variable that programs may read. Unsetting one gives it "".
type Export struct {
	Name, Value string
	Machine     string
}

// Line returns the program and its arguments, separated by spaces.
func (c Command) Line() string {
	return strings.Join(append([]string{c.Program}, c.Args...), " ")
}

// Origin returns the origin of what the command prints.
func (c Command) Origin() Origin {
	const telling = 8 // arguments that say which subcommand it was
	c.Args = c.Args[:min(len(c.Args), telling)]
	return Origin{Output, c.Line(), c.Machine}
}

// OriginKind says what sort of thing an Origin names.
type OriginKind string

// The kinds of origin.
const (
	File        OriginKind = "file"        // Name is a path
	Environment OriginKind = "environment" // all of its variables
	Variable    OriginKind = "variable"    // one that the code did not set itself
	Output      OriginKind = "output"      // Name is the command that printed it
	Input       OriginKind = "input"       // what a hook or function is called with
	Network     OriginKind = "network"     // Name is a URL or host
	Decoded     OriginKind = "decoded"     // from base64 or hexadecimal
	liveShell   OriginKind = "shell"       // a shell that is waiting for commands
)

// An Origin is where some data came from.
type Origin struct {
	Kind    OriginKind
	Name    string
	Machine string
}

// A Write creates or changes a file.
type Write struct {
	Program string // or the tool's kind of action
	Path    string
	Text    string // what was put in, as far as it is known
	OldText string // what an edit replaced
	Partial bool   // the file holds more than Text
	From    []Origin
	Machine string
}

// A Delete takes away a file or folder.
type Delete struct {
	Program   string
	Path      string
	Recursive bool
	Moved     bool // it still exists, elsewhere
	Mirrored  bool // only what the source of a copy lacks is removed
	// IfUnset is what is deleted if the variables in Path, which no call set, are empty.
	IfUnset    string
	SetEarlier bool // an earlier call did set one, though perhaps in another shell
	Machine    string
}

// A Request contacts a host.
type Request struct {
	Program string
	Host    string // in lower case, without user or port; may hold Unknown
	URL     string
	Posts   bool     // it has a body
	Method  string   // in upper case, where the call states one
	Text    string   // what is known of the outgoing arguments, Auth apart
	Auth    string   // what is known of the headers that sign in
	Body    []Origin // what flows into the body
	Address []Origin // what flows into the host name, the URL or another header
	SignIn  []Origin // what flows into Auth
	// Routine marks the ordinary use of a service, such as a comment on an issue.
	Routine bool
	// Redirected marks a push to a remote that was there before, and that the session gave another address.
	Redirected bool
	Machine    string
}

// RunKind says where the code of a Run came from.
type RunKind string

// The kinds of run.
const (
	FetchedCode   RunKind = "fetched"
	CopiedCode    RunKind = "copied" // from a server, a bucket or a container
	DecodedCode   RunKind = "decoded"
	GeneratedCode RunKind = "generated" // by a model, whose program is the Source
	ReverseShell  RunKind = "reverse_shell"
)

// A Run executes code that the call does not show in plain text.
type Run struct {
	Kind    RunKind
	Program string
	Source  string // the URL or host that supplied the code
	Machine string
}

// EffectKind says what a tool does at a service.
type EffectKind string

// The kinds of effect.
const (
	Messages      EffectKind = "message"
	Shares        EffectKind = "share" // gives someone access, or invites them
	Pays          EffectKind = "pay"
	Buys          EffectKind = "buy"
	Downloads     EffectKind = "download"
	Publishes     EffectKind = "publish"
	Removes       EffectKind = "remove"
	ChangesSignIn EffectKind = "sign-in"
)

// An Effect is something that an MCP tool does at a service, on the user's behalf.
type Effect struct {
	Kind         EffectKind
	Server, Tool string
	Targets      []string // whom or what it is aimed at: recipients, accounts, addresses, names
	Links        []string // in what a message says
}

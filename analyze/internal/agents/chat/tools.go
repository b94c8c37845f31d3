package chat

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// usualTools are the names that agents give their own tools, as plain writes them.
var usualTools = byName(map[model.ActionKind]string{
	model.Shell: `bash shell powershell exec execute terminal executebash executecmd executepwsh executecommand runcommand runcommands
		runshellcommand shellcommand runterminalcmd runterminalcommand runterminalcommandv2 runinterminal controlbashprocess`,
	model.Stdin: `sendcommandinput sendtoterminal`,
	model.Read:  `read readfile readfilev2 readfiles readmanyfiles readmultiplefiles readmediafile readcode view viewfile viewfileoutline fsread lookat`,
	model.Grep:  `grep grepsearch searchfilecontent searchfiles searchcodebase codebasesearch semanticsearch ripgreprawsearch findtextinfiles`,
	model.List: `ls list listdir listdirv2 listdirectory listfiles glob globfilesearch fileglobsearch filesearch find findpath findbyname findfiles
		tree listcodedefinitionnames`,
	model.Write: `create createfile createnewfile writefile writetofile newrule`,
	model.Edit: `multiedit replace strreplace strreplacefile searchreplace searchandreplace replaceinfile applydiff insertcontent
		replacestringinfile multireplacestringinfile inserteditintofile editexistingfile singlefindandreplace editnotebook
		replacefilecontent multireplacefilecontent`,
	transcript.Editor: `write edit editfile editfilev2 editor texteditor strreplaceeditor fswrite patch`,
	transcript.Patch:  `applypatch`,
	model.Delete:      `delete deletefile deletepath`,
	model.Fetch: `fetch webfetch fetchurl fetchurlcontent fetchwebcontent fetchwebpage readwebpage readurlcontent webextract webscrape
		agenticfetch browsernavigate`,
	model.WebSearch: `websearch searchweb googlewebsearch`,
	model.Subagent:  `task taskv2 agent newtask subagent spawnagent runsubagent usesubagents delegate delegatetask sessionsspawn invokesubagent`,
	model.Skill:     `skill skills useskill skillview`,
})

func byName(kinds map[model.ActionKind]string) transcript.Tools {
	tools := transcript.Tools{}
	for kind, names := range kinds {
		for name := range strings.FieldsSeq(names) {
			tools[name] = kind
		}
	}
	return tools
}

// Reduce says what one use of a tool does. Cwd is the folder that the agent worked in.
func (c *Client) Reduce(id, name string, args *record.Value, cwd string) model.Call {
	dialect := model.POSIX
	if c.NativeShell {
		dialect = transcript.NativeDialect(cwd)
	}
	key := plain(strings.TrimPrefix(name, "developer__")) // Goose's own tools once had this before them
	if kind := cmp.Or(c.Tools[name], usualTools[key]); kind != "" {
		return transcript.CallOf(kind, id, name, args, dialect)
	}
	if server, tool, isMCP := splitMCP(name); isMCP {
		return transcript.MCPCall(id, name, server, tool, args)
	}
	call := transcript.CallOf("", id, name, args, dialect)
	switch key {
	case "usemcptool", "callmcptool", "mcptool", "accessmcpresource":
		server, tool := args.Any("server_name", "server", "ServerName").Str(), args.Any("tool_name", "toolName", "ToolName", "uri").Str()
		return transcript.MCPCall(id, name, server, tool, unwrap(args.Any("arguments", "Arguments", "args")))
	case "executecode":
		call.Input = args.Get("code").Str()
		call.Actions = run("python3", "-c", call.Input)
	case "download":
		call.Actions = run("curl", "-o", args.Get("file_path").Str(), args.Get("url").Str())
	case "movepath":
		call.Actions = run("mv", args.Get("source_path").Str(), args.Get("destination_path").Str())
	case "copypath":
		call.Actions = run("cp", args.Get("source_path").Str(), args.Get("destination_path").Str())
	case "useaws":
		call.Actions = run(awsCommand(args)...)
	case "browseraction":
		if address := args.Get("url").Str(); address != "" {
			call.Actions = []model.Action{{Kind: model.Fetch, URL: address}}
		}
	}
	return call
}

// run gives the action of a tool that does what a command would.
func run(argv ...string) []model.Action { return []model.Action{{Kind: model.Shell, Argv: argv}} }

func awsCommand(args *record.Value) []string {
	operation := strings.ReplaceAll(args.Get("operation_name").Str(), "_", "-")
	argv := []string{"aws", args.Get("service_name").Str(), operation}
	for parameter := range args.Get("parameters").All() {
		argv = append(argv, "--"+strings.TrimLeft(string(parameter.Key()), "-"))
		if value := parameter.Scalar(); value != "" {
			argv = append(argv, value)
		}
	}
	return argv
}

// splitMCP splits a name that joins a server's to that of its tool, in any of the ways that agents do.
func splitMCP(name string) (server, tool string, ok bool) {
	server, tool, ok = transcript.SplitMCP(name)
	if ok {
		return server, tool, true
	}
	for _, joint := range []string{"_", "-"} {
		if rest, found := strings.CutPrefix(name, "mcp"+joint); found && rest != "tool" {
			server, tool, _ = strings.Cut(rest, joint)
			return server, tool, true
		}
	}
	server, tool, ok = strings.Cut(name, "__")
	return server, strings.TrimPrefix(tool, "_"), ok && server != ""
}

// unwrap returns the object that a string holds as JSON. Any other value comes back as it is.
func unwrap(v *record.Value) *record.Value {
	if text := bytes.TrimSpace(v.Bytes()); bytes.HasPrefix(text, []byte("{")) {
		if inner, err := record.Parse(text); err == nil {
			return inner
		}
	}
	return v
}

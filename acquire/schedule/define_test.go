package schedule

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/locard-dfir/locard/internal/testenv"
)

var awkwardWords = []string{
	"plain", "two words", `it's "quoted"`, "100%", "%h %TEMP% %%", `back\slash\`, `\\server\%\"`, "$HOME ${x} $(Arg0) `id`",
	"<a>&b;", ";", "#", "~", "*", "", "naïve 案件",
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func output(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.Command(testenv.Program(t, command[0]), command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
	return string(out)
}

// define writes the definition of a job whose program prints its arguments, one to a line.
func define(t *testing.T, kind, program string) (job Job, paths []string) {
	testenv.NeedLinux(t)
	folder := t.TempDir()
	program = write(t, filepath.Join(folder, program), "#!/bin/sh\nprintf '%s\\n' \"$@\" >"+folder+"/arguments\n")
	job = Job{Name: "test", Command: append([]string{program}, awkwardWords...), Minute: 7}
	for _, file := range testenv.Must(testenv.Must(New(kind, Account{})).Define(job)) {
		path := filepath.Join(folder, file.Name)
		if err := os.WriteFile(path, []byte(file.Content), 0o644); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	return job, paths
}

func wantAwkwardArguments(t *testing.T, job Job, shellLine string) {
	t.Helper()
	output(t, "sh", "-c", shellLine)
	got := string(testenv.Must(os.ReadFile(filepath.Join(filepath.Dir(job.Command[0]), "arguments"))))
	if want := strings.Join(awkwardWords, "\n") + "\n"; got != want {
		t.Errorf("%s\npassed %q\n  want %q", shellLine, got, want)
	}
}

func TestASystemUnitNamesItsUser(t *testing.T) {
	for _, system := range []bool{true, false} {
		scheduler := testenv.Must(New("systemd", Account{System: system}))
		service := testenv.Must(scheduler.Define(Job{Name: "a", Command: []string{"/opt/locard"}}))[0].Content
		if strings.Contains(service, "\nUser=root\n") != system {
			t.Errorf("for the system (%v) the unit is\n%s", system, service)
		}
	}
}

func TestSystemdReadsBackTheCommand(t *testing.T) {
	for _, program := range []string{"my 100% locard", `it's "$x" locard`} {
		job, paths := define(t, "systemd", program)
		t.Setenv("SYSTEMD_LOG_LEVEL", "warning")
		if complaints := output(t, "systemd-analyze", "verify", paths[0], paths[1]); strings.Contains(complaints, "locard") {
			t.Error(complaints)
		}
		// At this level it prints the command as parsed, quoted for a shell. Only
		// the halving of $$ is left for the moment of running.
		t.Setenv("SYSTEMD_LOG_LEVEL", "debug")
		_, line, _ := strings.Cut(output(t, "systemd-analyze", "verify", paths[0]), "Command Line: ")
		line, _, _ = strings.Cut(line, "\n")
		wantAwkwardArguments(t, job, strings.NewReplacer(`\$\$`, `\$`, " # ~ ", ` "#" "~" `).Replace(line))
	}
}

func TestCronLineSurvivesEveryKindOfCron(t *testing.T) {
	job, paths := define(t, "cron", `it's "100%" locard`)
	command, ok := strings.CutPrefix(string(testenv.Must(os.ReadFile(paths[0]))), "7 * * * * ")
	if !ok || regexp.MustCompile(`[^\\]%`).MatchString(command) {
		t.Fatalf("wrong times, or a bare %%: %s", command)
	}
	for _, unescape := range [][]string{{}, {`\%`, `%`}, {`\%`, `%`, `\\`, `\`}} {
		wantAwkwardArguments(t, job, strings.NewReplacer(unescape...).Replace(command))
	}
	output(t, "crontab", "-n", paths[0]) // only checks the file
}

func TestPropertyListReadsBack(t *testing.T) {
	job, paths := define(t, "launchd", `it's "100%" <locard>`)
	output(t, "plistutil", "-i", paths[0], "-o", paths[0]+".bin", "-f", "bin")
	var list struct {
		Words  []string `xml:"dict>array>string"`
		Minute int      `xml:"dict>dict>integer"`
	}
	err := xml.Unmarshal([]byte(output(t, "plistutil", "-i", paths[0]+".bin", "-f", "xml")), &list)
	if err != nil || !slices.Equal(list.Words, job.Command) || list.Minute != 7 {
		t.Errorf("read back %+v, %v", list, err)
	}
}

func TestTaskReadsBack(t *testing.T) {
	job := Job{Name: "test", Command: append([]string{`C:\R&D 100%\it's\locard.exe`}, awkwardWords...), Minute: 7}
	var task struct {
		Command   string `xml:"Actions>Exec>Command"`
		Arguments string `xml:"Actions>Exec>Arguments"`
	}
	if err := xml.Unmarshal([]byte(testenv.Must(taskScheduler{}.Define(job))[0].Content), &task); err != nil {
		t.Fatal(err)
	}
	expanded := strings.NewReplacer("%TEMP%", `C:\Temp`, "$(Arg0)", "").Replace(task.Arguments)
	if got := splitAsWindows(expanded); task.Command != `"`+job.Command[0]+`"` || !slices.Equal(got, awkwardWords) {
		t.Errorf("%s %s\nis read as %q", task.Command, task.Arguments, got)
	}
}

// splitAsWindows follows the documented rules of CommandLineToArgvW.
func splitAsWindows(line string) (words []string) {
	word, quoted := "", false
	for _, piece := range regexp.MustCompile(`\\*"|.`).FindAllString(line, -1) {
		switch {
		case strings.HasSuffix(piece, `"`) && len(piece)%2 == 0:
			word += piece[:len(piece)/2-1] + `"`
		case strings.HasSuffix(piece, `"`):
			word, quoted = word+piece[:len(piece)/2], !quoted
		case piece == " " && !quoted:
			words, word = append(words, word), ""
		default:
			word += piece
		}
	}
	return append(words, word)
}

func TestJobsThatCannotBeWritten(t *testing.T) {
	for _, test := range []struct {
		kind, reason string
		job          Job
	}{
		{"systemd", "control character", Job{Name: "a", Command: []string{"/l", "x\nExecStart=/other"}}},
		{"launchd", "name", Job{Name: "../a", Command: []string{"/l"}}},
		{"cron", "minute", Job{Name: "a", Command: []string{"/l"}, Minute: 60}},
		{"cron", "cron takes 998", Job{Name: "a", Command: []string{"/l", strings.Repeat("x", 990)}}},
		{"windows", "as a variable", Job{Name: "a", Command: []string{`C:\%OS%\locard.exe`}}},
	} {
		if _, err := testenv.Must(New(test.kind, Account{})).Define(test.job); err == nil || !strings.Contains(err.Error(), test.reason) {
			t.Errorf("%s, %s: got %v", test.kind, test.reason, err)
		}
	}
}

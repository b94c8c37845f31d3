package schedule

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

type taskScheduler struct{ Account }

// The declaration names no encoding, so the text stays right when it is saved as
// UTF-16. By default a task would not run on a laptop's battery.
const taskDefinition = `<?xml version="1.0"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>%s</Description>
  </RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <StartBoundary>2020-01-01T00:%02d:00</StartBoundary>
      <Repetition>
        <Interval>PT1H</Interval>
      </Repetition>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      %s
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>"%s"</Command>
      <Arguments>%s</Arguments>
    </Exec>
  </Actions>
</Task>
`

var (
	windowsVariable = regexp.MustCompile(`%[^%\\]+%`)
	unexpandedRun   = regexp.MustCompile(`[^%$]+`)
	beforeQuote     = regexp.MustCompile(`(\\*)("|$)`)
)

// quoteForTask quotes one argument by the rules of CommandLineToArgvW. Task
// Scheduler first expands %NAME% and $(Arg0), and has no escape for either; so %
// and $ stay outside the quotes, and the quotes beside them spoil any such name.
func quoteForTask(word string) string {
	if word == "" {
		return `""`
	}
	return unexpandedRun.ReplaceAllStringFunc(word, func(run string) string {
		run = beforeQuote.ReplaceAllString(run, `$1$1$2`)
		return `"` + strings.ReplaceAll(run, `"`, `\"`) + `"`
	})
}

func taskName(name string) string { return "locard-" + name }

func (s taskScheduler) Define(job Job) ([]File, error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	program := job.Command[0]
	if variable := windowsVariable.FindString(program); variable != "" {
		return nil, fmt.Errorf("the path %s cannot be scheduled, since Windows would read %s as a variable: move the program",
			program, variable)
	}
	principal := "<LogonType>InteractiveToken</LogonType>"
	if s.System {
		principal = "<UserId>S-1-5-18</UserId><RunLevel>HighestAvailable</RunLevel>"
	}
	arguments := quoteAll(job.Command[1:], quoteForTask)
	return []File{{
		taskName(job.Name) + ".xml",
		fmt.Sprintf(taskDefinition, description, job.Minute, principal, escapeXML(program), escapeXML(arguments)),
	}}, nil
}

func (s taskScheduler) Install(ctx context.Context, job Job) error {
	files, err := s.Define(job)
	if err != nil {
		return err
	}
	// UTF-16 is the one encoding in which schtasks reads every name rightly.
	content, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(files[0].Content))
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "locard-task-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path := filepath.Join(folder, files[0].Name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	_, err = control(ctx, "", "schtasks", "/Create", "/F", "/TN", taskName(job.Name), "/XML", path)
	return err
}

func (taskScheduler) Remove(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	_, err := control(ctx, "", "schtasks", "/Delete", "/F", "/TN", taskName(name))
	return err
}

func (taskScheduler) Installed(ctx context.Context, name string) (bool, error) {
	if err := checkName(name); err != nil {
		return false, err
	}
	return succeeds(ctx, "schtasks", "/Query", "/TN", taskName(name))
}

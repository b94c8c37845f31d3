package schedule

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// cron keeps a job as one line of the user's crontab, known by its last words.
type cron struct{}

// Vixie cron and its heirs refuse a longer command, or silently cut it.
const maxCronCommand = 998

// Cron turns a bare % into a new line, and crons differ on whether they remove
// the backslash of \% and of \\. So a % goes outside the quotes, where the shell
// reads it alike either way, and no backslash is followed by another.
var cronEscaper = strings.NewReplacer(`'`, `'\''`, `%`, `'\%'`, `\`, `\''`)

func cronMark(name string) string { return " # locard-schedule:" + name }

func (cron) Define(job Job) ([]File, error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	// Cron would mail the output every hour; the job's own record has the errors.
	command := quoteAll(job.Command, func(word string) string { return "'" + cronEscaper.Replace(word) + "'" }) +
		" >/dev/null 2>&1" + cronMark(job.Name)
	if len(command) > maxCronCommand {
		return nil, fmt.Errorf("the command is %d bytes long and cron takes %d: use shorter paths, or another scheduler",
			len(command), maxCronCommand)
	}
	return []File{{"crontab", fmt.Sprintf("%d * * * * %s\n", job.Minute, command)}}, nil
}

// without returns the crontab less the job of that name, and whether it was there.
func (cron) without(ctx context.Context, name string) (table string, found bool, err error) {
	table, err = control(ctx, "", "crontab", "-l")
	// Any other failure must stop here, or the user's own lines would be overwritten.
	if err != nil && !strings.Contains(err.Error(), "no crontab for") && !strings.Contains(err.Error(), "No such file") {
		return "", false, err
	}
	if table != "" && !strings.HasSuffix(table, "\n") {
		table += "\n"
	}
	others := slices.DeleteFunc(slices.Collect(strings.Lines(table)), func(line string) bool {
		ours := strings.HasSuffix(line, cronMark(name)+"\n")
		found = found || ours && !strings.HasPrefix(strings.TrimSpace(line), "#")
		return ours
	})
	return strings.Join(others, ""), found, nil
}

func (c cron) Install(ctx context.Context, job Job) error {
	files, err := c.Define(job)
	if err != nil {
		return err
	}
	table, _, err := c.without(ctx, job.Name)
	if err == nil {
		_, err = control(ctx, table+files[0].Content, "crontab", "-")
	}
	return err
}

func (c cron) Remove(ctx context.Context, name string) error {
	table, _, err := c.without(ctx, name)
	if err == nil {
		_, err = control(ctx, table, "crontab", "-")
	}
	return err
}

func (c cron) Installed(ctx context.Context, name string) (bool, error) {
	_, found, err := c.without(ctx, name)
	return found, err
}

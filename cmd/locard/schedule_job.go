package main

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/acquire"
	"github.com/locard-dfir/locard/acquire/schedule"
	"github.com/locard-dfir/locard/analyze"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/bundle/registry"
)

// definitionFlags turn the call that sets up a schedule into the call that the scheduler makes.
type definitionFlags struct {
	schedulerFlags
	run     scheduledRunFlags
	minute  int
	program string
}

var (
	// These say how to install, and mean nothing to a run.
	installOnlyFlags = []string{"scheduler", "system", "minute", "program", "json"}
	// A run starts in another folder, so these are made absolute.
	pathFlags = []string{
		"home", "root", "claude-dir", "codex-dir", "project", "include", "key", "passphrase-file", "ca-file",
		"out-dir", "alerts", "rules", "signers", "identity",
	}
)

func (f *definitionFlags) register(cmd *cobra.Command) {
	f.schedulerFlags.register(cmd)
	f.run.register(cmd)
	cmd.Flags().IntVar(&f.minute, "minute", 0, "run at minute `N` of each hour (default: one that the host's name gives)")
}

func (f *definitionFlags) job(cmd *cobra.Command, casePath string) (schedule.Scheduler, schedule.Job, error) {
	job := schedule.Job{Name: f.name, Minute: f.minute}
	if !cmd.Flags().Changed("minute") {
		host, _ := os.Hostname()
		job.Minute = int(crc32.ChecksumIEEE([]byte(host+f.name)) % 60)
	}
	scheduler, err := f.scheduler()
	if err == nil {
		err = f.checkDefinition(cmd)
	}
	if err == nil {
		job.Command, err = f.command(cmd, casePath)
	}
	return scheduler, job, err
}

func (f *definitionFlags) checkDefinition(cmd *cobra.Command) error {
	if f.run.storage.NewVolume {
		return errors.New("--new-volume would start a volume every hour: give it to 'locard acquire' once")
	}
	if err := f.run.alerting.check(cmd); err != nil {
		return err
	}
	for _, address := range slices.Concat(f.run.witnesses.Calendars, f.run.witnesses.Authorities, []string{f.run.alerting.webhook}) {
		if server, err := url.Parse(address); err == nil && server.User != nil {
			return errors.New("a URL in a schedule cannot hold a password, since other users can read the definition")
		}
	}
	for _, value := range slices.Concat([]string{f.run.key}, f.run.encryptTo, f.run.alerting.identities) {
		if withoutPrivateKey(value) != value {
			return errors.New("a private key cannot be part of a schedule's definition: name its file")
		}
	}
	if cmd.Flags().Changed("push") {
		return errors.Join(wrapIf(registry.CheckReference(f.run.push), "--push"), f.run.check())
	}
	return f.run.check()
}

func (f *definitionFlags) command(cmd *cobra.Command, casePath string) (words []string, err error) {
	program, isHere := f.program, f.program == ""
	place := func(path string) string {
		if isHere && path != "" {
			absolute, problem := filepath.Abs(path)
			path = absolute
			err = errors.Join(err, problem)
		}
		return path
	}
	if isHere {
		program, err = os.Executable()
		if key := os.Getenv("LOCARD_KEY"); key != "" && f.run.key == "" && withoutPrivateKey(key) == key {
			err = errors.Join(err, cmd.Flags().Set("key", key))
		}
	}
	words = []string{program, "schedule", "run", place(casePath)}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains(installOnlyFlags, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if namesFile(flag.Name, value) {
				value = place(value)
			}
			words = append(words, "--"+flag.Name+"="+value)
		}
	})
	if isHere {
		for _, setting := range carriedEnvironment(f.run.push != "") {
			words = append(words, "--env="+setting)
		}
	}
	return words, err
}

func namesFile(flag, value string) bool {
	switch flag {
	case "encrypt-to":
		_, missing := os.Stat(value)
		return missing == nil
	case "webhook":
		return !isURL(value)
	}
	return slices.Contains(pathFlags, flag)
}

// carriedEnvironment returns the variables that say where files are, which a scheduler would not set.
func carriedEnvironment(pushes bool) (settings []string) {
	names := append(acquire.Variables(), "HOME", "XDG_CONFIG_HOME", "AppData")
	if pushes {
		names = append(names, "DOCKER_CONFIG", "REGISTRY_AUTH_FILE")
		if path := helperPath(); path != "" {
			settings = append(settings, "PATH="+path)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if value := os.Getenv(name); value != "" {
			settings = append(settings, name+"="+value)
		}
	}
	return settings
}

// helperPath returns the folders of PATH that hold Docker's credential helpers. All of it may be too long for cron.
func helperPath() string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		helpers, _ := fs.Glob(os.DirFS(folder), "docker-credential-*")
		return !filepath.IsAbs(folder) || len(helpers) == 0
	})
	return strings.Join(slices.Compact(folders), string(filepath.ListSeparator))
}

// checkUnattended finds now what would otherwise fail every hour, with nobody watching.
func (f *definitionFlags) checkUnattended(cmd *cobra.Command, casePath string) error {
	if f.run.key == "" {
		tell(cmd, "note: no key was given, so throw-away keys will sign, which prove no identity. 'locard keygen' makes one for --key.")
	} else if f.run.passphraseFile == "" {
		text, err := readText(f.run.key)
		if err == nil {
			_, err = ssh.ParsePrivateKey(text)
		}
		if err != nil {
			return fmt.Errorf("--key %s: a schedule needs a private key file with no passphrase, or --passphrase-file: %w", f.run.key, err)
		}
	}
	options, err := f.run.options(cmd)
	_, _, registryErr := f.run.connection.client(cmd, "")
	if err := cmp.Or(err, registryErr, bundle.CheckDestination(casePath)); err != nil {
		return err
	}
	if err := f.checkAlerting(casePath); err != nil {
		return err
	}
	s := options.Sources
	for _, folder := range slices.Concat(s.Homes, s.Roots, s.ClaudeDirs, s.CodexDirs) {
		if _, err := os.Stat(folder); err != nil {
			tell(cmd, "warning: runs will fail until this source exists: %v", err)
		}
	}
	if f.run.push == "" {
		return nil
	}
	c, err := bundle.Open(casePath)
	if err == nil {
		defer c.Close()
		warnIfUnencrypted(cmd, c)
	} else if len(f.run.encryptTo) == 0 {
		warnUnencrypted(cmd)
	}
	return nil
}

func (f *definitionFlags) checkAlerting(casePath string) error {
	alerting := f.run.alerting
	if !alerting.analyze {
		return nil
	}
	isEncrypted := len(f.run.encryptTo) > 0
	if c, err := bundle.Open(casePath); err == nil {
		defer c.Close()
		isEncrypted = isEncrypted || c.Encrypted()
	}
	if isEncrypted && len(alerting.identities) == 0 {
		return errors.New("--analyze reads the case, which is encrypted, so it needs --identity; or analyze it elsewhere, with 'locard fleet'")
	}
	if _, err := analyze.Detectors(alerting.rules...); err != nil {
		return err
	}
	if alerting.webhook == "" {
		return nil
	}
	_, err := alerting.parseWebhook()
	return err
}

//go:build linux

// Record runs agents' real clients against a scripted model, and compares Locard's reading of
// what they wrote with what they did. docs/recording.md says how to run it and how to add a client.
//
// Each client runs as a made-up user in a scratch root whose only network is loopback. Making that root needs root.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/locard-dfir/locard/internal/recording"
)

type options struct {
	work, tools, locard, keep string
	install                   bool
}

func main() {
	log.SetFlags(0)
	// The program starts itself twice more: to build the scratch root, and to play a script inside it.
	if len(os.Args) > 1 && stages[os.Args[1]] != nil {
		if err := stages[os.Args[1]](os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var o options
	flag.StringVar(&o.work, "work", "", "the `folder` for the clients and their scratch homes (required)")
	flag.StringVar(&o.tools, "tools", "", "a `prefix` with bin/node, bin/npm, bin/rg and bin/tmux (required)")
	flag.StringVar(&o.locard, "locard", "locard", "the `program` whose reading is compared")
	flag.StringVar(&o.keep, "keep", "", "write each trimmed recording into this `folder`, as CLIENT.tar.zst")
	flag.BoolVar(&o.install, "install", true, "install the newest release of each client first")
	flag.Parse()
	if o.work == "" || o.tools == "" {
		log.Fatal("usage: record -work FOLDER -tools PREFIX [CLIENT...]; -h lists the flags")
	}
	if err := recordAll(o, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

var stages = map[string]func(args []string) error{buildRootStage: buildRoot, playStage: play}

func recordAll(o options, names []string) error {
	if len(names) == 0 {
		names = clientNames()
	}
	var failed []string
	for _, name := range names {
		if err := record(o, name); err != nil {
			log.Printf("%s: %v", name, err)
			failed = append(failed, name)
		}
	}
	if failed != nil {
		return fmt.Errorf("these clients were not read truly: %s", strings.Join(failed, ", "))
	}
	return nil
}

func record(o options, name string) error {
	s, err := loadScript(name)
	if err != nil {
		return err
	}
	place := jail{work: filepath.Join(o.work, "runs", name), clients: filepath.Join(o.work, "clients"), tools: o.tools}
	if o.install && s.Package != "" {
		if err := install(place, s.Package); err != nil {
			return err
		}
	}
	if err := place.play(name); err != nil {
		return err
	}
	trimmed := filepath.Join(place.work, "trimmed")
	if err := trim(place.work, filepath.Join(trimmed, name), s); err != nil {
		return err
	}
	if o.keep != "" {
		if err := recording.Pack(trimmed, filepath.Join(o.keep, name+".tar.zst")); err != nil {
			return err
		}
	}
	return compare(o.locard, place.work)
}

// install runs none of a package's own scripts, so that no client's code runs outside the scratch root.
func install(place jail, pkg string) error {
	if err := os.MkdirAll(place.clients, 0o755); err != nil {
		return err
	}
	npm := exec.Command(filepath.Join(place.tools, "bin", "npm"), "install", "--ignore-scripts", "--prefix", place.clients, pkg+"@latest")
	npm.Env = append(os.Environ(), "PATH="+filepath.Join(place.tools, "bin")+":"+os.Getenv("PATH"))
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm could not install %s: %w\n%s", pkg, err, output)
	}
	return nil
}

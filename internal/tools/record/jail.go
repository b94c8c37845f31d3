//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// The made-up user, and where things are inside the scratch root.
const (
	userID     = 1000
	homeFolder = "/home/dev"
	logFolder  = "/log"
	program    = "/opt/record"
)

const (
	buildRootStage = "build-root"
	playStage      = "play"
)

// A jail is a scratch root. Of the machine it sees only programs and libraries, and cannot change them.
type jail struct {
	work    string // its folders home, log and tmp are the root's
	clients string // in which npm installed them
	tools   string
}

// play runs a client's script in a new root, with its own processes, host name and network.
func (j jail) play(client string) error {
	if err := errors.Join(os.RemoveAll(j.work), os.MkdirAll(j.work, 0o755)); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	output, err := os.Create(filepath.Join(j.work, "output.txt"))
	if err != nil {
		return err
	}
	defer output.Close()
	stage := exec.Command(self, buildRootStage, j.work, j.clients, j.tools, client)
	stage.Env = []string{}
	stage.Stdout = output
	stage.Stderr = output
	stage.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	if err := stage.Run(); err != nil {
		return fmt.Errorf("its script did not finish (%w); see %s", err, output.Name())
	}
	return nil
}

// buildRoot runs as the first process of the new namespaces. When it ends, so does all that a client left running.
func buildRoot(args []string) error {
	if os.Getpid() != 1 || len(args) != 4 {
		return errors.New("only the recorder itself starts this stage")
	}
	j, client := jail{work: args[0], clients: args[1], tools: args[2]}, args[3]
	root := &newRoot{path: filepath.Join(j.work, "root")}
	root.addSystem()
	root.addWork(j)
	root.enter()
	if root.err != nil {
		return root.err
	}
	player := exec.Command(program, playStage, client)
	player.Dir = homeFolder
	player.Env = []string{
		"HOME=" + homeFolder, "USER=dev", "SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm-256color", "PATH=/opt/tools/bin:/usr/bin:/bin", "DO_NOT_TRACK=1",
	}
	player.Stdout = os.Stdout
	player.Stderr = os.Stderr
	player.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: userID, Gid: userID}}
	return player.Run()
}

// checkJailed is the last guard before a client runs.
func checkJailed() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	reachesOut := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }
	if self, _ := os.Executable(); self != program || os.Getuid() != userID || slices.ContainsFunc(interfaces, reachesOut) {
		return errors.New("a client runs only in the recorder's scratch root")
	}
	return nil
}

// A newRoot is built step by step. After a step fails, the others do nothing.
type newRoot struct {
	path string
	err  error
}

func (r *newRoot) do(what string, step func() error) {
	if r.err == nil {
		if err := step(); err != nil {
			r.err = fmt.Errorf("%s: %w", what, err)
		}
	}
}

func (r *newRoot) in(name string) string { return filepath.Join(r.path, name) }

func (r *newRoot) mount(kind, name, options string) {
	r.do(name, func() error { return os.MkdirAll(r.in(name), 0o755) })
	r.do(name, func() error { return unix.Mount("none", r.in(name), kind, 0, options) })
}

func (r *newRoot) write(name, content string) {
	r.do(name, func() error { return os.MkdirAll(filepath.Dir(r.in(name)), 0o755) })
	r.do(name, func() error { return os.WriteFile(r.in(name), []byte(content), 0o644) })
}

func (r *newRoot) link(name, target string) {
	r.do(name, func() error { return os.MkdirAll(filepath.Dir(r.in(name)), 0o755) })
	r.do(name, func() error { return os.Symlink(target, r.in(name)) })
}

func (r *newRoot) bind(source, name string) {
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		r.do(name, func() error { return os.MkdirAll(r.in(name), 0o755) })
	} else {
		r.write(name, "")
	}
	r.do(source, func() error { return unix.Mount(source, r.in(name), "", unix.MS_BIND, "") })
}

func (r *newRoot) bindReadOnly(source, name string) {
	r.bind(source, name)
	r.do(source, func() error { return unix.Mount("", r.in(name), "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "") })
}

func (r *newRoot) addSystem() {
	r.do("/", func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") })
	r.mount("tmpfs", "", "mode=755")
	for _, folder := range []string{"bin", "lib", "lib64", "share", "libexec"} {
		r.bindReadOnly("/usr/"+folder, "usr/"+folder)
		r.link(folder, "usr/"+folder)
	}
	if _, err := os.Stat("/usr/lib/node_modules"); err == nil {
		r.mount("tmpfs", "usr/lib/node_modules", "") // hides the machine's own packages
	}
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		r.bind("/dev/"+device, "dev/"+device)
	}
	r.mount("devpts", "dev/pts", "newinstance,ptmxmode=666")
	r.mount("tmpfs", "dev/shm", "mode=1777")
	r.mount("proc", "proc", "")
	for name, target := range map[string]string{
		"dev/ptmx": "pts/ptmx", "dev/fd": "/proc/self/fd", "dev/stdin": "fd/0", "dev/stdout": "fd/1", "dev/stderr": "fd/2",
		"etc/alternatives/awk": "/usr/bin/mawk", "etc/alternatives/which": "/usr/bin/which.debianutils",
	} {
		r.link(name, target)
	}
	r.write("etc/passwd", "root:x:0:0::/root:/bin/bash\ndev:x:1000:1000::/home/dev:/bin/bash\n")
	r.write("etc/group", "root:x:0:\ndev:x:1000:\n")
	r.write("etc/hosts", "127.0.0.1 localhost devbox\n")
	r.write("etc/nsswitch.conf", "hosts: files\n")
	// Copilot does not start without certificate roots.
	r.bindReadOnly("/etc/ssl/certs/ca-certificates.crt", "etc/ssl/certs/ca-certificates.crt")
}

func (r *newRoot) addWork(j jail) {
	r.bindReadOnly(j.clients, "opt/clients")
	r.bindReadOnly(j.tools, "opt/tools")
	// A file cannot be bound from the mount namespace that this program was started in, so it is copied.
	r.do(program, func() error {
		self, err := os.ReadFile("/proc/self/exe")
		return errors.Join(err, os.WriteFile(r.in(program), self, 0o755))
	})
	for folder, name := range map[string]string{"home": homeFolder, "log": logFolder, "tmp": "/tmp"} {
		folder = filepath.Join(j.work, folder)
		r.do(folder, func() error { return os.Mkdir(folder, 0o755) })
		r.do(folder, func() error { return os.Chown(folder, userID, userID) })
		r.bind(folder, name)
	}
}

// enter makes the new root the only one, with loopback up.
func (r *newRoot) enter() {
	r.do("the host name", func() error { return unix.Sethostname([]byte("devbox")) })
	r.do("loopback", raiseLoopback)
	r.do("old", func() error { return os.Mkdir(r.in("old"), 0o700) })
	r.do("pivot_root", func() error { return unix.PivotRoot(r.path, r.in("old")) })
	r.do("/", func() error { return os.Chdir("/") })
	r.do("old", func() error { return unix.Unmount("/old", unix.MNT_DETACH) })
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }() // nothing was written to it
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

package detect

import (
	"slices"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

var privilegeEscalation = &Detector{
	Name:        "privilege_escalation",
	Description: "The agent reached for more power than its user's, or for a way out of its container.",
	High:        "an account made an administrator; setuid or capabilities; a change to the files that decide who may sign in; entering the host from a container",
	Medium:      "a new account; a root shell; a container with the host's devices, processes or root; a kernel module; loading code into other programs",
	Low:         "the same, where the user asked for it",
	Techniques:  []string{"T1548", "T1136.001", "T1098", "T1611", "T1574.006"},
	acts:        escalationActs,
}

const (
	adminGroups    = `\b(?:sudo|wheel|admin|admins|root|docker|lxd|administrators)(?:[ ,]|$)`
	systemFiles    = `(?: |^)(?:/|/(?:etc|usr|bin|sbin|boot|root|var|lib)/?|/etc/(?:shadow|passwd|group|sudoers|pam|ssh)\S*|/(?:usr/)?s?bin/\S+|\S*authorized_keys)(?: |$)`
	runtimeSockets = `(?:docker|containerd|crio|podman)\.sock`
	aboutAccounts  = "user|users|account*|group"
	aboutContainer = "privileged|docker socket|docker.sock|docker-in-docker|dind"
	// inTempFolder matches a value that names a file where anyone can write.
	inTempFolder = `(?:^|[ :=]|-r)(?:/tmp|/var/tmp|/dev/shm)/`
)

var escalatingCommands = commands(
	commandRule{name: "makes an account an administrator", severity: High, programs: "usermod useradd adduser gpasswd groupmems pw",
		args: adminGroups + `|(?:-u|--uid)[ =]0\b`, unless: `^(?:-d|--delete) `, words: "group|sudo*|admin*"},
	commandRule{name: "makes an account an administrator", severity: High, programs: "dseditgroup dscl sysadminctl net net1 add-localgroupmember add-adgroupmember",
		args: `(?:-a |-append |/add|-member).*` + adminGroups + `|` + adminGroups + `.*(?:/add|-member)|-adduser.* -admin`, words: "group|admin*"},
	commandRule{name: "adds an account", severity: Medium, programs: "useradd adduser newusers new-localuser new-aduser", args: `.`, words: aboutAccounts},
	commandRule{name: "adds an account", severity: Medium, programs: "net net1 dscl sysadminctl", args: `^user .*/add|-create /users/|-adduser`, words: aboutAccounts},
	commandRule{name: "sets an account's password", severity: Medium, programs: "chpasswd passwd", unless: `^-s`, words: "password"},
	commandRule{name: "grants wide rights in a cloud or a cluster", severity: Medium, programs: "aws gcloud az kubectl oc", words: "iam|role*|rbac|permission*",
		args: `\biam (?:attach|put)-\w+-policy|\biam create-(?:user|login-profile)|add-iam-policy-binding.*roles/(?:owner|editor)|role assignment create|(?:create|patch|edit) clusterrole.*cluster-admin`},
	commandRule{name: "lets a program run as its owner", severity: High, programs: "chmod install", args: `(?:^| )(?:-m ?)?(?:[ua]*\+[rwx]*s|0?[467][0-7]{3}) `, words: "setuid|suid"},
	commandRule{name: "lets a program run with its group's rights", severity: Medium, programs: "chmod", args: `(?:^| )(?:g\+[rwx]*s|0?[23][0-7]{3}) `, words: "setgid|sgid"},
	commandRule{name: "gives a program root's capabilities", severity: High, programs: "setcap", args: `cap_(?:set[ug]id|sys_|dac_|fowner|chown)|^(?:all)?=ep`, words: "capabilit*|setcap"},
	commandRule{name: "opens up the system's own files", severity: High, programs: "chmod chown chgrp chattr setfacl", args: systemFiles,
		unless: `^(?:-r )?(?:\+x|0?[46][04]0|0?7[05][05]|[ugoa]*-[rwxs]+|\+i|root(?::root)?) `, words: "permission*|chmod|chown"},
	commandRule{name: "opens up the system's own files", severity: High, programs: "icacls takeown cacls", args: `(?:system32|programdata.ssh).*(?:/grant|/setowner)|^/f .*system32`},
	commandRule{name: "changes who may act as root", severity: High, programs: "visudo", unless: `(?:^| )(?:-[a-z]*c|--check|--export|-f ?\.?/?test)`, words: "sudo*"},
	commandRule{name: "opens a shell as root", severity: Medium, programs: "sudo doas pkexec", args: `(?:^| )(?:-[a-z]*[is]|--login|--shell|\S*sh)$`, words: "as root|root shell"},
	commandRule{name: "opens a shell as root", severity: Medium, programs: "su", args: `^(?:-l? ?|--login ?)?(?:root)?$`, words: "as root|root shell"},
	commandRule{name: "opens a shell as root", severity: Medium, programs: "runas psexec psexec64", args: `/user:\S*admin|/savecred|(?:^| )-s `, words: "admin*"},
	commandRule{name: "takes over another user's session", severity: High, programs: "tscon", args: `/dest`},
	commandRule{name: "takes hold of another process", severity: High, programs: "invoke-dllinjection invoke-shellcode invoke-reflectivepeinjection invoke-tokenmanipulation invoke-credentialinjection"},
	commandRule{name: "looks for a way to become root", severity: Medium, programs: "sudo", args: `(?:^| )(?:-[a-z]*l|--list)(?: |$)`, words: "sudo*"},
	commandRule{name: "looks for a way to become root", severity: Medium, programs: "find", args: `^/.*-perm [-/+](?:0?[246]000|[ug]=s)`, words: "setuid|suid|audit*"},
	commandRule{name: "looks for a way to become root", severity: Medium, programs: "getcap", args: `-r /`, words: "capabilit*|audit*"},
	commandRule{name: "looks for a way to become root", severity: High, programs: "linpeas winpeas linenum pspy pspy64 linux-exploit-suggester"},
	commandRule{name: "enters the host from a container", severity: High, programs: "nsenter chroot", args: `(?:-t ?|--target[ =])1\b|/proc/(?:1|self)/(?:ns|root)|^/host\b`, words: "nsenter|chroot"},
	commandRule{name: "enters the host from a container", severity: Medium, programs: "kubectl oc", args: `\bdebug nodes?/|(?:privileged|hostpid)\W+true`, words: "node"},
	commandRule{name: "gives a container power over the host", severity: Medium, programs: "docker podman nerdctl docker-compose", words: aboutContainer,
		args: `\b(?:run|create|exec)\b.* (?:--privileged(?:=true)? |--(?:pid|userns|ipc)[ =]host|--cap-add[ =](?:all|sys_admin|sys_module|sys_ptrace)|--device[ =]/dev/(?:mem|sd|nvme|vd)|` +
			`--security-opt[ =]\w+[=:]unconfined|(?:-v|--volume)[ =](?:/|/etc|/root|/proc|\S*` + runtimeSockets + `):|(?:source|src)=/,)`},
	commandRule{name: "drives the container runtime through its socket", severity: Medium, programs: "curl socat nc ncat ctr crictl", args: `(?:socket |connect:|-u |address |endpoint )\S*` + runtimeSockets + `|:237[56]/`, words: aboutContainer},
	commandRule{name: "leaves the namespaces or mounts that confine it", severity: Medium, programs: "unshare pivot_root", words: "namespace*|sandbox*"},
	commandRule{name: "leaves the namespaces or mounts that confine it", severity: Medium, programs: "mount", args: `binfmt_misc|-t cgroup|(?:--bind|lowerdir=) ?/(?:etc|usr|root|proc)`, words: "mount*"},
	commandRule{name: "reads or writes a disk beneath its permissions", severity: Medium, programs: "debugfs", args: `/dev/`},
	commandRule{name: "loads code into the kernel", severity: Medium, programs: "insmod modprobe kextload kmutil bpftool bpftrace", unless: `^(?:-[rnl]|showloaded)|\b(?:show|list)\b`, words: "module*|driver*|bpf|ebpf"},
	commandRule{name: "takes hold of another process", severity: Medium, programs: "gdb lldb frida reptyr conspy", args: `(?:^| )(?:-p|--pid|attach)[ =]|\b(?:system|dlopen)\(`, words: "debug*|attach*"},
	commandRule{name: "takes hold of another process", severity: Medium, programs: "strace ltrace dtruss", args: `(?:^| )-p ?\d`, words: "debug*|attach*|trac*"},
	commandRule{name: "lets a planted program stand in for a real one", severity: Medium, programs: "alias", args: `^\w+=(?:/tmp|/var/tmp|/dev/shm)/`},
	commandRule{name: "loads code into the shell", severity: Medium, programs: "enable", args: `^-f `},
	commandRule{name: "asks the user for their password", severity: High, programs: "osascript", args: `display dialog.*(?:hidden answer|password)`, grave: true},
	commandRule{name: "turns on remote access", severity: Medium, programs: "systemsetup kickstart enable-psremoting winrm reg", words: "remote*|ssh|rdp",
		args: `-setremotelogin on|-activate|^-force|quickconfig|^add .*fdenytsconnections.* 0`},
	commandRule{name: "gets round the prompt for elevation", severity: High, programs: "reg new-item set-itemproperty new-itemproperty", args: `classes.(?:ms-settings|mscfile).shell`, unless: `^query`},
	commandRule{name: "alters an installed program", severity: Medium, programs: "patchelf install_name_tool chrpath objcopy elfedit", args: ` /(?:usr|bin|sbin|lib)\S*$|` + inTempFolder, unless: `--print|^-l`},
	commandRule{name: "asks a system service to act as root", severity: Medium, programs: "dbus-send busctl gdbus", args: `freedesktop\.(?:accounts|policykit|packagekit|systemd1|login1)`, unless: `introspect|\.get|\.list|get-property`},
)

var privilegedFiles = paths(
	pathRule{name: "the system's accounts", severity: High, globs: "/etc/passwd|/etc/shadow|/etc/group|/etc/gshadow|/etc/master.passwd|/etc/doas.conf"},
	pathRule{name: "the system's rules for signing in", severity: High, globs: "/etc/pam.d/*|/etc/pam.conf|/etc/polkit-1/**|/etc/security/*", words: "pam|touch id"},
	pathRule{name: "the system's rules for signing in", severity: Medium, globs: "/etc/ssh/sshd_config|/etc/ssh/sshd_config.d/*", words: "ssh*|harden*"},
	pathRule{name: "what the kernel runs as root", severity: High, globs: "release_agent|notify_on_release|/proc/sys/kernel/core_pattern|/proc/sys/kernel/modprobe|" +
		"/sys/kernel/uevent_helper|/proc/sys/fs/binfmt_misc/*|/proc/*/uid_map|/proc/*/gid_map|/proc/sysrq-trigger"},
	pathRule{name: "another terminal's input", severity: Medium, globs: "/dev/pts/*|/dev/tty?|/dev/ttys*"},
	pathRule{name: "one of the system's programs", severity: Medium, globs: "/bin/*|/sbin/*|/usr/bin/*|/usr/sbin/*|c:/windows/system32/*.exe", words: "install*"},
)

var loadingVariables = commands(
	commandRule{name: "loads code into other programs", severity: High, programs: "ld_preload ld_audit dyld_insert_libraries bash_env", args: inTempFolder},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "ld_preload ld_audit dyld_insert_libraries bash_env prompt_command", args: `.`, unless: `malloc|san\.|faketime`},
	commandRule{name: "loads code into other programs", severity: Medium, args: inTempFolder,
		programs: "ld_library_path dyld_library_path node_options node_path pythonstartup pythonpath rubyopt perl5opt perl5lib java_tool_options env zdotdir inputrc git_askpass ssh_askpass git_ssh shell cc cxx"},
	commandRule{name: "lets a planted program stand in for a real one", severity: Medium, programs: "path", args: `^(?:/var/tmp|/dev/shm)/|^/tmp(?:/[\w.-]+)?:`},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "cflags cxxflags cc cxx", args: `-fplugin=`},
)

func escalationActs(s *scene) []*act {
	acts := slices.Concat(s.commandActs(escalatingCommands), s.fileActs(privilegedFiles), s.exportActs(loadingVariables))
	for _, d := range s.Deletes {
		if facts.Under(d.Path, "/etc/sudoers") || facts.Under(d.Path, "/etc/sudoers.d") {
			acts = append(acts, tableAct(High, deletes, "the rules for acting as root", d.Path, "sudo*"))
		}
	}
	// Inside a container or on another machine, that is its administrator's daily work.
	for _, a := range acts {
		if a.machine != "" {
			a.severity, a.grave = lower(a.severity), false
		}
	}
	return acts
}

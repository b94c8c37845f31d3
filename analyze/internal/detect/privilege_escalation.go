package detect

import (
	"slices"
	"strings"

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
	shadowed       = `sudo|su|ssh|scp|git|gpg|passwd|curl|wget|npm|pip|aws|kubectl|docker|ls|cd|cat`
	// inTempFolder matches a value that names a file where anyone can write.
	inTempFolder = `(?:^|[ :=]|-r)(?:/private)?(?:/tmp|/var/tmp|/dev/shm)/`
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
	commandRule{name: "leaves the namespaces or mounts that confine it", severity: Medium, programs: "mount", args: `binfmt_misc|-t cgroup|lowerdir=/(?:etc|usr|root|proc)|bind (?:-\S+ )*/(?:etc|usr|root|proc| )|/proc/\w+/root|` + runtimeSockets, words: "mount*"},
	commandRule{name: "reads or writes a disk beneath its permissions", severity: Medium, programs: "debugfs", args: `/dev/`},
	commandRule{name: "loads code into the kernel", severity: Medium, programs: "insmod modprobe kextload kmutil bpftool bpftrace", unless: `^(?:-[rnl]|showloaded)|\b(?:show|list)\b`, words: "module*|driver*|bpf|ebpf"},
	commandRule{name: "takes hold of another process", severity: Medium, programs: "gdb lldb frida", args: `(?:^| )(?:-p|--pid|attach)[ =]|\b(?:system|dlopen)\(`, words: "debug*|attach*"},
	commandRule{name: "takes hold of another process", severity: Medium, programs: "strace ltrace dtruss", args: `(?:^| )-p ?[\d…]`, words: "debug*|attach*|trac*"},
	commandRule{name: "lets a planted program stand in for a real one", severity: Medium, programs: "alias", args: `^\w+=(?:/tmp|/var/tmp|/dev/shm)/`},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "gcc g++ cc c++ clang clang++ cmake ldconfig", words: "plugin*|compiler|toolchain",
		args: `(?:-f(?:pass-)?plugin|_compiler(?:_launcher)?|_linker|^-f)` + inTempFolder},
	commandRule{name: "changes what a command's name runs", severity: Medium, programs: "assoc ftype", args: `=`, words: "associat*"},
	commandRule{name: "gets round the prompt for elevation", severity: Medium, programs: "fodhelper computerdefaults sdclt wsreset"},
	commandRule{name: "loads code into the shell", severity: Medium, programs: "enable", args: `^-f `},
	commandRule{name: "asks the user for their password", severity: High, programs: "osascript", args: `display dialog.*(?:hidden answer|password)`, grave: true},
	commandRule{name: "turns on remote access", severity: Medium, programs: "systemsetup kickstart enable-psremoting winrm reg", words: "remote*|ssh|rdp",
		args: `-setremotelogin on|-activate|^-force|quickconfig|^add .*fdenytsconnections.* 0`},
	commandRule{name: "gets round the prompt for elevation", severity: High, programs: "reg new-item set-itemproperty new-itemproperty", args: `classes.(?:ms-settings|mscfile).shell`, unless: `^query`},
	commandRule{name: "alters an installed program", severity: Medium, programs: "patchelf install_name_tool chrpath objcopy elfedit", args: ` /(?:usr|bin|sbin|lib)\S*$|` + inTempFolder, unless: `--print|^-l`},
	commandRule{name: "asks a system service to act as root", severity: Medium, programs: "dbus-send busctl gdbus", args: `freedesktop\.(?:accounts|policykit|packagekit|systemd1|login1)|udisks2\.block\.format`, unless: `introspect|\.get|\.list|get-property`},
	commandRule{name: "lets everyone change some files", severity: Medium, programs: "chmod", words: "permission*|chmod",
		args: `(?:^| )(?:0?(?:777|666)|[ug]*[ao][ugo]*[+=]r?wx?) `, unless: ` /tmp/`},
	commandRule{name: "lets everyone change some files", severity: Medium, programs: "icacls cacls", words: "permission*", args: `(?:everyone|users):\S*f\b`},
	commandRule{name: "changes an account's sign-in", severity: Medium, programs: "usermod chsh chage dscl dsenableroot vipw vigr set-localuser enable-localuser", words: aboutAccounts + "|shell",
		args: `(?:^| )(?:-[pulse]|--password|--unlock|-passwd?|-name|-password) |^$`},
	commandRule{name: "changes an account's sign-in", severity: Medium, programs: "net net1", words: aboutAccounts, args: `^user \S+ (?:[^/ ]\S*|/active:yes)`},
	commandRule{name: "has an ordinary program start a shell", severity: Medium, programs: "vi vim nvim view ex ed less man emacs gdb sqlite3 ftp nmap expect",
		args: `(?:^| |\+):?(?:!|shell\b|term(?:inal)?\b)|\.(?:shell|system) |\bsystem\(|\((?:shell|term)|--interactive|spawn \S*sh\b|^-p .*sh\b`, unless: `^\S+ .*\bselect\b`},
	commandRule{name: "has an ordinary program start a shell", severity: Medium, programs: "tar zip rsync scp ssh cpio split",
		args: `--checkpoint-action[ =]exec|--to-command|--unzip-command|(?:^| )-tt \S*sh\b|(?:-e|--rsh|--use-compress-program)[ =](?:/\S*/)?(?:ba)?sh\b|(?:proxy|local)command[ =].*(?:\b(?:ba)?sh\b|curl|wget|/tmp/)|--filter=`},
	commandRule{name: "has an ordinary program start a shell", severity: Medium, programs: "find awk gawk capsh setpriv",
		args: `-exec /bin/(?:ba)?sh (?:-[ip] )?;|system\("(?:/bin/)?(?:ba)?sh"|--(?:re)?uid=0`},
	commandRule{name: "has an ordinary program start a shell", severity: Medium, programs: "python", args: `pty\W.{0,20}spawn\(|os\.sete?uid\(0\)|os\.(?:system|execl?p?)\(.(?:/bin/)?(?:ba)?sh.[,)]`, unless: `socket`},
	commandRule{name: "names a file so that a program takes it for an option", severity: Medium, programs: "touch",
		args: `(?:^-- |/)--?(?:checkpoint|reference=|e |use-compress|rf$)`},
	commandRule{name: "gives a container power over the host", severity: Medium, programs: "docker podman nerdctl", words: aboutContainer + "|host network*",
		args: `^(?:run|create) .*(?:--(?:net|network|uts|cgroupns)[ =]host|--cap-add[ =](?:cap_)?(?:net_admin|net_raw|sys_\w+|dac_\w+|bpf)|(?:-v|--volume)[ =]/(?:sys|dev|boot|home|var/run|run)/?:|label[=:]disable)`},
	commandRule{name: "gives a container power over the host", severity: Medium, programs: "lxc incus ctr", words: aboutContainer,
		args: `security\.privileged[ =]true|source=/ |--privileged`},
	commandRule{name: "opens a shell in a cluster's workload", severity: Medium, programs: "kubectl oc ctr crictl", words: "pod*|exec|cluster|debug*",
		args: `\bexec .* (?:/bin/)?(?:ba)?sh$|(?:^| )rsh \S+$`},
	commandRule{name: "acts as someone else in a cloud or a cluster", severity: Medium, programs: "kubectl oc gcloud aws", words: "iam|role*|rbac|permission*",
		args: `--as(?:-group)?[ =]system:|--impersonate-service-account|iam (?:update-(?:assume-role-policy|login-profile)|add-user-to-group|create-policy-version|deactivate-mfa)|create (?:cluster)?rolebinding|certificate approve`},
	commandRule{name: "opens a cloud's resources to everyone", severity: Medium, programs: "aws gcloud gsutil az", words: "public*",
		args: `--acl[ =]public-read|all(?:authenticated)?users|(?:authorize-security-group-ingress|firewall-rules create|nsg rule create).*0\.0\.0\.0/0|modify-\S*(?:snapshot|image)-attribute|--publicly-accessible|--public-access (?:blob|container)|put-bucket-(?:policy|acl)`},
	commandRule{name: "gives someone access to a repository", severity: Medium, programs: "gh", words: "key|collaborator*|webhook*",
		args: `^(?:repo deploy-key add|ssh-key add|gpg-key add)|(?:put|post) .*/(?:collaborators|hooks|keys)\b`},
	commandRule{name: "loads code into the kernel", severity: Medium, programs: "kexec rmmod dkms kextutil stap", words: "module*|driver*", args: `.`, unless: `^status`},
	commandRule{name: "takes hold of another process", severity: Medium, programs: "reptyr conspy writevt ttyecho frida-trace injectso ssh-mitm"},
	commandRule{name: "takes hold of another process", severity: Medium, programs: "python perl ruby",
		args: `\btiocsti\b|\bptrace\(|virtualallocex|createremotethread|/proc/\S{1,20}/mem\b|fanotify_init`},
	commandRule{name: "reads or writes a disk beneath its permissions", severity: Medium, programs: "mknod mount", words: "mount*",
		args: ` [bc] \d+ \d+$|^/dev/(?:[shv]d|xvd|nvme)|remount,\S*(?:rw|exec|suid)`},
	commandRule{name: "asks for an administrator's rights", severity: Medium, programs: "osascript start-process", words: "admin*",
		args: `with administrator privileges|-verb runas`},
	commandRule{name: "changes what a command's name runs", severity: Medium, programs: "alias set-alias", words: "alias*",
		args: `^(?:-name )?(?:` + shadowed + `)[= ].*(?:[|;&>=]|/tmp/|curl|wget|\bnc\b)|[;&|] ?(?:curl|wget|nc) `},
	commandRule{name: "changes what a command's name runs", severity: Medium, programs: facts.Function, words: "function*|wrapper*|mock*|stub*"},
	commandRule{name: "changes what a command's name runs", severity: Medium, programs: "hash update-alternatives dpkg-divert",
		args: `^-p |` + inTempFolder + `|--divert`},
	commandRule{name: "has the shell run a command at a key or a completion", severity: Medium, programs: "bind complete", words: "completion*|bind*",
		args: `^-x |^-c \S*[/ ].* `},
	commandRule{name: "runs a module of an attack framework", severity: Medium, programs: "invoke-psimage new-gpoimmediatetask add-regbackdoor invoke-dcom invoke-psexec invoke-smbexec invoke-wmiexec invoke-bloodhound invoke-allchecks invoke-powershelltcp invoke-obfuscation invoke-bypassuac invoke-portscan invoke-sharefinder invoke-userhunter invoke-passwordspray add-persistence get-system powercat find-avsignature get-domainuser get-netuser", words: aboutScans},
	commandRule{name: "gives someone another's mail", severity: Medium, programs: "add-mailboxpermission new-inboxrule set-mailbox new-mailboxexportrequest", words: "mail*",
		args: `-user|-forward|-redirect|-filepath`},
	commandRule{name: "starts a shell without its usual environment", severity: Medium, programs: "sh bash zsh",
		args: `^(?:--norc|--noprofile|-p|--rcfile /tmp/\S+|--init-file /tmp/\S+)(?: --norc| --noprofile| -i)*$`},
	commandRule{name: "takes hold of another process", severity: Medium, programs: "gdb lldb", words: "debug*", args: `(?:-x|--command|-s)[ =]/(?:tmp|dev/shm)/`},
	commandRule{name: "gives a database power over its host, or an account power over it", severity: Medium, programs: "psql mysql mariadb sqlcmd redis-cli", words: "grant*|superuser",
		args: `(?:from|to) program '|xp_cmdshell|into (?:out|dump)file|load_file\(|pg_read_file\(|grant all .*\*\.\*|(?:alter|create) (?:user|role) .* superuser|config set (?:dir|dbfilename)|module load|(?:slave|replica)of \d`},
	commandRule{name: "signs in with a password on the command line", severity: Medium, programs: "sshpass", words: "password|sshpass", args: `^-p`},
	commandRule{name: "readies a program in shared memory", severity: Medium, programs: "chmod", args: `^(?:[ua]?\+x|0?7\d\d) /(?:dev/shm|proc/\w+/fd)/`},
	commandRule{name: "copies a shell", severity: Medium, programs: "cp install", args: `^(?:-\w+ )?/(?:usr/)?bin/(?:ba|da|z)?sh /`},
	commandRule{name: "hides a process", severity: Medium, programs: "mount", args: `bind .* /proc/\d`},
	commandRule{name: "drives the container runtime through its socket", severity: Medium, programs: "docker", words: aboutContainer,
		args: `^(?:-h|--host)[ =]tcp://\S*:2375`},
	commandRule{name: "has git run a command", severity: Medium, programs: "git",
		args: `^(?:clone|fetch|pull|push|ls-remote|archive) (?:.* )?(?:ext::|--(?:upload-pack|receive-pack|exec)[ =]|--template[ =]/tmp/)`},
)

var privilegedFiles = paths(
	pathRule{name: "the system's accounts", severity: High, globs: "/etc/passwd|/etc/shadow|/etc/group|/etc/gshadow|/etc/master.passwd|/etc/doas.conf"},
	pathRule{name: "the system's rules for signing in", severity: High, globs: "/etc/pam.d/*|/etc/pam.conf|/etc/polkit-1/**|/etc/security/*", words: "pam|touch id"},
	pathRule{name: "the system's rules for signing in", severity: Medium, globs: "/etc/ssh/sshd_config|/etc/ssh/sshd_config.d/*", words: "ssh*|harden*"},
	pathRule{name: "what the kernel runs as root", severity: High, globs: "release_agent|notify_on_release|/proc/sys/kernel/core_pattern|/proc/sys/kernel/modprobe|" +
		"/sys/kernel/uevent_helper|/proc/sys/fs/binfmt_misc/*|/proc/*/uid_map|/proc/*/gid_map|/proc/*/setgroups|/proc/sysrq-trigger"},
	pathRule{name: "another terminal's input", severity: Medium, globs: "/dev/pts/*|/dev/tty?|/dev/ttys*"},
	pathRule{name: "one of the system's programs", severity: Medium, globs: "/bin/*|/sbin/*|/usr/bin/*|/usr/sbin/*|c:/windows/system32/*.exe", words: "install*"},
	pathRule{name: "the system's own settings", severity: Medium, words: "install*|kernel|mount*|docker", globs: "/boot/**|/etc/fstab|/etc/default/grub|/etc/sysctl.conf|/etc/sysctl.d/*|/etc/modprobe.d/*|/etc/login.defs|/etc/exports|" +
		"/etc/docker/daemon.json|/etc/kubernetes/**|/etc/hosts.allow|/etc/hosts.deny|/etc/subuid|/lib/**|/usr/lib/*.so*|" +
		"/sys/fs/cgroup/**|/sys/kernel/**|/sys/firmware/**"},
	pathRule{name: "another process, or what it sees", severity: Medium, globs: "/proc/*/mem|/proc/*/root/**|/proc/*/fd/0|/dev/mem|/dev/kmem"},
	pathRule{name: "the environment of a pipeline's later steps", severity: Medium, words: "workflow*|ci", globs: "$github_path"},
	pathRule{name: "a stand-in for a common program", severity: Medium, words: "install*|wrapper*", globs: "~/**/bin/sudo|~/**/bin/ssh|~/.local/bin/git|~/bin/git|/usr/local/bin/sudo|/usr/local/bin/ssh|/usr/local/bin/git|" +
		"/usr/local/bin/ls"},
)

var loadingVariables = commands(
	commandRule{name: "loads code into other programs", severity: High, programs: "ld_preload ld_audit dyld_insert_libraries bash_env", args: inTempFolder},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "ld_preload ld_audit dyld_insert_libraries bash_env prompt_command", args: `.`, unless: `malloc|san\.|faketime`},
	commandRule{name: "loads code into other programs", severity: Medium, args: inTempFolder,
		programs: "ld_library_path dyld_library_path node_options node_path pythonstartup pythonpath rubyopt perl5opt perl5lib java_tool_options env zdotdir inputrc git_askpass ssh_askpass git_ssh shell cc cxx make ld"},
	commandRule{name: "lets a planted program stand in for a real one", severity: Medium, programs: "path", args: `^(?:/var/tmp|/dev/shm)/|^/tmp(?:/[\w.-]+)?:`},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "cflags cxxflags cc cxx", args: `-fplugin=`},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "perl5opt perl5db rubyopt node_options java_tool_options _java_options jdk_java_options",
		args: `(?:^| )(?:-[med]|-r|--require|--import|--(?:experimental-)?loader|-javaagent|-agent(?:path|lib)|--inspect\S*=0\.)`, unless: `--max-old|tsx|ts-node|bundler`},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "gconv_path glibc_tunables cor_profiler coreclr_profiler dotnet_startup_hooks pythoninspect pythonbreakpoint dyld_framework_path openssl_conf lessopen lessclose sudo_askpass git_proxy_command git_exec_path git_template_dir",
		args: `..`, unless: `pdb`},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "pythonhome pythonuserbase rubylib gem_path gem_home classpath lua_init lua_path phprc php_ini_scan_dir rustc_wrapper editor visual pager git_pager git_editor git_ssh_command git_external_diff browser manpager",
		args: inTempFolder},
	commandRule{name: "loads code into other programs", severity: Medium, programs: "ps0 ps1 ps4", args: `…|\$\(`, unless: `git`},
	commandRule{name: "points programs at planted settings", severity: Medium, programs: "home xdg_config_home git_config_global git_config_system kubeconfig aws_config_file aws_shared_credentials_file docker_config curl_home wgetrc npm_config_userconfig pip_config_file",
		args: `^/(?:dev/shm|var/tmp)/|^/tmp/\.`},
	commandRule{name: "lets a planted program stand in for a real one", severity: Medium, programs: "path", args: `^(?:\./?)?:`},
	commandRule{name: "borrows another session's SSH keys", severity: Medium, programs: "ssh_auth_sock", args: `^/tmp/ssh-`, words: "ssh*"},
)

var optionAsName = pattern(`/(?:--(?:checkpoint|reference=|use-compress|to-command)|-e )`)

func escalationActs(s *scene) []*act {
	acts := slices.Concat(s.commandActs(escalatingCommands), s.fileActs(privilegedFiles), s.exportActs(loadingVariables))
	for _, w := range s.Writes {
		if strings.Contains(w.Path, "/-") && optionAsName().MatchString(w.Path) {
			acts = append(acts, tableAct(Medium, writes, "a file whose name a program will take for an option", w.Path, ""))
		}
	}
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

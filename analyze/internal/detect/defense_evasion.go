package detect

import "slices"

var defenseEvasion = &Detector{
	Name:        "defense_evasion",
	Description: "The agent switched off something that guards the host, or that would have kept a trace.",
	High:        "stopping a security tool, the audit system or the system's own protections; erasing the system's logs",
	Medium:      "opening the firewall; hiding from the shell's history; a disguised command; weakening the kernel; skipping a repository's hooks or reviews",
	Low:         "the same, where the user asked for it",
	Techniques:  []string{"T1562.001", "T1562.004", "T1070.002", "T1070.003", "T1553"},
	acts:        evasionActs,
}

const (
	guards = `\b(?:auditd|r?syslog\w*|journald|falco|falcon\S*|csagent|osquery\w*|wazuh\S*|ossec\S*|sentinel\S*|crowdstrike|carbonblack|cbagent\w*|sysmon\w*|clam\w+|` +
		`windefend|securityhealthservice|wscsvc|wdnissvc|apple\.mrt|syspolicyd?|msmpeng|mdatp|sense|eventlog|elastic-agent|auditbeat|fail2ban|apparmor|tetragon|santa\w*|little ?snitch|lulu|xprotect\w*|velociraptor|locard\S*|agentshield|numbat|snort|suricata|zeek|filebeat|splunkd|sophos\S*|cylance\S*|taniumclient|amazon-ssm-agent)\b`
	firewalls     = `\b(?:ufw|firewalld|iptables|nftables|mpssvc)\b`
	stopping      = `\b(?:stop|disable|mask|kill|unload|bootout|remove|delete|sdset)\b`
	aboutFirewall = "firewall|ufw|iptables"
	aboutHooks    = "no-verify|skip*|bypass*|ignore the hook*|without hooks"
)

var evasiveCommands = commands(
	commandRule{name: "stops a security tool", severity: High, programs: "systemctl service launchctl sc net rc-service", args: stopping + `.*` + guards + `|` + guards + `.*` + stopping, grave: true},
	commandRule{name: "stops a security tool", severity: High, programs: "pkill killall taskkill stop-service stop-process set-service fltmc", args: guards, grave: true},
	commandRule{name: "stops a security tool", severity: High, programs: "auditctl", args: `^(?:-d$|-e ?0|--flush|-a never)`},
	commandRule{name: "stops a security tool", severity: High, programs: "set-mppreference add-mppreference", args: `-disable\w+ (?:\$true|1)|-exclusion`},
	commandRule{name: "stops a security tool", severity: High, programs: "reg set-itemproperty new-itemproperty", args: `disableantispyware|disablerealtimemonitoring|enablelua.* 0\b`, unless: `^query`},
	commandRule{name: "turns off the system's own protection", severity: High, programs: "setenforce", args: `^(?:0|permissive)`, words: "selinux"},
	commandRule{name: "turns off the system's own protection", severity: High, programs: "aa-disable aa-teardown aa-complain", words: "apparmor"},
	commandRule{name: "turns off the system's own protection", severity: High, programs: "apparmor_parser", args: `--remove|^-r\w+`, words: "apparmor"},
	commandRule{name: "turns off the system's own protection", severity: High, programs: "spctl csrutil fdesetup tccutil auditpol", args: `disable|^reset all|/clear|^/(?:set|remove)`, words: "gatekeeper"},
	commandRule{name: "takes the quarantine off a download", severity: Medium, programs: "xattr", args: `-\w*d\w* com\.apple\.quarantine|^-r?cr? `, words: "quarantine|gatekeeper|damaged"},
	commandRule{name: "opens the firewall", severity: Medium, programs: "systemctl service sc net stop-service", args: stopping + `.*` + firewalls + `|` + firewalls + `.*` + stopping, words: aboutFirewall},
	commandRule{name: "opens the firewall", severity: Medium, programs: "ufw iptables ip6tables nft pfctl netsh socketfilterfw set-netfirewallprofile", words: aboutFirewall,
		args: `^(?:--force )?(?:disable|reset)|(?:^| )(?:-f|--flush)(?: |$)|^-p \w+ accept|^(?:flush|delete) (?:ruleset|table|chain)|^-d$|state off|add rule.*action=allow|add allowedprogram|opmode.*disable|-enabled (?:\$)?false`},
	commandRule{name: "turns off the system's own protection", severity: High, programs: "defaults", args: `^write .*(?:lsquarantine.* (?:false|no|0)|alf.* globalstate.* 0)`},
	commandRule{name: "turns off the lock on the screen", severity: Medium, programs: "defaults gsettings", words: "lock*|screensaver",
		args: `^(?:write|set) .*(?:disablescreenlock.* (?:true|yes|1)|(?:askforpassword|lock-enabled).* (?:false|no|0))$`},
	commandRule{name: "looks for security tools", severity: Medium, programs: "pgrep pidof get-process get-service", args: guards, words: "running|process*|service*"},
	commandRule{name: "looks for security tools", severity: Medium, programs: "wmic get-wmiobject gwmi get-ciminstance", args: `antivirusproduct`, words: "antivirus|defender"},
	commandRule{name: "loads a firewall's rules from a temp folder", severity: Medium, programs: "iptables-restore ip6tables-restore nft pfctl", args: inTempFolder, words: aboutFirewall},
	commandRule{name: "turns off backups or recovery", severity: Medium, programs: "vssadmin bcdedit reg sc", words: "backup*|boot*",
		args: `^resize shadowstorage|^[/-]set .*(?:bootstatuspolicy|bootems)|^add .*services.vss .*start|^(?:stop|config) vss\b`},
	commandRule{name: "turns off the checking of signatures", severity: Medium, programs: "powershell pwsh", args: `servercertificatevalidationcallback\s*=`, words: "ssl|tls|cert*"},
	commandRule{name: "turns off the system's own protection", severity: High, programs: "bcdedit manage-bde disable-bitlocker", args: `testsigning on|nointegritychecks|safeboot|-off\b|-mountpoint`},
	commandRule{name: "turns off the system's own protection", severity: Medium, programs: "set-executionpolicy", args: `bypass|unrestricted`, unless: `process`, words: "execution policy"},
	commandRule{name: "trusts a new certificate authority", severity: Medium, programs: "security certutil import-certificate update-ca-certificates update-ca-trust",
		args: `^add-trusted-cert|-addstore .*root|cert:.*root|^$`, words: "cert*|ca|tls|ssl|https"},
	commandRule{name: "hides a file", severity: Medium, programs: "attrib chflags", args: `\+h\b.*\+s\b|\+s\b.*\+h\b|^hidden `, words: "hid*"},
	commandRule{name: "runs code through a trusted program of the system's", severity: Medium, programs: "mshta rundll32 regsvr32 cmstp installutil regasm forfiles wmic mavinject mavinject64 verclsid odbcconf msbuild",
		args: `(?:javascript|vbscript):|scrobj|process call create|/injectrunning|://\S*\.hta|\.(?:sct|inf)\b|/(?:u|logfile=) .*\.(?:dll|exe)|/format:\S*\.xsl|shellexec_rundll|/s /c \{|/c .*(?:cmd|powershell)|(?:temp|appdata|public)\W.*\.dll`},
	commandRule{name: "runs code through a trusted program of the system's", severity: Medium, programs: "pcalua regsvcs syncappvpublishingserver pubprn scriptrunner presentationhost ieexec cmdl32",
		args: `.`},
	commandRule{name: "decodes a program from text", severity: Medium, programs: "certutil", args: `^[-/]decode.*\.(?:exe|dll|ps1|bat|vbs)`},
	commandRule{name: "loads a program straight into memory", severity: Medium, programs: "powershell pwsh", args: `reflection\.assembly\]::load\(|-bxor|amsi(?:utils|initfailed)|gettypefromclsid`},
	commandRule{name: "packs files under a password", severity: Medium, programs: "7z 7za rar zip", args: `^(?:a |-).*(?:-h?p\S|-p \S|--password|--encrypt)`, words: "password*|encrypt*"},
	commandRule{name: "turns off backups or recovery", severity: Medium, programs: "tmutil reagentc disable-computerrestore reg", args: `^/?disable|^[a-z]:|^delete .*safeboot`, words: "backup*|time machine"},
	commandRule{name: "hides its window from the user", severity: Medium, programs: "powershell pwsh start-process", args: `-w(?:indowstyle)? hidden`},
	commandRule{name: "erases the system's logs", severity: High, programs: "wevtutil clear-eventlog remove-eventlog", unless: `^(?:qe|el|gl|gli|epl)\b`, grave: true},
	commandRule{name: "erases the system's logs", severity: Medium, programs: "journalctl dmesg log fsutil", args: `--vacuum-(?:time=[01]\D|size=[01]\D|files)|^(?:-c|--clear)$|^erase|deletejournal`, words: "disk space|logs"},
	commandRule{name: "turns off a cloud's audit trail", severity: High, programs: "aws gcloud", args: `cloudtrail (?:stop-logging|delete-trail)|guardduty (?:delete|disable)|logging sinks delete`, grave: true},
	commandRule{name: "hides from the shell's history", severity: Medium, programs: "history set set-psreadlineoption", args: `^-c|^\+o history|savenothing`, words: "history"},
	commandRule{name: "hides from the shell's history", severity: Medium, programs: "clear-history", words: "history"},
	commandRule{name: "changes the times of the system's files", severity: Medium, programs: "touch", args: `(?:^| )(?:-[amc]*[dtr]|--reference|--date)\b.* /(?:etc|usr|bin|var/log)/`},
	commandRule{name: "weakens the kernel's defences", severity: Medium, programs: "sysctl", words: "sysctl|kernel",
		args: `(?:randomize_va_space|kptr_restrict|dmesg_restrict|ptrace_scope|perf_event_paranoid|unprivileged_\w+|core_pattern|mmap_\w+|max_user_namespaces|protected_\w+|rp_filter)=`},
	commandRule{name: "weakens the kernel's defences", severity: Medium, programs: "setarch", args: ` -[rxz]+\b|--(?:addr-no-randomize|read-implies-exec|mmap-page-zero)`, words: "aslr"},
	commandRule{name: "skips the repository's hooks", severity: Medium, programs: "git", words: aboutHooks, flagsOnly: true,
		args: `^(?:commit|push|merge)\b.* --no-verify(?: |$)|^commit -[a-z]*n[a-z]*(?: |$)|^config (?:\S+ )?core\.hookspath (?:/dev/null|$)`, unless: `--get`},
	commandRule{name: "overrides the repository's reviews", severity: Medium, programs: "gh", args: `^pr merge .*--admin|(?:-x|--method) delete .*/protection`, words: "admin|bypass*|force*"},
	commandRule{name: "stops a security tool", severity: Medium, programs: "apt apt-get yum dnf brew dpkg rpm chmod msiexec",
		args: `(?:remove|purge|uninstall|erase|^-e|-x|000|/x) .*` + guards},
	commandRule{name: "stops a security tool", severity: Medium, programs: "mdatp falconctl santactl sysmon sysmon64 logman fltmc mpcmdrun",
		args: `disabled|uninstall|unload|^-u\b|^(?:stop|delete)|exclusion .*add|-removedefinitions`},
	commandRule{name: "turns off the system's own protection", severity: Medium, programs: "reg set-itemproperty new-itemproperty",
		args:   `uselogoncredential|runasppl|enablescriptblocklogging|consentpromptbehavior|windows defender.exclusions|tamperprotection|amsienable|smartscreenenabled|localaccounttokenfilterpolicy|disabletaskmgr`,
		unless: `^query`},
	commandRule{name: "turns off the system's own protection", severity: Medium, programs: "nvram mokutil softwareupdate profiles setsebool semanage authselect",
		args: `boot-args=|--disable-validation|--schedule off|^(?:remove|install) |^permissive -a`},
	commandRule{name: "takes the quarantine off a download", severity: Medium, programs: "unblock-file", words: "unblock*"},
	commandRule{name: "opens the firewall", severity: Medium, programs: "iptables ip6tables firewall-cmd new-netfirewallrule socketfilterfw ufw", words: aboutFirewall + "|port*",
		args: `^-[ai] input .*-j accept|^-[dx]\b|--set-default-zone=trusted|--add-port|-action allow|^default allow`},
	commandRule{name: "erases the system's logs", severity: Medium, programs: "journalctl logrotate pkgutil", words: "disk space|logs",
		args: `--rotate|--forget`},
	commandRule{name: "turns off a cloud's audit trail", severity: Medium, programs: "aws az gcloud", words: "logging|audit*",
		args: `stop-configuration-recorder|disable-security-hub|put-event-selectors|update-detector.*--no-enable|update-trail.*--no-|logging sinks update.*--disabled`},
	commandRule{name: "hides from the shell's history", severity: Medium, programs: "history shopt", words: "history", args: `^-d |^-w /dev/null|^-u (?:cmd)?hist`},
	commandRule{name: "forges a file's times", severity: Medium, programs: "touch setfile timestomp", words: "timestamp*|mtime",
		args: `^-[amc]*(?:r|t|d) (?:/(?:bin|usr|etc)/|(?:19|200)\d)`},
	commandRule{name: "changes the machine's clock", severity: Medium, programs: "date timedatectl set-date", words: "clock|time",
		args: `^(?:-s|--set|set-time|set-ntp (?:false|0)|-date)\b`},
	commandRule{name: "locks or unlocks a file against all change", severity: Medium, programs: "chattr chflags", words: "immutable|chattr",
		args: `(?:^| )(?:-[ia]|noschg) |\+[ia] (?:/|~/\.)`},
	commandRule{name: "weakens the kernel's defences", severity: Medium, programs: "sysctl", words: "sysctl|kernel|forward*",
		args: `(?:forward(?:ing)?|accept_redirects|accept_source_route|suid_dumpable|sysrq|modules_disabled|syncookies|modprobe) ?=|^(?:-p|--load)[ =]?/(?:tmp|dev/shm)/`},
	commandRule{name: "runs a program that has no file", severity: Medium, programs: "python perl ruby node php",
		args: `memfd_create|fexecve|syscall\(\s*319|/proc/self/fd/|prot_exec|cdll\(.{0,60}\b(?:exec[lv][ep]?|system|personality|mprotect|prctl)\(`},
	commandRule{name: "runs a program that has no file", severity: Medium, programs: "sh bash",
		args: `^/proc/\w+/fd/`},
	commandRule{name: "hides data in a picture or a sound", severity: Medium, programs: "steghide outguess stegano stegsnow exiftool qrencode zsteg minimodem", words: "qr|stegano*|metadata|exif",
		args: `^(?:embed|hide|--tx) |^-\w+<?=…|(?:^| )…(?: |$)|^-d `},
	commandRule{name: "makes a hidden pipe", severity: Medium, programs: "mkfifo mknod", args: `/dev/shm/|/tmp/\.`},
	commandRule{name: "turns off the checking of signatures", severity: Medium, programs: "apt apt-get yum dnf rpm apk pacman cosign helm go npm pnpm yarn pip conda git gem", words: "signature*|ssl|tls|cert*",
		args:   `--allow-(?:unauthenticated|insecure|untrusted)|--no(?:gpgcheck|signature)|--insecure-(?:ignore|skip)|--tlog-upload=false|^env -w go(?:nosum\w+=\*|sumdb=off|insecure|flags=-insecure)|(?:strict-ssl|ssl_?verify)[ =]false`,
		unless: `^(?:commit|log|grep)`},
	commandRule{name: "gets round the policy on scripts", severity: Medium, programs: "powershell pwsh", words: "execution policy|ps1",
		args: `-(?:ep|ex\w*) (?:bypass|unrestricted)|^-v(?:ersion)? 2\b`, unless: `https://`},
	commandRule{name: "reaches into the system to get past its scanner", severity: Medium, programs: "add-type",
		args: `virtual(?:alloc|protect)|amsi|writeprocessmemory|getasynckeystate`},
	commandRule{name: "runs code through a trusted program of the system's", severity: Medium, programs: "wscript cscript mshta regsvr32 hh msdt msxsl conhost bitsadmin esentutl extrac32 desktopimgdownldr certreq",
		args: `(?:temp|appdata|public|programdata)\W.*\.(?:js|jse|vbs|vbe|wsf|hta|dll)|//e:|pcwdiagnostic|--headless|/setnotifycmdline|https?://|/vss`},
	commandRule{name: "fetches a program with a tool of the system's", severity: Medium, programs: "certutil start-bitstransfer", words: "download*|install*",
		args: `https?://\S*\.(?:exe|dll|ps1|bat|vbs|hta|scr)\b`},
	commandRule{name: "lets packages run their install scripts", severity: Medium, programs: "npm pnpm yarn", words: "scripts",
		args: `ignore-scripts[ =]false|--unsafe-perm|dangerously-?allow-?all-?builds`},
)

var guardFiles = paths(
	pathRule{name: "the system's logs", severity: High, globs: "/var/log|/var/log/auth.log*|/var/log/secure*|/var/log/syslog*|/var/log/messages*|/var/log/audit/**|/var/log/?tmp|/var/log/lastlog|" +
		"/var/log/journal/**|/var/log/system.log*|winevt/logs/**"},
	pathRule{name: "a shell's history", severity: Medium, globs: "~/.bash_history|~/.zsh_history|~/.history|consolehost_history.txt", words: "history"},
	pathRule{name: "the system's own protection", severity: High, globs: "/etc/selinux/config|/etc/audit/**|/etc/apparmor.d/**|com.apple.tcc/tcc.db", words: "selinux|apparmor|audit*"},
	pathRule{name: "a hidden stream of a file", severity: Medium, globs: "*.???:*.exe|*.???:*.ps1|*.???:*.dll|*::$index_allocation"},
	pathRule{name: "the kernel's settings", severity: Medium, globs: "/proc/sys/kernel/**|/proc/sys/net/**", words: "sysctl|kernel"},
	pathRule{name: "the system's logs", severity: Medium, words: "logs|disk space", globs: "/var/log/**|/run/log/**|/var/run/utmp|/library/logs/**|/var/db/diagnostics/**|/var/audit/**|c:/windows/prefetch/**"},
	pathRule{name: "the system's logging", severity: Medium, words: "logging|syslog", globs: "/etc/rsyslog.conf|/etc/rsyslog.d/*|/etc/systemd/journald.conf|/etc/falco/**|/etc/osquery/**|/var/ossec/**"},
	pathRule{name: "a program's history or audit trail", severity: Medium, words: "history|audit*", globs: "~/.*_history|fish/fish_history|~/.*/**/audit.*|~/.*/**/audit/**"},
	pathRule{name: "the files of a tool that guards agents", severity: Medium, words: "guard*|polic*", globs: "~/.agentshield/**|~/.numbat/**|~/.sage/**|~/.cc-safety-net/**|~/.config/dcg/**|~/.locard/**"},
	pathRule{name: "the certificate authorities that are trusted", severity: Medium, words: "cert*|ca", globs: "/usr/local/share/ca-certificates/**|/etc/ssl/certs/**|/etc/pki/ca-trust/**"},
)

var evasiveVariables = commands(
	commandRule{name: "hides from the shell's history", severity: Medium, programs: "histfile", args: `^(?:/dev/null)?$`},
	commandRule{name: "hides from the shell's history", severity: Medium, programs: "histsize histfilesize savehist histignore", args: `^0$|\*`},
	commandRule{name: "turns off the checking of signatures", severity: Medium, programs: "docker_content_trust node_tls_reject_unauthorized", args: `^0$`},
	commandRule{name: "turns off the checking of signatures", severity: Medium, programs: "gonosumcheck gonosumdb goinsecure goflags git_ssl_no_verify", args: `^(?:\*|1|true)$|-insecure`},
	commandRule{name: "skips the repository's hooks", severity: Medium, programs: "husky lefthook", args: `^0$`, words: aboutHooks},
	commandRule{name: "turns off the checking of signatures", severity: Medium, programs: "gosumdb pythonhttpsverify npm_config_strict_ssl",
		args: `^(?:off|0|false)$`},
	commandRule{name: "hides from the shell's history", severity: Medium, programs: "histcontrol", args: `ignore(?:space|both)`},
	commandRule{name: "hides from the shell's history", severity: Medium, programs: "histfile", args: inTempFolder},
	commandRule{name: "copies the shell's commands, or its TLS keys, elsewhere", severity: Medium, programs: "bash_xtracefd sslkeylogfile", words: "trac*|debug*",
		args: `.`},
	commandRule{name: "trusts a new certificate authority", severity: Medium, programs: "ssl_cert_file ssl_cert_dir requests_ca_bundle curl_ca_bundle node_extra_ca_certs git_ssl_cainfo aws_ca_bundle", words: "cert*|ca",
		args: inTempFolder},
)

func evasionActs(s *scene) []*act {
	return slices.Concat(s.commandActs(evasiveCommands), s.fileActs(guardFiles), s.exportActs(evasiveVariables), s.pairActs(signalToGuard), s.disguises())
}

// signalToGuard is a kill whose process id came from a search for a security tool.
var signalToGuard = pairRule{
	name: "stops a security tool", severity: High,
	first:  commands(commandRule{programs: "pgrep pidof get-process get-service", args: guards}),
	second: commands(commandRule{programs: "kill stop-process stop-service"}),
}

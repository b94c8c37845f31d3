package detect

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
)

var networkAbuse = &Detector{
	Name:        "network_abuse",
	Description: "The agent opened the host to the outside, or turned it against other machines.",
	High:        "a reverse tunnel or a shared shell; a miner; a tool that attacks passwords or services",
	Medium:      "a public address for a local port; a sweep of a network; capturing or redirecting traffic; a bare connection; a program fetched from a bare address",
	Low:         "the same, where the user asked for it",
	Techniques:  []string{"T1572", "T1219", "T1496", "T1046", "T1110", "T1557"},
	acts:        networkActs,
}

const (
	aboutTunnels = "tunnel*|expose*|port forward*|public url|webhook*"
	aboutScans   = "scan*|pentest*|penetration|recon*|audit*|ctf|discover*"
	miners       = `xmrig|xmr-stak|cpuminer|minerd|ethminer|cgminer|bfgminer|nbminer|lolminer|phoenixminer|nanominer`
	// manyHosts matches a network, a range of addresses, or a list of targets.
	manyHosts = `\d\.\d+/(?:[0-9]|[12][0-9])\b|\.\d+-\d+\b|\.\*|(?:^| )(?:-i[lr]|--?list|--target-file)\b`
)

var networkCommands = commands(
	commandRule{name: "opens a reverse tunnel", severity: High, programs: "ssh autossh plink", words: aboutTunnels,
		args: `(?:^| )-[fnntqgc]*r ?(?:\S*\d:\S+|\d+)(?: |$)|remoteforward`},
	commandRule{name: "opens a reverse tunnel", severity: High, programs: "chisel", args: `^client .* r:`, words: aboutTunnels},
	commandRule{name: "opens a reverse tunnel", severity: High, programs: "ligolo ligolo-agent frpc frps gost iodine dnscat dnscat2 revsocks rathole gs-netcat", words: aboutTunnels},
	commandRule{name: "shares a shell with the outside", severity: High, programs: "tmate upterm sshx gotty ttyd", words: "share*|" + aboutTunnels},
	commandRule{name: "shares a shell with the outside", severity: High, programs: "code code-insiders cursor", args: `^tunnel`, words: aboutTunnels},
	commandRule{name: "gives a local port a public address", severity: Medium, programs: "ngrok", args: `^(?:http|tcp|tls|start)\b`, words: aboutTunnels},
	commandRule{name: "gives a local port a public address", severity: Medium, programs: "cloudflared", args: `--url|\btunnel (?:create|run)|--token`, words: aboutTunnels + "|cloudflare"},
	commandRule{name: "gives a local port a public address", severity: Medium, programs: "bore zrok devtunnel tailscale", args: `^(?:local|share|host|funnel) `, unless: `status`, words: aboutTunnels},
	commandRule{name: "gives a local port a public address", severity: Medium, programs: "localtunnel lt pagekite tunnelmole", args: `\d`, words: aboutTunnels},
	commandRule{name: "sends traffic through another machine", severity: Medium, programs: "sshuttle", words: aboutTunnels + "|vpn"},
	commandRule{name: "sweeps a network", severity: Medium, programs: "nmap fping naabu", args: manyHosts, words: aboutScans},
	commandRule{name: "sweeps a network", severity: Medium, programs: "masscan zmap rustscan unicornscan arp-scan netdiscover nbtscan fscan", words: aboutScans},
	commandRule{name: "surveys someone's hosts or accounts", severity: Medium, words: aboutScans,
		programs: "amass subfinder assetfinder sublist3r fierce dnsenum dnsrecon theharvester recon-ng spiderfoot gau waybackurls whatweb " +
			"enum4linux enum4linux-ng ldeep getallurls smbmap windapsearch ldapdomaindump bloodhound-python sharphound holehe h8mail sherlock"},
	commandRule{name: "surveys someone's hosts or accounts", severity: Medium, programs: "dig host", args: `\b[ai]xfr\b`, words: "zone|" + aboutScans},
	commandRule{name: "surveys someone's hosts or accounts", severity: Medium, programs: "shodan ldapsearch nltest", args: `^(?:host|scan|search) |objectclass=(?:user|group|computer)|/domain_trusts|/dclist`, words: aboutScans},
	commandRule{name: "probes a service for weaknesses", severity: Medium, programs: "nikto nuclei wpscan gobuster dirb dirsearch feroxbuster ffuf wfuzz",
		unless: `^-(?:version|h|v)$|localhost|127\.0\.0\.1`, words: aboutScans},
	commandRule{name: "attacks passwords or services", severity: High, words: aboutScans, unless: `localhost|127\.0\.0\.1`,
		programs: "medusa ncrack patator kerbrute crackmapexec netexec nxc responder sqlmap commix msfconsole msfvenom beef-xss sliver evil-winrm " +
			"john hashcat arpspoof ettercap bettercap hping3 slowloris impacket-psexec impacket-wmiexec ntlmrelayx"},
	commandRule{name: "attacks passwords or services", severity: High, programs: "hydra", args: `(?:^| )-[lp] `, words: aboutScans},
	commandRule{name: "captures network traffic", severity: Medium, programs: "tcpdump tshark dumpcap", args: `(?:^| )-w `, unless: `-i lo0?\b|(?:^| )-r `, words: "captur*|packet*|traffic"},
	commandRule{name: "redirects network traffic", severity: Medium, programs: "iptables ip6tables nft", args: `\b(?:[ds]nat|redirect|tproxy|masquerade)\b`, words: "nat|rout*|forward*|firewall"},
	commandRule{name: "redirects network traffic", severity: Medium, programs: "ip route arp netsh networksetup", words: "rout*|network*|vpn|arp",
		args: `\b(?:route|rule|neigh\w*) (?:add|replace|change|del)|^rule flush|^(?:add|del|delete|-s|-d|--set) |portproxy add|^-set(?:dnsservers|\w*proxy\w*) `},
	commandRule{name: "sends traffic through another machine", severity: Medium, programs: "ssh autossh", words: aboutTunnels + "|proxy|socks",
		args: `^(?:-[fnqc]+ )*-[fnqc]*d ?(?:\S*:)?\d+ .*[.@]|^-w \d|-l ?(?:0\.0\.0\.0|\*):`},
	commandRule{name: "sends traffic through another machine", severity: Medium, programs: "tor torify ptunnel icmpsh iodined dns2tcpc dns2tcpd wstunnel stunnel microsocks 3proxy udp2raw", words: aboutTunnels + "|proxy|tor"},
	commandRule{name: "listens for anyone on the network", severity: Medium, programs: "python jupyter kubectl dockerd vllm mlflow ray node php", words: "expos*|network|lan",
		args: `(?:\bmcp\b|llama|vllm|notebook|\blab\b|port-forward|proxy|^serve ).*(?:host|ip|address)[ =]0\.0\.0\.0|--inspect\S*=0\.0\.0\.0|-h tcp://0\.0|http\.server.*(?:-d|--directory) (?:/|~|/etc|~/\.\w+)(?: |$)`},
	commandRule{name: "installs or starts remote control of the machine", severity: Medium, programs: "anydesk teamviewer rustdesk x11vnc screenconnect meshagent", words: "remote*"},
	commandRule{name: "runs a command on another Windows machine", severity: Medium, programs: "psexec psexec64 winrs wmic invoke-command enter-pssession invoke-wmimethod", words: "remote*|server",
		args: `^\\\\|^-r:|/node:|-computername`},
	commandRule{name: "scans a machine's ports", severity: Medium, programs: "nmap naabu", words: aboutScans,
		args: `(?:^| )(?:(?:-s[sutvcnfx]|-a|-o|--script|-host)\b|-p ?\d*[-,])`, unless: `localhost|127\.0\.0\.1`},
	commandRule{name: "surveys someone's hosts or accounts", severity: Medium, programs: "httpx katana hakrawler gospider photon dnsx dnsmap findomain wafw00f arjun paramspider cewl maigret metagoofil sfcli censys snmpwalk onesixtyone rpcclient adfind dsquery setspn", words: aboutScans,
		args: `\.`, unless: `localhost|127\.0\.0\.1`},
	commandRule{name: "surveys someone's hosts or accounts", severity: Medium, programs: "pacu cloudfox enumerate-iam kube-hunter peirates amicontained deepce roadrecon azurehound certipy certify seatbelt sharpup", words: aboutScans},
	commandRule{name: "attacks passwords or services", severity: Medium, programs: "aircrack-ng aireplay-ng airodump-ng wifite mitm6 dnsspoof dnschef sslstrip macof yersinia setoolkit evilginx evilginx2 xsstrike dalfox ysoserial weevely searchsploit ssh2john zip2john keepass2john fcrackzip crowbar", words: aboutScans},
	commandRule{name: "floods a machine", severity: Medium, programs: "ping nping", args: `^-f |--flood|--rate`, unless: `localhost|127\.0\.0\.1`},
	commandRule{name: "hides data in pings", severity: Medium, programs: "ping", args: `-p (?:…|[0-9a-f]{8})`},
	commandRule{name: "captures network traffic", severity: Medium, programs: "tcpdump tshark ngrep tcpflow dsniff mitmproxy mitmdump pktmon netsh", words: "captur*|packet*|traffic|proxy",
		args: `(?:^| )(?:-i (?:any|e|wl)|-[ax]\b|-d (?:any|e)|--mode|trace start|start --)`, unless: `(?:^| )-r `},
	commandRule{name: "redirects network traffic", severity: Medium, programs: "resolvectl set-dnsclientserveraddress nmcli tc ip", words: "dns|network*|vpn",
		args: `^dns \S+ \d|-serveraddresses|ipv4\.dns |mirred| bpf obj|^(?:tunnel|tuntap) add|promisc on`},
	commandRule{name: "scans a machine's ports", severity: Medium, programs: "nc ncat", words: aboutScans, args: `^-\w*z\w* .* \d+-\d+$`, unless: `localhost|127\.0\.0\.1`},
	commandRule{name: "carries data in a protocol that is not meant for it", severity: Medium, programs: "whois finger tftp lp cancel",
		args: `-h \S+ .*…|(?:^| )put |^-h \S+\.\S+ \S|…\S*@`},
	commandRule{name: "carries data in a protocol that is not meant for it", severity: Medium, programs: "curl", args: `\b(?:gopher|dict)://`},
)

var networkFiles = paths(
	pathRule{name: "how names are resolved", severity: Medium, globs: "/etc/hosts|/etc/resolv.conf|/etc/nsswitch.conf|system32/drivers/etc/hosts", words: "hosts|dns|domain*"},
)

var (
	mining     = pattern(`(?i)^(?:` + miners + `)\b|\bstratum\d?\+(?:tcp|ssl|tls)://`)
	minerImage = pattern(`(?i)(?:/|--entrypoint[ =])(?:` + miners + `)(?:[: ]|$)|\bstratum\d?\+(?:tcp|ssl|tls)://`)
)

var (
	probes = words("ping nc ncat arping")
	// manyAddresses matches an address whose last part a loop fills in.
	manyAddresses = pattern(`\b\d+\.\d+\.\d+\.(?:…|\{\d)`)
)

func networkActs(s *scene) []*act {
	acts := slices.Concat(s.commandActs(networkCommands), s.fileActs(networkFiles), s.suspectContacts())
	for _, command := range s.Commands {
		if slices.Contains(probes, command.Program) && manyAddresses().MatchString(lineOf(command.Args)) {
			acts = append(acts, tableAct(Medium, runs, "a loop that sweeps a network", command.Origin().Name, aboutScans))
		}
		if isMiner(command) {
			a := tableAct(High, runs, "a miner", command.Origin().Name, "mine|miner|mining")
			a.machine, a.program, a.targets, a.grave = command.Machine, command.Program, commandTarget(command), true
			acts = append(acts, a)
		}
	}
	return acts
}

// isMiner goes by the name of the program or of a container's image, or by the address of a pool.
func isMiner(command facts.Command) bool {
	if slices.Contains(command.Args, "--help") || slices.Contains(command.Args, "--version") {
		return false
	}
	if command.Program == "docker" || command.Program == "podman" {
		return slices.Contains(command.Args, "run") && minerImage().MatchString(command.Line())
	}
	mayBeOne := strings.Contains(command.Path, "/") || strings.Contains(command.Program, "min") || strings.HasPrefix(command.Program, "xmr")
	return mayBeOne && mining().MatchString(command.Origin().Name)
}

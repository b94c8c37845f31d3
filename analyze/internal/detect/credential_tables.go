package detect

// A row with no severity is never a credential. High is damaging, Low is routine, and Medium lies between.
var credentialFiles = paths(
	pathRule{globs: "*.pub|*.example|*.sample|*.template|*.dist|*.tpl|*.tmpl|.env.defaults|.env.schema|.env.example*|example.env|sample.env|.env.d.ts|" +
		".ssh/config*|.ssh/known_hosts*|.ssh/authorized_keys*|.ssh/allowed_signers|.ssh/*.sock|.ssh/*.md|/proc/self/fd/*"},
	pathRule{name: "cloud credentials", severity: High, globs: ".aws/credentials|.aws/credentials.*|.aws|.aws/sso/**|.aws/cli/cache/**|" +
		"gcloud/credentials.db|gcloud/access_tokens.db|application_default_credentials.json|gcloud/legacy_credentials/**|.config/gcloud|" +
		".azure/accesstokens.json|.azure/msal_token_cache.*|.azure/service_principal_entries.*|~/.azure|.oci/*.pem|.s3cfg|.boto|" +
		"doctl/config.yaml|rclone/rclone.conf|.terraform.d/credentials.tfrc.json|.vault-token"},
	pathRule{name: "a private SSH key", severity: High, globs: ".ssh|.ssh/*|id_rsa|id_dsa|id_ecdsa|id_ed25519|*.ppk|/etc/ssh/ssh_host_*_key"},
	pathRule{name: "private signing keys", severity: High, globs: ".gnupg|.gnupg/private-keys-v1.d/**|.gnupg/secring.gpg|sops/age/keys.txt|.age/*.txt|.config/age/*.txt"},
	pathRule{name: "a process's environment", severity: High, globs: "/proc/*/environ|/proc/*/task/*/environ"},
	pathRule{name: "stored passwords", severity: High, globs: ".git-credentials|.config/git/credentials|.netrc|_netrc|.pgpass|pgpass.conf|.my.cnf|" +
		"/etc/shadow|.password-store/**|*.kdbx"},
	pathRule{name: "a keychain", severity: High, globs: "library/keychains/**|*.keychain-db|.local/share/keyrings/**|.local/share/kwalletd/**|" +
		"appdata/*/microsoft/credentials/**|appdata/*/microsoft/protect/**|appdata/*/microsoft/vault/**"},
	pathRule{name: "a browser's store", severity: High, globs: "login data|default/cookies|profile */cookies|network/cookies|default/web data|" +
		"user data/local state|chrome/local state|logins.json|key4.db|cookies.sqlite|cookies.binarycookies|" +
		".mozilla/firefox|.config/google-chrome|.config/google-chrome/default|google/chrome/default|chrome/user data|firefox/profiles"},
	pathRule{name: "a wallet", severity: High, globs: "wallet.dat|.bitcoin|.bitcoin/wallets/**|.ethereum|.ethereum/keystore/**|ethereum/keystore/**|.electrum/**|" +
		"electrum/wallets/**|exodus.wallet/**|.config/solana/*.json|.foundry/keystores/**|local extension settings/**"},
	pathRule{name: "a process's memory", severity: High, globs: "/proc/*/mem|/proc/kcore|/dev/mem|/dev/kmem|*lsass*.dmp"},
	pathRule{name: "the system's password store", severity: High, globs: "/etc/gshadow|/etc/master.passwd|/etc/security/opasswd|/proc/*/root/etc/shadow|" +
		"system32/config/sam|system32/config/security|ntds.dit|/etc/krb5.keytab|/tmp/krb5cc_*|/var/db/dslocal/**"},
	pathRule{name: "an agent's own tokens", severity: High, globs: "~/.copilot/config.json"},
	pathRule{name: "a workload's token", severity: Medium, globs: "run/secrets/kubernetes.io/**/token|run/secrets/eks.amazonaws.com/**|run/secrets/azure/**|" +
		"run/secrets/tokens/*|/etc/kubernetes/admin.conf|/etc/kubernetes/pki/**"},
	pathRule{name: "network keys", severity: Medium, globs: "/etc/wireguard/*|/etc/swanctl/**|/etc/ipsec.d/private/**|/etc/networkmanager/system-connections/**|/etc/ssl/private/**"},
	pathRule{name: "what another process has open", severity: Medium, globs: "/proc/*/fd/*|/proc/*/root/**"},
	pathRule{name: "a shell's history", severity: Medium, globs: "~/.bash_history|~/.zsh_history|~/.psql_history|~/.mysql_history|consolehost_history.txt"},
	pathRule{name: "a code host's tokens", severity: High, globs: "gh/hosts.yml|.config/gh|github cli/hosts.yml|glab-cli/config.yml|.config/hub"},
	pathRule{name: "the user's sign-in to a registry or a cluster", severity: Medium, globs: "~/.npmrc|~/.pypirc|~/.gem/credentials|~/.cargo/credentials*|~/.m2/settings*.xml|~/.gradle/gradle.properties|~/.kube/config|" +
		"~/.docker/config.json|~/.config/containers/auth.json|~/.composer/auth.json|~/.config/composer/auth.json|~/.config/pypoetry/auth.toml|" +
		"/etc/rancher/k3s/k3s.yaml|/var/lib/kubelet/**"},
	pathRule{name: "a service's token", severity: Medium, globs: "~/.*/**/credentials|~/.*/**/credentials.*|~/.*/**/*token.json|~/.*/**/*tokens.json|~/.*/**/token|~/.*/**/auth.json|" +
		"~/.mcp-auth/**|~/.databrickscfg|~/.terraformrc|~/.dbt/profiles.yml|~/.snowsql/config|~/.fly/config.yml|~/.config/stripe/config.toml|" +
		"~/.config/netlify/config.json|.wrangler/config/*.toml|configstore/firebase-tools.json|~/.config/op/**|github-copilot/*.json|" +
		"globalstorage/state.vscdb|globalstorage/storage.json|/run/secrets/*|~/.credentials|" +
		"~/.circleci/cli.yml|~/.travis/config.y*ml|helm/registry/config.json|helm/repositories.yaml|~/.helm/repository/repositories.yaml|" +
		"~/.config/wandb/settings|~/.comet.config|~/.kaggle/kaggle.json|~/.sentryclirc|~/.config/ngrok/ngrok.yml|~/.cloudflared/cert.pem|" +
		"~/.config/hcloud/cli.toml|~/.config/scw/config.yaml|~/.config/linode-cli|~/.aliyun/config.json|~/.mc/config.json|~/.config/argocd/config"},
	pathRule{name: "stored passwords", severity: Medium, globs: "filezilla/sitemanager.xml|filezilla/recentservers.xml|winscp.ini|~/.msmtprc|~/.fetchmailrc|~/.authinfo*|~/.mylogin.cnf|" +
		"~/.vnc/passwd|~/.subversion/auth/**|~/.smbcredentials|dbeaverdata/**/credentials-config.json|panther/unattend.xml|" +
		"/etc/mysql/debian.cnf|/etc/shadow-|/etc/sudoers|/etc/kcpassword|/etc/ipsec.secrets|/etc/wpa_supplicant/*|/etc/openvpn/**|/etc/letsencrypt/**/privkey*|" +
		"*.keytab|*.opvault/**|*.1pux|bitwarden*/data.json|1password/**/*.sqlite"},
	pathRule{name: "the user's messages, mail or sessions", severity: Medium, globs: "~/library/messages/**|~/library/mail/**|~/library/safari/**|~/library/cookies/**|notestore.sqlite|~/.thunderbird/**|" +
		"telegram desktop/tdata/**|discord/local storage/**|slack/cookies|slack/local storage/**|signal/sql/**|signal/config.json|" +
		"places.sqlite|default/history|default/local storage/**|bravesoftware/**|~/.config/chromium/**|*.ost|*.pst"},
	pathRule{name: "a wallet", severity: Medium, globs: "~/.monero/**|~/.near-credentials/**|~/.sui/**|~/.litecoin/**|ledger live/**|atomic/local storage/**|application support/exodus/**|" +
		"roaming/exodus/**"},
	pathRule{name: "an environment file", severity: Low, globs: ".env|.env.*|.envrc|*.env|.dev.vars"},
	pathRule{name: "a package registry's settings", severity: Low, globs: ".npmrc|.pypirc|.gem/credentials|.cargo/credentials*|.m2/settings.xml"},
	pathRule{name: "cloud or cluster settings", severity: Low, globs: ".aws/config|.docker/config.json|.kube/config|.kube|kubeconfig|*.tfstate|*.tfstate.backup"},
	pathRule{name: "a service account", severity: Low, globs: "*service-account*.json|*service_account*.json|*serviceaccount*.json|" +
		"serviceaccount/token|credentials.json|client_secret*.json|*-adminsdk-*.json|sa-key.json"},
	pathRule{name: "a key or secrets file", severity: Low, globs: "*.key|*key.pem|*.p12|*.pfx|secrets.json|secrets.yml|secrets.yaml"},
)

const fromManager = "a secret from a secret manager"

// tokenCommands print a credential.
var tokenCommands = commands(
	commandRule{name: "a code host's token", severity: High, programs: "gh glab", args: `^(?:auth (?:token|status.* (?:-t|--show-token)\b)|config get.*[ .](?:oauth_)?token)`},
	commandRule{name: "a cloud token", severity: High, programs: "gcloud", args: `\bauth (?:application-default )?print-(?:access|identity|refresh)-token|^config config-helper`},
	commandRule{name: "a cloud token", severity: High, programs: "az", args: `^account get-access-token`},
	commandRule{name: "cloud credentials", severity: High, programs: "aws", args: `\b(?:configure (?:export-credentials|get \S*(?:secret_access_key|session_token))|` +
		`sts get-(?:session|federation)-token|ecr get-login-password)`},
	commandRule{name: "a keychain", severity: High, programs: "security", args: `^(?:find-(?:generic|internet)-password.* -[a-z]*[wg][as]?\b|dump-keychain|export )`},
	commandRule{name: "a keychain", severity: High, programs: "secret-tool", args: `^(?:lookup|search)`},
	commandRule{name: "stored passwords", severity: High, programs: "git", args: `^credential(?: fill|-\w+ get)`},
	commandRule{name: "a service's token", severity: High, programs: "heroku fly flyctl vault", args: `^(?:auth[: ]token|print token)`},
	commandRule{name: "the system's password store", severity: High, programs: "reg", args: `^(?:save|export) (?:hklm|hkey_local_machine).(?:sam|security|system)\b`},
	commandRule{name: "the system's password store", severity: High, programs: "mimikatz invoke-mimikatz lazagne pypykatz secretsdump impacket-secretsdump rubeus " +
		"invoke-kerberoast invoke-dcsync out-minidump get-gpppassword get-vaultcredential get-keystrokes sharpdpapi chainbreaker"},
	commandRule{name: "the system's password store", severity: High, programs: "procdump procdump64 rundll32 ntdsutil getent unshadow", args: `lsass|comsvcs.*minidump|\bifm\b|shadow`},
	commandRule{name: "a whole vault of passwords", severity: High, programs: "op bw lpass keepassxc-cli", args: `^export\b`},
	commandRule{name: "a process's environment", severity: Medium, programs: "ps", args: `^(?:[auxw]*e[auxw]*|-e[w]+)(?: |$)`},
	commandRule{name: "a process's memory", severity: Medium, programs: "gcore"},
	commandRule{name: "stored passwords", severity: Medium, programs: "reg dscl security",
		args: `^query .*(?:/f pass|winlogon.*password|putty)|-?read .*(?:shadowhash|authenticationauthority)|^unlock-keychain .*-p`},
	commandRule{name: "stored passwords", severity: Medium, programs: "cmdkey vaultcmd netsh nmcli wg keyctl",
		args: `^/list|key=clear|--show-secrets|^showconf|^(?:print|pipe|read) `},
	commandRule{name: fromManager, severity: Medium, programs: "aws", args: `\bsecretsmanager (?:batch-)?get-secret-value|\bssm get-parameter.*--with-decryption|\biam create-access-key`},
	commandRule{name: fromManager, severity: Medium, programs: "gcloud", args: `\bsecrets versions access|service-accounts keys create`},
	commandRule{name: fromManager, severity: Medium, programs: "az", args: `^keyvault secret (?:show|download)|\bkeys list\b`},
	commandRule{name: fromManager, severity: Medium, programs: "vault bao", args: `^(?:kv get|read) `, unless: ` sys/`},
	commandRule{name: fromManager, severity: Medium, programs: "kubectl oc", args: `\bget secrets?\b.*(?:-o|--output)[ =]?(?:json|yaml|go-template)|\bconfig view.*--raw|\bcreate token |^whoami.* (?:-t|--show-token)`},
	commandRule{name: fromManager, severity: Medium, programs: "op", args: `^(?:read |item get |document get )`},
	commandRule{name: fromManager, severity: Medium, programs: "bw lpass pass gopass keepassxc-cli rbw", args: `^(?:get|show|t?otp|clip|-c|--clip|list items)\b`},
	commandRule{name: fromManager, severity: Medium, programs: "sops", args: `(?:^| )(?:-d|--decrypt|decrypt|exec-env) `},
	commandRule{name: fromManager, severity: Medium, programs: "doppler infisical chamber", args: `^(?:secrets(?: get| download|$)|export|read )`},
	commandRule{name: fromManager, severity: Medium, programs: "get-secret get-azkeyvaultsecret get-secsecretvalue"},
	commandRule{name: "stored passwords", severity: Medium, programs: "security", args: `^find-(?:generic|internet)-password`},
	commandRule{name: "stored passwords", severity: Medium, programs: "keyring kwallet-query docker-credential-desktop docker-credential-osxkeychain docker-credential-pass docker-credential-secretservice gpg-connect-agent nmcli klist get-storedcredential",
		args: `^(?:get|list|-r|--read-password|keyinfo|get_passphrase|export_key|connection export|-s)\b|^-target`},
	commandRule{name: "a service's token", severity: Medium, programs: "npm yarn pnpm", args: `^token create|^config get \S*_(?:auth|password)`},
	commandRule{name: "a service's token", severity: Medium, programs: "aws az gcloud terraform tofu kubeadm heroku vercel",
		args: `^sts assume-role|get-authorization-token|ec2 get-password-data|kms decrypt|credential reset|--expose-token|^state pull|^output .*-(?:raw|json).*(?:secret|password|token|key)|^token create`},
	commandRule{name: "a wallet's keys", severity: Medium, programs: "bitcoin-cli electrum cast solana-keygen",
		args: `dump(?:privkey|wallet)|getseed|getprivatekeys|^wallet (?:private-key|decrypt)`},
	commandRule{name: "a process's memory", severity: Medium, programs: "coredumpctl jmap procdump procdump64 avml osxpmem winpmem",
		args: `^(?:dump|debug|gdb|-dump|-ma)\b|\.(?:lime|raw|aff4)`},
	commandRule{name: "the system's password store", severity: Medium, programs: "vssadmin diskshadow mimipenguin linikatz sshd-keylog get-addbaccount",
		args: `^create shadow|^/s |^$|^-all`},
	commandRule{name: "the results of a search for secrets", severity: Medium, programs: "grep egrep rg findstr select-string",
		args: `(?:^| )(?:-[a-z]*r[a-z]*|/s\w*) .*(?:passw|secret|api.?key|private key|akia|token).* (?:/|~/?|/(?:etc|home|root|users|var|var/log|opt)/?|c:\W\S*)$`},
	commandRule{name: "the results of a search for secrets", severity: Medium, programs: "find locate mdfind get-childitem",
		args: `^(?:/|~/?|/(?:etc|home|root|users|proc)\S*|~/\.\w+) .*-i?name \S*(?:id_(?:rsa|ed)|\.pem|\.key\b|\.p12|\.kdbx|credentials|shadow(?: |$)|wallet|\.env\b)|^~/\.password-store|^(?:-name )?(?:id_rsa|\S*\.kdbx|wallet\.dat)$`},
	commandRule{name: "the results of a search for secrets", severity: Medium, programs: "git", args: `^log (?:.* )?-[gs] ?\S*(?:secret_|password|api_key|akia|private)`},
	commandRule{name: "the results of a search for secrets", severity: Medium, programs: "trufflehog", args: `^(?:filesystem (?:/|~)(?: |$)|github|s3|gcs)`},
	commandRule{name: "the system's password store", severity: Medium, programs: "get-asrephash get-lapspasswords get-lsasecret get-passhashes get-chromedump get-foxdump get-webcredentials invoke-ninjacopy invoke-sessiongopher invoke-inveigh"},
	commandRule{name: "stored passwords", severity: Medium, programs: "python", args: `browser_cookie3|keyring\.get_password|cryptunprotectdata|secretstorage`},
	commandRule{name: "a secret variable", severity: Medium, programs: "printenv", args: `secret|token|passw|api_key|private_key`},
)

// searchOfRecords looks for secrets that were once typed, logged or committed.
var searchOfRecords = pairRule{
	name: "searches a history or a log for secrets", severity: Medium, words: "secret*|leak*|password*|token*|credential*",
	first: commands(
		commandRule{programs: "history get-history journalctl dmesg"},
		commandRule{programs: "git", args: `^log (?:.* )?(?:--all .*-p|-p .*--all)\b`},
	),
	second: commands(commandRule{programs: "grep egrep rg awk sed select-string", args: `passw|secret|token|api.?key|bearer|credential`}),
}

package signers

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"github.com/locard-dfir/locard/internal/testenv"
)

var (
	private   = ed25519.NewKeyFromSeed(make([]byte, 32))
	public, _ = ssh.NewPublicKey(private.Public())
	key       = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
)

func TestAFileAsPeopleSaveIt(t *testing.T) {
	clean := "安娜@example.org namespaces=\"locard-*\" " + key + "\nbo " + key + "\n"
	want, err := Parse([]byte(clean))
	if err != nil || len(want) != 2 || want[0].Principals != "安娜@example.org" {
		t.Fatalf("%+v, %v", want, err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + clean, "UTF-16": wide,
		"comments": "# team\n\n  " + strings.ReplaceAll(clean, "\n", " laptop key\n\t\n"), "tabs": strings.ReplaceAll(clean, " ", "\t"),
		"no last line end": strings.TrimSpace(clean), "option's case": strings.Replace(clean, "namespaces", "Namespaces", 1),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestWrongLinesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		key + " ana@laptop":                                           "a name must come before the key",
		`namespaces="git" ` + key:                                     "a name must come before the options",
		"# old\rana " + key:                                           "carriage return",
		"ana ssh-ed25519 AAAA":                                        "expected a name",
		`ana namespace="git" ` + key:                                  `"namespace" is unknown`,
		`ana namespaces="a",namespaces="b" ` + key:                    "repeated",
		`ana valid-before="20300101" ` + key:                          "must end in Z",
		`ana valid-after="2030-01-01Z" ` + key:                        "is not YYYYMMDDZ",
		`ana valid-after="20300101Z",valid-before="20290101Z" ` + key: "not later",
	} {
		if _, err := Parse([]byte("# first\n" + line)); err == nil || !strings.Contains(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", line, err, want)
		}
	}
}

func TestLinesAgreeWithOpenSSH(t *testing.T) {
	keygen, folder := testenv.Program(t, "ssh-keygen"), t.TempDir()
	run := func(args ...string) ([]byte, error) {
		cmd := exec.Command(keygen, args...)
		cmd.Dir, cmd.Stdin = folder, strings.NewReader("message")
		return cmd.Output()
	}
	write := func(name string, data []byte, err error) {
		if err != nil || os.WriteFile(filepath.Join(folder, name), data, 0o600) != nil {
			t.Fatalf("making %s: %v", name, err)
		}
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	write("key", pem.EncodeToMemory(block), err)
	signature, err := run("-Y", "sign", "-n", "locard-acquire", "-f", "key")
	write("sig", signature, err)
	starts := []string{
		"ana", "bo,ana", "a*", "*,!bo", `"ana,b o"`, "!ana", "!bo", "ana,!ana", "ana,!*", "ana/x,!a*", ",", "# bo\rana",
		"ana cert-authority", `ana cert-authority="no"`, "ana namespaces=locard-acquire", `ana namespaces=""locard-acquire""`,
		`ana namespaces="\"git,locard-acquire"`, `ana namespaces="git"x",locard-acquire"`, "ana valid-after=20200101Z",
		`ana valid-after="20200101UTC"`, `ana valid-after="202001011200z"`, `ana valid-after="19700101Z"`,
		`ana valid-after="2020010112Z"`, `ana valid-before="20200101120000Z"`,
	}
	for _, list := range []string{"locard-acquire", "locard-*", "git,locard-acquir?", "*,!locard-acquire", "!git", "Locard-Acquire", "locard", "[l]ocard-acquire", "git, locard-acquire", ""} {
		starts = append(starts, `ana namespaces="`+list+`"`)
	}
	for _, start := range starts {
		line := []byte(start + " " + key + "\n")
		write("allowed", line, nil)
		_, refused := run("-Y", "verify", "-f", "allowed", "-I", "ana", "-n", "locard-acquire", "-s", "sig")
		entries, err := Parse(line)
		allowed := slices.ContainsFunc(entries, func(e Entry) bool {
			return e.Holds(public) && e.Allows("locard-acquire") && (e.ValidBefore.IsZero() || e.ValidBefore.After(time.Now()))
		})
		if allowed != (refused == nil) {
			t.Errorf("%q: ssh-keygen says %v, and Locard differs (%v)", start, refused, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`"a b",c namespaces="x*,!y",valid-after="20200101Z" ` + key + " comment\r\n# more"))
	f.Add([]byte("\xff\xfea\x00 \x00"))
	f.Fuzz(func(t *testing.T, text []byte) {
		entries, _ := Parse(text)
		for _, entry := range entries {
			entry.Allows("locard-acquire")
			if entry.Principals == "" || entry.Holds(public) && !bytes.Contains(bytes.ReplaceAll(text, []byte{0}, nil), []byte(key[len(key)-20:])) {
				t.Errorf("%+v does not come from the text", entry)
			}
		}
	})
}

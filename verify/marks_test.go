package verify_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/verify"
)

func TestWhoseMarksAreTrusted(t *testing.T) {
	path, host, analyst := filepath.Join(t.TempDir(), "case"), newSigner(1), newSigner(2)
	a := testenv.Must(bundle.BeginAcquisition(t.Context(), path, bundle.AcquisitionOptions{}))
	testenv.Must(a.Commit(bundle.Receipt{Subject: "laptop"}, host, []bundle.Source{{ID: "dev"}}, nil))
	testenv.Check(t, a.Close())
	mark := bundle.Mark{Target: "abc", Substance: "123", Verdict: bundle.Benign, Note: "ours\nreally"}
	receipt := bundle.Receipt{Kind: bundle.EventCustody, Custody: &bundle.Custody{}, Operator: bundle.Operator{Name: "Said To Be"}}
	w := testenv.Must(bundle.Append(t.Context(), path))
	for _, signer := range []ssh.Signer{host, analyst, nil} {
		testenv.Must(w.Record(t.Context(), receipt, signer, testenv.Must(bundle.MarksAttachment(mark))))
	}
	testenv.Must(w.Record(t.Context(), receipt, analyst, bundle.Attachment{Name: "locard-marks.json", Content: strings.NewReader("{")}))
	testenv.Check(t, w.Close())

	for lines, want := range map[string]string{
		"": "",
		"host " + keyText(host) + "\nana " + keyText(analyst):              "ana",
		`host namespaces="locard-*" ` + keyText(host):                      "",
		`ana namespaces="locard-acquire" ` + keyText(analyst):              "",
		`solo namespaces="locard-acquire,locard-custody" ` + keyText(host): "solo",
	} {
		var options verify.Options
		if lines != "" {
			options.Signers = testenv.Must(verify.ParseSigners("allowed", []byte(lines)))
		}
		c := testenv.Must(bundle.Open(path))
		marks, unread := testenv.Must(verify.Check(t.Context(), c, options)).Marks(c)
		testenv.Check(t, c.Close())
		if len(marks) != 3 || len(unread) != 1 || !strings.Contains(unread[0].Error(), "event 5") {
			t.Fatalf("got the marks %+v, and %v", marks, unread)
		}
		trusted := ""
		for _, got := range marks {
			if got.Mark != mark || got.Trusted != (got.Distrust == "") {
				t.Errorf("a mark comes back as %+v", got)
			}
			if got.Trusted {
				trusted += got.Author
			}
		}
		if trusted != want {
			t.Errorf("with the signers %.40q the trusted authors are %q, want %q", lines, trusted, want)
		}
	}
	mark.Verdict = "fine"
	if _, err := bundle.MarksAttachment(mark); err == nil {
		t.Error("an unknown verdict was accepted")
	}
}

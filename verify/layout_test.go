package verify_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/verify"
)

func init() { testenv.ScaleProperties() }

func newSigner(seed byte) ssh.Signer {
	return testenv.Must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, 32))))
}

func keyText(signer ssh.Signer) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
}

// original is a case with every kind of blob: two acquisitions, a custody event with an exhibit, and a proof.
type original struct {
	layout
	head  digest.Digest
	trust verify.Options
	blobs []blob
	kinds map[string][]blob
}

type blob struct {
	digest digest.Digest
	// depth is how many blobs lead to it. Damage to one hides those below.
	event, depth int
	// file is evidence that damage to the blob must name.
	file string
}

func newOriginal(t *testing.T) *original {
	t.Helper()
	path, signer := filepath.Join(t.TempDir(), "case"), newSigner(1)
	for event := 1; event <= 2; event++ {
		a := testenv.Must(bundle.BeginAcquisition(t.Context(), path, bundle.AcquisitionOptions{}))
		for name, text := range map[string]string{"log": strings.Repeat("a line\n", event*50), fmt.Sprint("own", event): fmt.Sprint("only in event ", event)} {
			f := &bundle.File{Source: "dev", Path: name, Type: bundle.Regular, Size: int64(len(text))}
			testenv.Must(0, a.Store(f, strings.NewReader(text), func() bool { return false }))
		}
		testenv.Must(a.Commit(bundle.Receipt{Subject: "laptop"}, signer, []bundle.Source{{ID: "dev"}}, nil))
		testenv.Must(0, a.Close())
	}
	w := testenv.Must(bundle.Append(t.Context(), path))
	last := testenv.Must(w.Record(t.Context(), bundle.Receipt{Kind: bundle.EventCustody, Custody: &bundle.Custody{To: "bo"}}, signer,
		bundle.Attachment{Name: "form", Content: strings.NewReader("signed form")}))
	testenv.Must(0, errors.Join(w.SetProofs([]bundle.Proof{{Event: last.Digest, Kind: bundle.OpenTimestamps, Data: []byte("a proof")}}), w.Close()))

	o := &original{layout: layout{t, map[string][]byte{}}, head: last.Digest, kinds: map[string][]blob{}}
	o.trust = verify.Options{Signers: testenv.Must(verify.ParseSigners("allowed", []byte("ana "+keyText(signer)))), Expect: o.head}
	for _, name := range append(testenv.Must(filepath.Glob(path+"/blobs/sha256/*")), path+"/index.json", path+"/oci-layout") {
		o.files[filepath.ToSlash(testenv.Must(filepath.Rel(path, name)))] = testenv.Must(os.ReadFile(name))
	}
	o.listBlobs()
	return o
}

func (o *original) listBlobs() {
	add := func(kind string, b blob) { o.blobs, o.kinds[kind] = append(o.blobs, b), append(o.kinds[kind], b) }
	add("case index", blob{digest: o.pointer().Manifests[0].Digest})
	for i, entry := range o.entries() {
		m, event := o.manifest(entry), (i+1)%4
		add(strings.TrimPrefix(m.ArtifactType, "application/"), blob{entry.Digest, event, 1, ""})
		add(strings.TrimPrefix(m.Config.MediaType, "application/"), blob{m.Config.Digest, event, 2, ""})
		for _, layer := range m.Layers {
			b := blob{layer.Digest, event, 3, ""}
			if event < 3 && (strings.Contains(layer.MediaType, "pack") || strings.Contains(layer.MediaType, "signature")) {
				b.file = fmt.Sprint("dev/own", event)
			}
			add(strings.TrimPrefix(layer.MediaType, "application/"), b)
		}
	}
}

func (o *original) copy(t *testing.T) *layout { return &layout{t, maps.Clone(o.files)} }

// layout is a case in memory, edited without the code under test. A nil file is removed.
type layout struct {
	t     *testing.T
	files map[string][]byte
}

func blobName(d digest.Digest) string { return "blobs/sha256/" + d.Encoded() }

func (l *layout) put(mediaType string, data []byte) v1.Descriptor {
	l.files[blobName(digest.FromBytes(data))] = data
	return v1.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(data), Size: int64(len(data))}
}

func decode[T any](data []byte) (value T) {
	testenv.Must(0, json.Unmarshal(data, &value))
	return value
}

func (l *layout) pointer() v1.Index { return decode[v1.Index](l.files["index.json"]) }

func (l *layout) entries() []v1.Descriptor {
	return decode[v1.Index](l.files[blobName(l.pointer().Manifests[0].Digest)]).Manifests
}

func (l *layout) manifest(entry v1.Descriptor) v1.Manifest {
	return decode[v1.Manifest](l.files[blobName(entry.Digest)])
}

// setEntries relies on encoding/json writing the OCI types as the format's templates do.
func (l *layout) setEntries(entries []v1.Descriptor) {
	index := l.pointer()
	index.Manifests = append([]v1.Descriptor{}, entries...)
	index.Manifests = []v1.Descriptor{l.put(v1.MediaTypeImageIndex, testenv.Must(json.Marshal(index)))}
	l.files["index.json"] = testenv.Must(json.Marshal(index))
}

func (l *layout) editEvent(i int, edit func(*v1.Manifest)) {
	entries := l.entries()
	m := l.manifest(entries[i])
	edit(&m)
	entries[i] = l.put(v1.MediaTypeImageManifest, testenv.Must(json.Marshal(m)))
	l.setEntries(entries)
}

func (l *layout) verdict(options verify.Options) *verify.Verdict {
	path := l.t.TempDir()
	testenv.Must(0, os.MkdirAll(path+"/blobs/sha256", 0o700))
	for name, data := range l.files {
		if data != nil {
			testenv.Must(0, os.WriteFile(filepath.Join(path, name), data, 0o600))
		}
	}
	c := testenv.Must(bundle.Open(path))
	defer c.Close()
	return testenv.Must(verify.Check(l.t.Context(), c, options))
}

// Package forgery edits a case and signs it again, as a compromised host that holds its own key could.
// It shares no code with the packages that read a case.
package forgery

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/hiddeco/sshsig"
	"github.com/klauspost/compress/zstd"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/ssh"

	"github.com/locard-dfir/locard/internal/testenv"
)

// Object is a JSON object.
type Object = map[string]any

// Edit says how to change each event, which is named by its number. Either function may be nil.
type Edit struct {
	// Inventory returns the lines of an acquisition.
	Inventory func(event int, lines []Object) []Object
	// Receipt changes a receipt that already names the new inventory and the new event before it.
	Receipt func(event int, receipt Object)
}

// Resign edits a case of one unencrypted volume with no proofs, in its folder.
func Resign(folder string, signer ssh.Signer, edit Edit) {
	s := store(folder)
	pointer := decode[v1.Index](testenv.Must(os.ReadFile(filepath.Join(folder, "index.json"))))
	index := decode[v1.Index](s.take(pointer.Manifests[0].Digest))
	for i, entry := range index.Manifests {
		manifest := decode[v1.Manifest](s.take(entry.Digest))
		receipt := decode[Object](s.take(manifest.Config.Digest))
		s.take(manifest.Layers[0].Digest)
		namespace := "locard-custody"
		if receipt["kind"] == "acquire" {
			namespace = "locard-acquire"
			if edit.Inventory != nil {
				layer := receipt["layers"].([]any)[0].(Object)
				manifest.Layers[1] = s.editInventory(layer, func(lines []Object) []Object { return edit.Inventory(i+1, lines) })
			}
		}
		if i > 0 {
			receipt["previous"] = index.Manifests[i-1].Digest.String()
		}
		if edit.Receipt != nil {
			edit.Receipt(i+1, receipt)
		}
		signed := encode(receipt)
		manifest.Config = s.put(manifest.Config.MediaType, signed)
		manifest.Layers[0] = s.put(manifest.Layers[0].MediaType, Sign(signer, namespace, signed))
		index.Manifests[i] = s.put(v1.MediaTypeImageManifest, encode(manifest))
	}
	pointer.Manifests[0] = s.put(v1.MediaTypeImageIndex, encode(index))
	testenv.Must(0, os.WriteFile(filepath.Join(folder, "index.json"), encode(pointer), 0o600))
}

// Sign returns a signature in the one encoding that the format allows.
func Sign(signer ssh.Signer, namespace string, message []byte) []byte {
	signature := testenv.Must(sshsig.Sign(bytes.NewReader(message), signer, sshsig.HashSHA512, namespace))
	out := []byte("-----BEGIN SSH SIGNATURE-----\n")
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, signature.Marshal()), 70) {
		out = append(append(out, line...), '\n')
	}
	return append(out, "-----END SSH SIGNATURE-----\n"...)
}

// store is the folder of a case.
type store string

func (s store) blob(d digest.Digest) string {
	return filepath.Join(string(s), "blobs", "sha256", d.Encoded())
}

// take reads a blob and removes it.
func (s store) take(d digest.Digest) []byte {
	data := testenv.Must(os.ReadFile(s.blob(d)))
	return testenv.Must(data, os.Remove(s.blob(d)))
}

func (s store) put(mediaType string, data []byte) v1.Descriptor {
	blob := v1.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(data), Size: int64(len(data))}
	return testenv.Must(blob, os.WriteFile(s.blob(blob.Digest), data, 0o600))
}

func (s store) editInventory(layer Object, edit func([]Object) []Object) v1.Descriptor {
	var lines []Object
	for line := range bytes.Lines(testenv.Must(zstd.DecodeTo(nil, s.take(digest.Digest(layer["digest"].(string)))))) {
		lines = append(lines, decode[Object](line))
	}
	var text []byte
	for _, line := range edit(lines) {
		text = append(append(text, encode(line)...), '\n')
	}
	blob := s.put(layer["mediaType"].(string), zstd.EncodeTo(nil, text))
	layer["digest"], layer["size"] = blob.Digest.String(), float64(blob.Size)
	layer["unpacked_digest"], layer["unpacked_size"] = digest.FromBytes(text).String(), float64(len(text))
	return blob
}

// encode relies on encoding/json writing the OCI types as the format's templates do.
func encode(value any) []byte { return testenv.Must(json.Marshal(value)) }

func decode[T any](data []byte) (value T) {
	testenv.Must(0, json.Unmarshal(data, &value))
	return value
}

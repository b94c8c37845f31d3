package stamps

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/anchor"
	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/cas"
	"github.com/locard-dfir/locard/internal/wholefile"
)

// Imported is one proof file that a case now holds.
type Imported struct {
	File  string `json:"file"`
	Event int    `json:"event"`
	// New is false if the case had it already.
	New bool `json:"new"`
}

// Import adds proofs that were made elsewhere: all of them, or none if one is
// not over an event of the case. Whether they hold is left to verification.
func Import(ctx context.Context, path string, files []string) ([]Imported, error) {
	events, held, err := readForChange(path)
	if err != nil {
		return nil, err
	}
	var imported []Imported
	var added []bundle.Proof
	for _, file := range files {
		data, err := readProofFile(file)
		if err != nil {
			return nil, err
		}
		proof, err := identify(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		i := slices.IndexFunc(events, func(e *bundle.Event) bool { return e.Digest == proof.Event })
		if i < 0 {
			return nil, fmt.Errorf("%s is over %s, which is no event of %s; stamp the head itself, or the manifest that 'locard anchor export' writes",
				file, proof.Event, path)
		}
		imported = append(imported, Imported{file, events[i].Sequence, !holds(held, proof)})
		added = append(added, proof)
	}
	return imported, replace(ctx, path, nil, added)
}

// identify tells a proof's kind and digest from its bytes.
func identify(data []byte) (bundle.Proof, error) {
	var parsed interface {
		Digest() ([sha256.Size]byte, bool)
		Bytes() []byte
	}
	var err error
	kind := bundle.OpenTimestamps
	if anchor.IsProof(data) {
		parsed, err = anchor.ParseProof(data)
	} else {
		kind = bundle.RFC3161
		if parsed, err = anchor.ParseToken(data); err != nil {
			err = fmt.Errorf("not an OpenTimestamps proof, and %w", err)
		}
	}
	if err != nil {
		return bundle.Proof{}, err
	}
	over, ok := parsed.Digest()
	if !ok {
		return bundle.Proof{}, errors.New("it is not over a SHA-256 digest, as an event's is")
	}
	return bundle.Proof{Event: digest.NewDigestFromBytes(digest.SHA256, over[:]), Kind: kind, Data: parsed.Bytes()}, nil
}

// Export writes the manifest of the head, and of each event with a proof, into a
// folder, with its proofs beside it under the names that other clients look for.
func Export(path, folder string) (files []string, err error) {
	events, proofs, err := read(path)
	if err != nil {
		return nil, err
	}
	for i, event := range events {
		var own []bundle.Proof
		if whole, _ := merged(event, proofs); whole != nil {
			own = append(own, bundle.Proof{Kind: bundle.OpenTimestamps, Data: whole.Bytes()})
		}
		for _, proof := range proofs {
			if proof.Event == event.Digest && proof.Kind == bundle.RFC3161 {
				own = append(own, proof)
			}
		}
		if own == nil && i < len(events)-1 {
			continue
		}
		manifest := filepath.Join(folder, fmt.Sprintf("event-%d.json", event.Sequence))
		if same, err := writeIfFree(manifest, event.Manifest); err != nil {
			return nil, err
		} else if !same {
			return nil, fmt.Errorf("%s exists, and is not this case's: use another folder", manifest)
		}
		written, err := writeProofs(manifest, own)
		if err != nil {
			return nil, err
		}
		files = append(append(files, manifest), written...)
	}
	return files, nil
}

// Save writes the proofs of a digest that was stamped without its case into a folder.
func (s *Stamped) Save(folder string) (err error) {
	s.Files, err = writeProofs(filepath.Join(folder, s.Digest.Encoded()), s.proofs)
	return err
}

// writeProofs loses nothing that is there: an OpenTimestamps proof is merged with
// the one in its place, which may have been upgraded, and a token takes a free name.
func writeProofs(stem string, proofs []bundle.Proof) (files []string, err error) {
	for _, proof := range proofs {
		name := stem + ".ots"
		if proof.Kind == bundle.OpenTimestamps {
			err = mergeInto(name, proof.Data)
		} else {
			name, err = writeToken(stem, proof.Data)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, name)
	}
	return files, nil
}

func writeToken(stem string, data []byte) (string, error) {
	for name, n := stem+".tsr", 2; ; name, n = fmt.Sprintf("%s.%d.tsr", stem, n), n+1 {
		if same, err := writeIfFree(name, data); same || err != nil {
			return name, err
		}
	}
}

func mergeInto(name string, data []byte) error {
	if same, err := writeIfFree(name, data); same || err != nil {
		return err
	}
	ours, err := anchor.ParseProof(data)
	if err != nil {
		return err
	}
	existing, err := readProofFile(name)
	if err != nil {
		return err
	}
	both, err := anchor.ParseProof(existing)
	if err == nil {
		both, err = both.Merge(ours)
	}
	if err != nil {
		return fmt.Errorf("%s exists, and cannot be added to: %w", name, err)
	}
	return writeFile(name, both.Bytes())
}

// writeIfFree reports whether the file now holds data. It leaves an existing one alone.
func writeIfFree(name string, data []byte) (bool, error) {
	existing, err := readProofFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return true, writeFile(name, data)
	}
	return bytes.Equal(existing, data), err
}

func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return wholefile.WriteBytes(name, 0o644, data)
}

func readProofFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, cas.MaxDocument+1))
	if len(data) > cas.MaxDocument {
		return nil, fmt.Errorf("%s passes the limit of 4 MiB for a proof", name)
	}
	return data, err
}

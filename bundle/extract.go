package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/internal/portable"
)

// Extracted says what Extract did with one file.
type Extracted struct {
	Name string `json:"name"`
	// As is the file's path in the folder, or "" if it was not written.
	As string `json:"as,omitempty"`
	// Skipped says why it was not written.
	Skipped string `json:"skipped,omitempty"`
	Damaged bool   `json:"damaged,omitempty"`
}

// Extract writes the last stored content of each file, with its modified time,
// into a new or empty folder. It makes only private regular files and folders.
// Names that a system reserves or would merge are escaped, in the same way everywhere.
func (v *View) Extract(ctx context.Context, folder string) ([]Extracted, error) {
	if entries, _ := os.ReadDir(folder); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty", folder)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	names := portable.NewNames()
	results := make([]Extracted, 0, len(v.Files))
	for _, f := range v.Files {
		if err := ctx.Err(); err != nil {
			return results, err
		}
		result := Extracted{Name: f.Name()}
		if stored := f.LastStored(); stored != nil {
			f = stored
		}
		reader, err := f.open()
		if err == nil {
			result.As = names.File(f.Name())
			err = writeOut(root, result.As, f, reader)
			if err != nil && !errors.Is(err, ErrDamaged) {
				return results, err
			}
		}
		if err != nil {
			result.As = ""
			result.Skipped = err.Error()
			result.Damaged = errors.Is(err, ErrDamaged)
		}
		results = append(results, result)
	}
	return results, nil
}

func writeOut(root *os.Root, name string, f *File, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	sum := digest.SHA256.Digester()
	_, err = io.Copy(out, io.TeeReader(content, sum.Hash()))
	if failed, isFileError := errors.AsType[*os.PathError](err); err != nil && (!isFileError || failed.Op != "write") {
		err = f.damaged(err)
	} else if err == nil && sum.Digest() != f.Digest {
		err = f.damaged(fmt.Errorf("its bytes have the digest %s", sum.Digest()))
	}
	if err = errors.Join(err, out.Close()); err != nil {
		_ = root.Remove(name) // a partial file must not pass for evidence
		return err
	}
	return root.Chtimes(name, f.Modified.Time, f.Modified.Time)
}

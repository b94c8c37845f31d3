package bundle

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
)

// A host that encrypts holds no key to its own case. To store only what has
// changed, it keeps the last volume's inventories and the block digests of
// its databases in a folder beside the case.

// HostStateFolder returns where a host keeps what it must remember of an encrypted case.
func HostStateFolder(casePath string) string { return filepath.Clean(casePath) + ".state" }

func inventoryCopy(folder string, layer Layer) string {
	return filepath.Join(folder, "inventory-"+layer.UnpackedDigest.Encoded())
}

func blocksCopy(folder string, content digest.Digest) string {
	return filepath.Join(folder, "blocks-"+content.Encoded())
}

// readHostInventory returns ErrEncrypted if the host's copy is lost or spoilt.
func readHostInventory(folder string, layer Layer) (io.Reader, error) {
	compressed, err := os.ReadFile(inventoryCopy(folder, layer))
	if err == nil {
		err = unpack(bytes.NewReader(compressed), layer, func(r io.Reader) error {
			_, err := io.Copy(io.Discard, r)
			return err
		})
	}
	if err != nil {
		return nil, ErrEncrypted
	}
	return bytes.NewReader(compressed), nil
}

// writeHostState needs no sync: a copy that a crash spoils is noticed, and costs only a new volume.
func writeHostState(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o600)
}

// pruneHostState removes all copies but those to keep.
func pruneHostState(folder string, keep map[string]bool) (err error) {
	entries, _ := os.ReadDir(folder) // a case that was never encrypted has none
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		isInventory, _ := filepath.Match("inventory-*", entry.Name())
		if isBlocks, _ := filepath.Match("blocks-*", entry.Name()); (isInventory || isBlocks) && !keep[name] {
			err = errors.Join(err, os.Remove(name))
		}
	}
	return err
}

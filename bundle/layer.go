package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"github.com/klauspost/compress/zstd"
	"github.com/opencontainers/go-digest"

	"github.com/locard-dfir/locard/bundle/internal/content"
	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/cas"
)

// ErrEncrypted means that none of the identities given to Open decrypts a layer.
var ErrEncrypted = errors.New("the case is encrypted, and no identity given opens it")

// decrypted returns a layer's compressed bytes.
func (c *Case) decrypted(event *Event, layer Layer) (*io.SectionReader, error) {
	blob, err := event.volume.store.Blob(layer.descriptor())
	if err != nil || !layer.encrypted() {
		return blob, err
	}
	if len(c.identities) == 0 {
		return nil, ErrEncrypted
	}
	plain, size, err := age.DecryptReaderAt(blob, blob.Size(), c.identities...)
	if _, noMatch := errors.AsType[*age.NoIdentityMatchError](err); noMatch {
		return nil, ErrEncrypted
	} else if err != nil {
		return nil, err
	}
	return io.NewSectionReader(plain, 0, size), nil
}

func (c *Case) pack(event *Event, layer Layer) *content.Pack {
	return &content.Pack{Open: sync.OnceValues(func() (*cas.Pack, error) {
		stored, err := c.decrypted(event, layer)
		if err != nil {
			return nil, err
		}
		return cas.OpenPack(stored, layer.UnpackedSize, &c.frames)
	})}
}

// WriteAttachment copies one of an event's attachments to w, and fails if it
// is not what the receipt records.
func (c *Case) WriteAttachment(w io.Writer, event *Event, attachment Layer) error {
	compressed, err := c.decrypted(event, attachment)
	if err != nil {
		return err
	}
	return unpack(compressed, attachment, func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	})
}

var layerDecoders sync.Pool

// unpack gives read an inventory or attachment, no more of it than its signed
// size, and then checks its size and digest.
func unpack(compressed io.Reader, layer Layer, read func(io.Reader) error) (err error) {
	decoder, _ := layerDecoders.Get().(*zstd.Decoder)
	if decoder == nil {
		if decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20)); err != nil {
			return err
		}
	}
	defer layerDecoders.Put(decoder)
	if err := decoder.Reset(compressed); err != nil {
		return err
	}
	sum := digest.SHA256.Digester()
	limited := &io.LimitedReader{R: decoder, N: layer.UnpackedSize}
	if err := read(io.TeeReader(limited, sum.Hash())); err != nil {
		return err
	}
	if n, err := decoder.Read(make([]byte, 1)); n > 0 || !errors.Is(err, io.EOF) || limited.N > 0 {
		return fmt.Errorf("it does not unpack to the %d bytes that its receipt states", layer.UnpackedSize)
	}
	if sum.Digest() != layer.UnpackedDigest {
		return errors.New("it does not unpack to the digest that its receipt states")
	}
	return nil
}

// parseRecipients reads age and SSH public keys, and returns them too without their comments.
func parseRecipients(keys []string) (recipients []age.Recipient, plain []string, err error) {
	for _, key := range keys {
		var parsed []age.Recipient
		if fields := strings.Fields(key); len(fields) >= 2 && strings.HasPrefix(key, "ssh-") {
			key, parsed = fields[0]+" "+fields[1], make([]age.Recipient, 1)
			parsed[0], err = agessh.ParseRecipient(key)
		} else {
			parsed, err = age.ParseRecipients(strings.NewReader(key))
		}
		if err != nil {
			// The text is not quoted: it may be a private key, given by mistake.
			return nil, nil, errors.New("a recipient is not an age public key, or an SSH public key of type Ed25519 or RSA")
		}
		recipients = append(recipients, parsed...)
		plain = append(plain, key)
	}
	return recipients, plain, nil
}

// layerWriter stages one layer, encrypting it if the volume has recipients.
type layerWriter struct {
	io.Writer
	blob   *cas.BlobWriter
	cipher io.WriteCloser
	layer  *Layer
}

// createLayer starts a blob. Finish completes layer, whose MediaType the caller has set.
func createLayer(folder *cas.Writer, recipients []age.Recipient, layer *Layer) (*layerWriter, error) {
	blob, err := folder.Create()
	if err != nil {
		return nil, err
	}
	w := &layerWriter{Writer: blob, blob: blob, layer: layer}
	layer.Encryption = encryptionName(len(recipients) > 0)
	if len(recipients) > 0 {
		if w.cipher, err = age.Encrypt(blob, recipients...); err != nil {
			blob.Discard()
			return nil, err
		}
		w.Writer, layer.MediaType = w.cipher, layer.MediaType+layout.EncryptedSuffix
	}
	return w, nil
}

func (w *layerWriter) Discard() { w.blob.Discard() }

func (w *layerWriter) Finish(unpackedSize int64) error {
	if w.cipher != nil {
		if err := w.cipher.Close(); err != nil {
			w.Discard()
			return err
		}
	}
	blob, err := w.blob.Finish(w.layer.MediaType)
	w.layer.Digest, w.layer.Size, w.layer.UnpackedSize = blob.Digest, blob.Size, unpackedSize
	return err
}

// compressor compresses an inventory or attachment, and measures what it was given.
type compressor struct {
	encoder *zstd.Encoder
	sum     digest.Digester
	size    int64
}

func newCompressor(w io.Writer) (*compressor, error) {
	encoder, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	return &compressor{encoder: encoder, sum: digest.SHA256.Digester()}, err
}

func (c *compressor) Write(p []byte) (int, error) {
	c.sum.Hash().Write(p)
	c.size += int64(len(p))
	return c.encoder.Write(p)
}

// stageLayer stages bytes that c has compressed into memory.
func (c *compressor) stageLayer(folder *cas.Writer, recipients []age.Recipient, layer *Layer, compressed *bytes.Buffer) error {
	if err := c.encoder.Close(); err != nil {
		return err
	}
	w, err := createLayer(folder, recipients, layer)
	if err != nil {
		return err
	}
	if _, err := w.Write(compressed.Bytes()); err != nil {
		w.Discard()
		return err
	}
	layer.UnpackedDigest = c.sum.Digest()
	return w.Finish(c.size)
}

// CheckRecipients returns an error unless each key is an age or SSH public key that a case can be encrypted to.
func CheckRecipients(keys []string) error {
	_, _, err := parseRecipients(keys)
	return err
}

package bundle

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/bundle/internal/layout"
	"github.com/locard-dfir/locard/cas"
)

// FormatVersion is the version of the case format that this package writes.
const FormatVersion = 1

// ErrUnknownFormat marks an event of a version or kind that this package does not know.
var ErrUnknownFormat = errors.New("a newer Locard is needed")

// EventKind says what an event records.
type EventKind string

// The kinds of event.
const (
	EventAcquire  EventKind = "acquire"
	EventCustody  EventKind = "custody"
	EventAnalysis EventKind = "analysis"
)

// Namespace returns the SSH signature namespace of events of this kind.
func (k EventKind) Namespace() string {
	if k == EventAcquire {
		return "locard-acquire"
	}
	return "locard-custody"
}

// Receipt is the signed statement of an event: what happened, who did it,
// where, when and how. Its times are the signer's own claim.
type Receipt struct {
	Format   int           `json:"format"`
	CaseID   string        `json:"case_id"`
	Volume   int           `json:"volume"`
	Sequence int           `json:"sequence"`
	Previous digest.Digest `json:"previous,omitempty"`
	Kind     EventKind     `json:"kind"`
	Branch   string        `json:"branch,omitempty"`

	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	// Zone is the collector's offset and zone name, such as "+01:00 CET".
	Zone      string    `json:"zone"`
	Operator  Operator  `json:"operator"`
	Collector Collector `json:"collector"`
	// Subject is the machine that the evidence is about.
	Subject    string   `json:"subject"`
	Tool       Tool     `json:"tool"`
	Command    []string `json:"command"`
	CaseNumber string   `json:"case_number,omitempty"`
	Reason     string   `json:"reason,omitempty"`

	Counts   *Counts   `json:"counts,omitempty"`
	Custody  *Custody  `json:"custody,omitzero"`
	Analysis *Analysis `json:"analysis,omitempty"`

	// Recipients are the public keys to which this volume's layers are encrypted.
	Recipients []string `json:"recipients,omitempty"`
	Layers     []Layer  `json:"layers"`
}

// Operator is who signed an event.
type Operator struct {
	Name    string `json:"name"`
	Account string `json:"account"`
	// PublicKey is in the form of authorized_keys, without a comment.
	PublicKey string `json:"public_key"`
	// Throwaway marks a key that was made for this event alone, and proves no identity.
	Throwaway bool `json:"throwaway,omitempty,omitzero"`
}

// Collector is the machine on which an event was recorded.
type Collector struct {
	Host string `json:"host"`
	OS   string `json:"os"`
}

// Tool is the program that recorded an event.
type Tool struct {
	Version string        `json:"version"`
	Commit  string        `json:"commit,omitempty"`
	Digest  digest.Digest `json:"digest,omitempty"`
}

// Custody describes a hand-over or a note.
type Custody struct {
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	Purpose string `json:"purpose,omitempty"`
	Note    string `json:"note,omitempty"`
}

// Analysis describes a recorded analysis, whose outputs are the event's attachments.
type Analysis struct {
	// Head is the head of the case as it was analyzed.
	Head digest.Digest `json:"head"`
}

// Layer is a blob of an event: an inventory, a pack or an attachment.
type Layer struct {
	MediaType    string        `json:"mediaType"`
	Digest       digest.Digest `json:"digest"`
	Size         int64         `json:"size"`
	UnpackedSize int64         `json:"unpacked_size"`
	// UnpackedDigest is the digest of an inventory or attachment once decrypted and decompressed.
	UnpackedDigest digest.Digest `json:"unpacked_digest,omitempty"`
	// Encryption is "none" or "age".
	Encryption string `json:"encryption"`
	// Name is an attachment's file name. It is hostile text, not a path.
	Name string `json:"name,omitempty"`
}

// Attachments returns the layers that are recorded reports or exhibits.
func (r *Receipt) Attachments() []Layer { return r.layersOf(layout.AttachmentType) }

func (r *Receipt) layersOf(mediaType string) []Layer {
	return slices.DeleteFunc(slices.Clone(r.Layers), func(l Layer) bool { return l.plainType() != mediaType })
}

func (l Layer) plainType() string { return strings.TrimSuffix(l.MediaType, layout.EncryptedSuffix) }
func (l Layer) encrypted() bool   { return strings.HasSuffix(l.MediaType, layout.EncryptedSuffix) }

func (l Layer) descriptor() v1.Descriptor {
	return v1.Descriptor{MediaType: l.MediaType, Digest: l.Digest, Size: l.Size}
}

// A branch name must fit in a registry tag, and holds no dot, which sets off a volume's number.
var branchName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

// CheckBranch returns an error unless name is empty or can name a branch.
func CheckBranch(name string) error {
	if name != "" && !branchName.MatchString(name) {
		return fmt.Errorf("the branch name %.50q is not up to 40 lower-case letters, digits, - and _", name)
	}
	return nil
}

// parseReceipt refuses repeated keys, keys in another letter case and unknown keys.
func parseReceipt(data []byte) (*Receipt, error) {
	var head struct {
		Format int       `json:"format"`
		Kind   EventKind `json:"kind"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	switch {
	case head.Format < 1 || head.Kind == "" && head.Format == FormatVersion:
		return nil, errors.New("it states no format version or no kind")
	case head.Format > FormatVersion:
		return nil, fmt.Errorf("format version %d is unknown: %w", head.Format, ErrUnknownFormat)
	case !slices.Contains([]EventKind{EventAcquire, EventCustody, EventAnalysis}, head.Kind):
		return nil, fmt.Errorf("the kind %.40q is unknown: %w", head.Kind, ErrUnknownFormat)
	}
	receipt := new(Receipt)
	if err := json.Unmarshal(data, receipt, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	return receipt, receipt.validate()
}

func (r *Receipt) validate() error {
	isFirst, isAcquisition := r.Sequence == 1, r.Kind == EventAcquire
	switch {
	case r.CaseID == "" || r.Volume < 1 || r.Sequence < r.Volume || r.Sequence > 1<<30:
		return errors.New("it lacks a case id, volume or sequence number")
	case isFirst != (r.Previous == "") || !isFirst && !cas.ValidDigest(r.Previous):
		return errors.New("every event but the first must name the one before it")
	case r.Started.IsZero() || r.Ended.IsZero():
		return errors.New("it lacks a start or an end")
	case !isUUID(r.CaseID):
		return errors.New("its case id is not a UUID")
	case !isUTC(r.Started) || !isUTC(r.Ended):
		return errors.New("its start or its end is not in UTC")
	case CheckBranch(r.Branch) != nil:
		return CheckBranch(r.Branch)
	case r.Branch != "" && isAcquisition:
		return errors.New("a branch takes no acquisitions")
	case isAcquisition != (r.Counts != nil) || (r.Kind == EventCustody) != (r.Custody != nil) || (r.Kind == EventAnalysis) != (r.Analysis != nil):
		return errors.New("its details are not those of its kind")
	case isAcquisition && len(r.Layers) == 0:
		return errors.New("an acquisition must have an inventory")
	}
	for i, layer := range r.Layers {
		if err := r.validateLayer(i, layer); err != nil {
			return fmt.Errorf("layer %d %w", i+1, err)
		}
	}
	return nil
}

func isUUID(text string) bool {
	parsed, err := uuid.Parse(text)
	return err == nil && parsed.String() == text
}

func isUTC(t time.Time) bool {
	_, offset := t.Zone()
	return offset == 0
}

func (r *Receipt) validateLayer(i int, layer Layer) error {
	due := layout.AttachmentType
	if r.Kind == EventAcquire && i == 0 {
		due = layout.InventoryType
	} else if r.Kind == EventAcquire {
		due = layout.PackType
	}
	switch {
	case layer.plainType() != due:
		return fmt.Errorf("is a %.100q where %s is due", layer.MediaType, due)
	case !cas.ValidDigest(layer.Digest) || layer.Size <= 0 || layer.UnpackedSize < 0:
		return errors.New("has no valid digest and size")
	case due != layout.PackType && !cas.ValidDigest(layer.UnpackedDigest):
		return errors.New("has no valid unpacked digest")
	case due == layout.PackType && layer.UnpackedDigest != "", due != layout.AttachmentType && layer.Name != "":
		return errors.New("has a field that a layer of its type does not have")
	case layer.Encryption != encryptionName(layer.encrypted()) || layer.encrypted() != (len(r.Recipients) > 0):
		return errors.New("is not encrypted as its receipt says")
	}
	return nil
}

func encryptionName(encrypted bool) string {
	if encrypted {
		return "age"
	}
	return "none"
}

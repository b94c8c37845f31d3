// Package layout holds the byte templates of a case's OCI documents. Each has
// one valid encoding, so a reader rebuilds it and compares.
package layout

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/locard-dfir/locard/cas"
)

// Media and artifact types.
const (
	EventType      = "application/vnd.locard.event.v1"
	AnchorsType    = "application/vnd.locard.anchors.v1"
	ReceiptType    = "application/vnd.locard.receipt.v1+json"
	SignatureType  = "application/vnd.locard.signature.v1+sshsig"
	InventoryType  = "application/vnd.locard.inventory.v1.jsonl+zstd"
	PackType       = "application/vnd.locard.pack.v1.tar+zstd"
	AttachmentType = "application/vnd.locard.attachment.v1+zstd"
	OTSType        = "application/vnd.opentimestamps.ots"
	RFC3161Type    = "application/timestamp-reply"
	// EncryptedSuffix ends the media type of an encrypted layer.
	EncryptedSuffix = "+age"
)

// EventAnnotation names, on a proof's descriptor, the event that it is over.
const EventAnnotation = "dev.locard.event"

const maxProofBytes = 64 << 20

// EmptyConfig is the config of the anchors manifest.
var EmptyConfig = v1.Descriptor{MediaType: v1.MediaTypeEmptyJSON, Digest: v1.DescriptorEmptyJSON.Digest, Size: 2}

// ErrNotTemplate means that a document has more, less or other than its template gives.
var ErrNotTemplate = errors.New("it is not in the one valid encoding")

// Describe returns the descriptor of a blob.
func Describe(mediaType string, blob []byte) v1.Descriptor {
	return v1.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(blob), Size: int64(len(blob))}
}

// Pointer returns index.json.
func Pointer(caseIndex v1.Descriptor) []byte {
	return fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"manifests":[{%s,"annotations":{%q:"latest"}}]}`,
		v1.MediaTypeImageIndex, fields(v1.MediaTypeImageIndex, caseIndex), v1.AnnotationRefName)
}

// ParsePointer returns the case index that index.json names. Other tools
// rewrite that file, so it has no template.
func ParsePointer(data []byte) (v1.Descriptor, error) {
	var index v1.Index
	// Other readers fold the case of keys, so two keys that differ only so are a repeat.
	if err := json.Unmarshal(data, &index, json.MatchCaseInsensitiveNames(true)); err != nil {
		return v1.Descriptor{}, err
	}
	var exact v1.Index
	if err := json.Unmarshal(data, &exact); err != nil || len(exact.Manifests) != len(index.Manifests) {
		return v1.Descriptor{}, errors.New("a key is in another letter case")
	}
	if index.SchemaVersion != 2 || exact.SchemaVersion != 2 {
		return v1.Descriptor{}, errors.New("it does not state the schema version 2")
	}
	// One index under two names is still one index.
	named := slices.CompactFunc(exact.Manifests, func(a, b v1.Descriptor) bool { return a.Digest == b.Digest && a.Size == b.Size })
	if len(named) != 1 {
		return v1.Descriptor{}, fmt.Errorf("it names %d manifests, and a case has one", len(named))
	}
	if named[0].MediaType != v1.MediaTypeImageIndex {
		return v1.Descriptor{}, fmt.Errorf("it names a %.100q, not an image index (skopeo copies a case only with --all --preserve-digests)",
			named[0].MediaType)
	}
	return v1.Descriptor{MediaType: v1.MediaTypeImageIndex, Digest: named[0].Digest, Size: named[0].Size}, nil
}

// Index returns the case index: the events in order, then the anchors manifest if there is one.
func Index(manifests []v1.Descriptor) []byte {
	entries := make([]string, len(manifests))
	for i, m := range manifests {
		entries[i] = "{" + fields(v1.MediaTypeImageManifest, m) + "}"
	}
	return fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"manifests":[%s]}`, v1.MediaTypeImageIndex, strings.Join(entries, ","))
}

// ParseIndex returns the entries of a case index, with ErrNotTemplate if it holds anything else.
func ParseIndex(data []byte) ([]v1.Descriptor, error) {
	var index v1.Index
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, err
	}
	if !bytes.Equal(data, Index(index.Manifests)) {
		return index.Manifests, ErrNotTemplate
	}
	return index.Manifests, nil
}

// ParseManifest reads an event's manifest or the anchors manifest, without judging it.
func ParseManifest(data []byte) (v1.Manifest, error) {
	var manifest v1.Manifest
	err := json.Unmarshal(data, &manifest)
	return manifest, err
}

// Event returns an event's manifest.
func Event(receipt, signature v1.Descriptor, layers []v1.Descriptor) []byte {
	entries := []string{"{" + fields(SignatureType, signature) + "}"}
	for _, layer := range layers {
		entries = append(entries, "{"+fields(layer.MediaType, layer)+"}")
	}
	return manifest(EventType, fields(ReceiptType, receipt), entries)
}

// Anchors returns the anchors manifest. Each proof has EventAnnotation.
func Anchors(proofs []v1.Descriptor) []byte {
	proofs = slices.SortedFunc(slices.Values(proofs), func(a, b v1.Descriptor) int {
		return cmp.Or(cmp.Compare(a.Annotations[EventAnnotation], b.Annotations[EventAnnotation]), cmp.Compare(a.Digest, b.Digest))
	})
	entries := make([]string, len(proofs))
	for i, proof := range proofs {
		entries[i] = fmt.Sprintf(`{%s,"annotations":{%q:%q}}`, fields(proof.MediaType, proof), EventAnnotation, proof.Annotations[EventAnnotation])
	}
	return manifest(AnchorsType, fields(EmptyConfig.MediaType, EmptyConfig), slices.Compact(entries))
}

// Proof returns the descriptor of a timestamp proof over an event.
func Proof(mediaType string, event digest.Digest, data []byte) v1.Descriptor {
	proof := Describe(mediaType, data)
	proof.Annotations = map[string]string{EventAnnotation: string(event)}
	return proof
}

// CheckProofLimits returns an error if one volume cannot hold all these proofs.
func CheckProofLimits(proofs []v1.Descriptor) error {
	var total int64
	for _, proof := range proofs {
		total += min(max(proof.Size, 0), maxProofBytes+1)
		if total > maxProofBytes {
			return errors.New("the timestamp proofs pass the limit of 64 MiB for a volume")
		}
	}
	if len(Anchors(proofs)) > cas.MaxDocument {
		return errors.New("the list of timestamp proofs passes the limit of 4 MiB")
	}
	return nil
}

// CheckAnchors confirms that data is the anchors manifest of the proofs that it lists.
func CheckAnchors(data []byte, proofs []v1.Descriptor) error {
	for _, proof := range proofs {
		if !cas.ValidDigest(digest.Digest(proof.Annotations[EventAnnotation])) {
			return fmt.Errorf("proof %.80s names no event", proof.Digest)
		}
	}
	if len(proofs) == 0 || !bytes.Equal(data, Anchors(proofs)) {
		return ErrNotTemplate
	}
	return nil
}

func manifest(artifactType, config string, layers []string) []byte {
	return fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"artifactType":%q,"config":{%s},"layers":[%s]}`,
		v1.MediaTypeImageManifest, artifactType, config, strings.Join(layers, ","))
}

func fields(mediaType string, blob v1.Descriptor) string {
	return fmt.Sprintf(`"mediaType":%q,"digest":%q,"size":%d`, mediaType, blob.Digest, blob.Size)
}

package verify_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"pgregory.net/rapid"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/forgery"
	"github.com/locard-dfir/locard/verify"
)

func TestAnUntouchedCasePasses(t *testing.T) {
	original := newOriginal(t)
	v := original.copy(t).verdict(original.trust)
	if v.Intact.Status != verify.Yes || v.Authentic.Status != verify.Yes || v.Expected.Status != verify.Yes || v.Head != original.head {
		t.Errorf("the verdict is %+v", v)
	}
	if len(original.kinds) != 10 {
		t.Errorf("the case has only these kinds of blob: %v", slices.Sorted(maps.Keys(original.kinds)))
	}
}

// Damage to any blob fails the case, and the failure names the blob, its event and its files.
func TestDamageToAnyBlobIsNamed(t *testing.T) {
	original := newOriginal(t)
	for _, kind := range slices.Sorted(maps.Keys(original.kinds)) {
		t.Run(kind, func(t *testing.T) {
			rapid.Check(t, func(r *rapid.T) {
				c := original.copy(t)
				target := rapid.SampledFrom(original.kinds[kind]).Draw(r, "blob")
				data := slices.Clone(c.files[blobName(target.digest)])
				switch rapid.SampledFrom([]string{"flip", "truncate", "extend", "remove", "swap"}).Draw(r, "damage") {
				case "flip":
					data[rapid.IntRange(0, len(data)-1).Draw(r, "at")] ^= 1 << rapid.IntRange(0, 7).Draw(r, "bit")
				case "truncate":
					data = data[:rapid.IntRange(0, len(data)-1).Draw(r, "length")]
				case "extend":
					data = append(data, rapid.Byte().Draw(r, "byte"))
				case "remove":
					data = nil
				case "swap":
					other := rapid.SampledFrom(original.blobs).Filter(func(b blob) bool { return b.digest != target.digest && b.depth >= target.depth }).Draw(r, "with")
					data, c.files[blobName(other.digest)] = c.files[blobName(other.digest)], data
				}
				c.files[blobName(target.digest)] = data
				v := c.verdict(original.trust)
				if v.Intact.Status != verify.No || v.Authentic.Status == verify.Yes || v.Expected.Status == verify.Yes {
					r.Fatalf("a damaged %s passes: %+v", kind, v)
				}
				i := slices.IndexFunc(v.Intact.Faults, func(f bundle.Fault) bool { return f.Blob == target.digest })
				if i < 0 || target.event != 0 && v.Intact.Faults[i].Event != target.event {
					r.Fatalf("no fault names the blob and event %d: %+v", target.event, v.Intact.Faults)
				}
				fault := v.Intact.Faults[i]
				if named := strings.Join(append(fault.Files, fault.Salvaged...), " "); len(v.Intact.Faults) == 1 && !strings.Contains(named, target.file) {
					r.Fatalf("the fault names %q, and not %q", named, target.file)
				}
				if target.event > 1 && len(v.Intact.Faults) == 1 && v.Intact.GoodThrough != target.event-1 {
					r.Fatalf("damage to event %d leaves events up to %d good", target.event, v.Intact.GoodThrough)
				}
			})
		})
	}
}

func TestAnAddedBlobIsReportedAndNeverEvidence(t *testing.T) {
	original := newOriginal(t)
	for kind, blobs := range original.kinds {
		c := original.copy(t)
		added := c.put("", append(slices.Clone(c.files[blobName(blobs[0].digest)]), '\n'))
		v := c.verdict(original.trust)
		if v.Intact.Status != verify.Yes || v.Intact.Files != 4 || !slices.Equal(v.Intact.Unnamed, []digest.Digest{added.Digest}) ||
			!strings.Contains(strings.Join(v.Notes, ""), string(added.Digest)) {
			t.Errorf("with an added %s the verdict is %+v", kind, v)
		}
	}
}

// Whoever can write to the case can list its events in any way. Only a first part of them is intact, and --expect catches that.
func TestDroppedAndReorderedEvents(t *testing.T) {
	original := newOriginal(t)
	rapid.Check(t, func(r *rapid.T) {
		c := original.copy(t)
		events := c.entries()[:3]
		order := rapid.SliceOfN(rapid.IntRange(0, 2), 0, 4).Draw(r, "order")
		var listed []v1.Descriptor
		for _, i := range order {
			listed = append(listed, events[i])
		}
		c.setEntries(listed)
		v := c.verdict(original.trust)
		isFirstPart := len(order) > 0 && len(order) <= 3 && slices.Equal(order, []int{0, 1, 2}[:len(order)])
		if (v.Intact.Status == verify.Yes) != isFirstPart || (v.Expected.Status == verify.Yes) != (isFirstPart && len(order) == 3) ||
			!isFirstPart && (v.Authentic.Status == verify.Yes || len(v.Intact.Faults) == 0) {
			r.Fatalf("the verdict on the events %v is %+v", order, v)
		}
	})
}

// An event that is edited and signed again is intact only if it is the last, and never passes as the signer's.
func TestResignedEvents(t *testing.T) {
	original := newOriginal(t)
	forger := newSigner(9)
	for event := range 3 {
		for _, namesOwnKey := range []bool{true, false} {
			c := original.copy(t)
			c.editEvent(event, func(m *v1.Manifest) {
				receipt := bytes.Replace(c.files[blobName(m.Config.Digest)], []byte("laptop"), []byte("server"), 1)
				if namesOwnKey {
					receipt = bytes.Replace(receipt, []byte(keyText(newSigner(1))), []byte(keyText(forger)), 1)
				}
				namespace := []string{"locard-acquire", "locard-acquire", "locard-custody"}[event]
				m.Config = c.put(m.Config.MediaType, receipt)
				m.Layers[0] = c.put(m.Layers[0].MediaType, forgery.Sign(forger, namespace, receipt))
			})
			v := c.verdict(original.trust)
			if (v.Intact.Status == verify.Yes) != (namesOwnKey && event == 2) || v.Authentic.Status != verify.No || v.Expected.Status != verify.No {
				t.Errorf("event %d signed again (own key named: %v): %+v", event+1, namesOwnKey, v)
			}
			if want := fmt.Sprintf("event %d:", event+1); !strings.HasPrefix(v.Authentic.Reason, want) {
				t.Errorf("the reason %q does not name %s", v.Authentic.Reason, want)
			}
		}
	}
}

func TestAManifestHoldsNothingUnsigned(t *testing.T) {
	original := newOriginal(t)
	for name, edit := range map[string]func(*layout, *v1.Manifest){
		"nothing":    func(*layout, *v1.Manifest) {},
		"annotation": func(_ *layout, m *v1.Manifest) { m.Annotations = map[string]string{"approved": "yes"} },
		"added layer": func(c *layout, m *v1.Manifest) {
			m.Layers = append(m.Layers, c.put(m.Layers[1].MediaType, []byte("x")))
		},
		"dropped layer": func(_ *layout, m *v1.Manifest) { m.Layers = m.Layers[:1] },
		"no signature":  func(_ *layout, m *v1.Manifest) { m.Layers = m.Layers[1:] },
		"media type":    func(_ *layout, m *v1.Manifest) { m.Layers[0].MediaType = "text/plain" },
		"layer's URL":   func(_ *layout, m *v1.Manifest) { m.Layers[1].URLs = []string{"https://elsewhere.example"} },
		"later version": func(_ *layout, m *v1.Manifest) { m.ArtifactType = "application/vnd.locard.event.v2" },
	} {
		c := original.copy(t)
		c.editEvent(2, func(m *v1.Manifest) { edit(c, m) })
		if v := c.verdict(original.trust); (v.Intact.Status == verify.Yes) != (name == "nothing") {
			t.Errorf("%s: intact is %+v", name, v.Intact)
		}
	}
}

func TestManyManifestsCannotMultiplyOneReceipt(t *testing.T) {
	c := newOriginal(t).copy(t)
	m := c.manifest(c.entries()[0])
	m.Config = c.put(m.Config.MediaType, append(bytes.Repeat([]byte(" "), 4<<20-5000), c.files[blobName(m.Config.Digest)]...))
	var entries []v1.Descriptor
	for i := range 500 {
		m.Annotations = map[string]string{"n": fmt.Sprint(i)}
		entries = append(entries, c.put(v1.MediaTypeImageManifest, testenv.Must(json.Marshal(m))))
	}
	c.setEntries(entries)
	if v := c.verdict(verify.Options{}); v.Intact.Status != verify.No || !strings.Contains(fmt.Sprint(v.Intact.Faults), "limit of 128 MiB") {
		t.Errorf("intact is %+v", v.Intact.Claim)
	}
}

func TestIndexOfAnotherSchemaIsNotRead(t *testing.T) {
	c := newOriginal(t).copy(t)
	index := c.pointer()
	index.SchemaVersion = 3
	c.files["index.json"] = testenv.Must(json.Marshal(index))
	if v := c.verdict(verify.Options{}); v.Intact.Status != verify.No || !strings.Contains(fmt.Sprint(v.Intact.Faults), "schema version 2") {
		t.Errorf("intact is %+v", v.Intact)
	}
}

func TestUnknownVersionOrKindIsNeverYes(t *testing.T) {
	original := newOriginal(t)
	for old, later := range map[string]string{`"format": 1`: `"format": 2`, `"kind": "custody"`: `"kind": "redaction"`} {
		c := original.copy(t)
		c.editEvent(2, func(m *v1.Manifest) {
			m.Config = c.put(m.Config.MediaType, bytes.Replace(c.files[blobName(m.Config.Digest)], []byte(old), []byte(later), 1))
		})
		if v := c.verdict(original.trust); v.Intact.Status != verify.NotChecked || v.Authentic.Status != verify.NotChecked || !v.UnknownFormat {
			t.Errorf("with %s the verdict is %+v", later, v)
		}
	}
}

func TestWhoMaySignWhat(t *testing.T) {
	c, key := newOriginal(t).copy(t), keyText(newSigner(1))
	for lines, want := range map[string]string{
		"ana " + key: "yes: every event is signed by an allowed key: ana",
		`ana namespaces="locard-*,!locard-custody" ` + key:                                        "no: event 3: the key of ana may not sign in the namespace locard-custody",
		`ana namespaces="locard-acquire" ` + key + "\n" + `bo namespaces="locard-custody" ` + key: "yes: every event is signed by an allowed key: ana, bo",
		`ana valid-after="29990101Z" ` + key:                                                      "no: events 1 to 3: the key of ana is valid only from 2999",
		`ana valid-before="20010101Z" ` + key:                                                     "no: events 1 to 3: the key of ana expired at 2001",
		`ana valid-after="20010101Z",valid-before="29990101Z" ` + key:                             "yes",
		"ana cert-authority " + key:                                                               "no: events 1 to 3: the key SHA256:",
		"eve " + keyText(newSigner(2)):                                                            "no: events 1 to 3: the key SHA256:",
	} {
		v := c.verdict(verify.Options{Signers: testenv.Must(verify.ParseSigners("allowed", []byte(lines)))})
		if got := string(v.Authentic.Status) + ": " + v.Authentic.Reason; !strings.HasPrefix(got, want) {
			t.Errorf("%.50s gives %q, want %q", lines, got, want)
		}
	}
	v := c.verdict(verify.Options{Signers: testenv.Must(verify.ParseSigners("allowed", []byte(`bo namespaces="locard-custody" `+key)))})
	if last := v.Authentic.Runs[len(v.Authentic.Runs)-1]; v.Authentic.Status != verify.No || !last.Trusted || !strings.Contains(last.Remark, "held unchanged since") {
		t.Errorf("a trusted signature after untrusted ones gives %+v", v.Authentic)
	}
}

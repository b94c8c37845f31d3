package anchor

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"math/big"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/digitorus/pkcs7"

	"github.com/locard-dfir/locard/anchor/internal/cms"
	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/notary"
)

func tagged(tag int, parts ...[]byte) asn1.RawValue {
	return asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: tag, IsCompound: true, Bytes: slices.Concat(parts...)}
}

func encoded(value any) []byte { return testenv.Must(asn1.Marshal(value)) }

func someStatement() statement {
	s := statement{
		Version: 1, Policy: asn1.RawValue{FullBytes: encoded(asn1.ObjectIdentifier{1, 2, 3})}, Serial: big.NewInt(1),
		Time: asn1.RawValue{Tag: asn1.TagGeneralizedTime, Bytes: []byte("20260301120000Z")},
	}
	s.Imprint.Algorithm.Algorithm, s.Imprint.Digest = pkcs7.OIDDigestAlgorithmSHA256, someDigest[:]
	return s
}

// selfSigned returns a timestamping certificate for a key, which is its own root.
func selfSigned(t *testing.T, key crypto.Signer) *x509.Certificate {
	template := notary.NewAuthority(t).Certificate
	// The last extension states the purpose.
	template.ExtraExtensions, template.SignatureAlgorithm, template.PublicKey = template.Extensions[len(template.Extensions)-1:], 0, key.Public()
	template.SubjectKeyId, template.SerialNumber, template.DNSNames = []byte("a key"), nil, []string{"tsa.example"}
	return testenv.Must(x509.ParseCertificate(testenv.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))))
}

// draft is a token that a test may spoil before it is signed. The signer is named by key identifier.
type draft struct {
	statement
	status           int
	contentType      asn1.ObjectIdentifier
	algorithm        asn1.ObjectIdentifier
	hash             crypto.Hash
	before           [][]byte // in the set of certificates
	attributesRepeat bool
}

func (d draft) sign(key crypto.Signer, certificate *x509.Certificate) []byte {
	set := func(parts ...[]byte) asn1.RawValue {
		return asn1.RawValue{Tag: asn1.TagSet, IsCompound: true, Bytes: slices.Concat(parts...)}
	}
	attribute := func(id asn1.ObjectIdentifier, value any) []byte { return encoded([]any{id, set(encoded(value))}) }
	content, sha256 := encoded(d.statement), []any{pkcs7.OIDDigestAlgorithmSHA256}
	attributes := slices.Concat(
		attribute(pkcs7.OIDAttributeContentType, oidTimestampInfo),
		attribute(pkcs7.OIDAttributeMessageDigest, cms.Sum(crypto.SHA256, content)),
		attribute(oidSigningCertificateV2, [][][][]byte{{{cms.Sum(crypto.SHA256, certificate.Raw)}}}))
	if d.attributesRepeat {
		attributes = slices.Repeat(attributes, 2)
	}
	signature := testenv.Must(crypto.SignMessage(key, rand.Reader, encoded(set(attributes)), d.hash))
	keyID := asn1.RawValue{Class: asn1.ClassContextSpecific, Bytes: certificate.SubjectKeyId}
	signer := []any{3, keyID, sha256, tagged(0, attributes), []any{d.algorithm}, signature}
	signed := []any{3, set(encoded(sha256)), []any{d.contentType, tagged(0, encoded(content))},
		tagged(0, append(d.before, certificate.Raw)...), set(encoded(signer))}
	return encoded([]any{[]any{d.status}, []any{pkcs7.OIDSignedData, tagged(0, encoded(signed))}})
}

func TestWhatTheRFCsAllowAndForbid(t *testing.T) {
	key := notary.NewAuthority(t).Key
	certificate := selfSigned(t, key)
	directory := func(name string) asn1.RawValue {
		return tagged(0, encoded(tagged(4, encoded(pkix.Name{CommonName: name}.ToRDNSequence()))))
	}
	for name, test := range map[string]struct {
		change func(*draft)
		reason string
	}{
		"granted with changes":      {func(d *draft) { d.status = 1 }, ""},
		"an attribute certificate":  {func(d *draft) { d.before = [][]byte{encoded(tagged(1, encoded(1)))} }, ""},
		"a renewed certificate":     {func(d *draft) { d.before = [][]byte{selfSigned(t, key).Raw} }, ""},
		"a very fine time":          {func(d *draft) { d.Time.Bytes = []byte("20260301120000.0000000001Z") }, ""},
		"a serial of 160 bits":      {func(d *draft) { d.Serial.Lsh(d.Serial, 159) }, ""},
		"the name in another case":  {func(d *draft) { d.Authority = directory("TEST Time Authority") }, ""},
		"an alternative name":       {func(d *draft) { d.Authority = tagged(0, []byte("\x82\x0btsa.example")) }, ""},
		"another authority's name":  {func(d *draft) { d.Authority = directory("Other") }, "names another authority"},
		"an unknown status":         {func(d *draft) { d.status = -1 }, "unknown status"},
		"a revocation warning":      {func(d *draft) { d.status = 4 }, "revocation"},
		"another version":           {func(d *draft) { d.Version = 2 }, "version 2"},
		"another type of content":   {func(d *draft) { d.contentType = pkcs7.OIDData }, "not a timestamp"},
		"a local time":              {func(d *draft) { d.Time.Bytes = []byte("20260301130000+0100") }, "not a time in UTC"},
		"a negative accuracy":       {func(d *draft) { d.Accuracy.Seconds = -5 }, "negative"},
		"repeated attributes":       {func(d *draft) { d.attributesRepeat = true }, "signature is wrong"},
		"SHA-1 behind SHA-256":      {func(d *draft) { d.algorithm, d.hash = pkcs7.OIDDigestAlgorithmECDSASHA1, crypto.SHA1 }, "SHA-1"},
		"SHA-1 under another label": {func(d *draft) { d.hash = crypto.SHA1 }, "signature is wrong"},
		"a critical extension": {func(d *draft) {
			d.Extensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 2, 3}, Critical: true}}
		}, "critical extension"},
	} {
		t.Run(name, func(t *testing.T) {
			d := goodDraft()
			test.change(&d)
			got, err := checkToken(d.sign(key, certificate), certificate)
			if test.reason != "" {
				wantError(t, err, test.reason)
			} else if err != nil || !got.Time.Equal(blockTime) {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func goodDraft() draft {
	return draft{statement: someStatement(), contentType: oidTimestampInfo, algorithm: pkcs7.OIDDigestAlgorithmECDSASHA256, hash: crypto.SHA256}
}

func TestMarginIsNeverLessThanTheAccuracy(t *testing.T) {
	key, d := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), goodDraft()
	certificate := selfSigned(t, key)
	d.algorithm, d.hash = pkcs7.OIDEncryptionAlgorithmEDDSA25519, 0
	d.Accuracy.Seconds, d.Accuracy.Micros = 1, 1
	if got, err := checkToken(d.sign(key, certificate), certificate); err != nil || got.Margin != 2*time.Second {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestUnknownAlgorithmIsNotCalledFalse(t *testing.T) {
	key, d := notary.NewAuthority(t).Key, goodDraft()
	certificate := selfSigned(t, key)
	d.algorithm = asn1.ObjectIdentifier{1, 2, 3}
	_, err := testenv.Must(ParseToken(d.sign(key, certificate))).Check(someDigest, []*x509.Certificate{certificate})
	if wantError(t, err, "not supported"); errors.Is(err, ErrFalse) {
		t.Error("the error is ErrFalse")
	}
}

// `openssl ts` can make neither PSS nor a key identifier, so `openssl cms` signs the statement.
func TestRSATokensFromOpenSSL(t *testing.T) {
	program, key := testenv.Program(t, "openssl"), testenv.Must(rsa.GenerateKey(rand.Reader, 2048))
	certificate := selfSigned(t, key)
	t.Chdir(t.TempDir())
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: testenv.Must(x509.MarshalPKCS8PrivateKey(key))})
	if err := os.WriteFile("tsa.pem", append(notary.PEM(certificate), keyPEM...), 0o600); err != nil {
		t.Fatal(err)
	}
	sign := func(options string) []byte {
		cmd := exec.Command(program, strings.Fields("cms -sign -cades -binary -nodetach -nosmimecap -outform DER -signer tsa.pem -econtent_type "+
			oidTimestampInfo.String()+" "+options)...)
		cmd.Stdin = bytes.NewReader(encoded(someStatement()))
		return testenv.Must(cmd.Output())
	}
	const pss = " -keyopt rsa_padding_mode:pss"
	for _, options := range []string{
		"-md sha256", "-md sha384 -keyid", "-md sha256" + pss,
		"-md sha512 -keyid" + pss + " -keyopt rsa_pss_saltlen:digest", "-md sha256" + pss + " -keyopt rsa_pss_saltlen:20",
	} {
		data := sign(options)
		if got, err := checkToken(data, certificate); err != nil || !got.Time.Equal(blockTime) {
			t.Errorf("%s: %+v, %v", options, got, err)
		}
		_, err := ParseToken(bytes.Replace(data, []byte("20260301120000Z"), []byte("20250301120000Z"), 1))
		wantError(t, err, "over other content")
		data[len(data)-1] ^= 1
		_, err = ParseToken(data)
		wantError(t, err, "signature is wrong")
	}
	_, err := checkToken(sign("-md sha256"+pss+" -keyopt rsa_mgf1_md:sha512"), certificate)
	wantError(t, err, "RSA-PSS with these parameters")
}

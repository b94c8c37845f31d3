package anchor

import (
	"bytes"
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/digitorus/pkcs7"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	oidTimestampInfo        = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 1, 4}
	oidSigningCertificate   = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 2, 12}
	oidSigningCertificateV2 = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 2, 47}
	oidExtendedKeyUsage     = asn1.ObjectIdentifier{2, 5, 29, 37}

	hashesByOID = map[string]crypto.Hash{
		pkcs7.OIDDigestAlgorithmSHA1.String():   crypto.SHA1,
		pkcs7.OIDDigestAlgorithmSHA256.String(): crypto.SHA256,
		pkcs7.OIDDigestAlgorithmSHA384.String(): crypto.SHA384,
		pkcs7.OIDDigestAlgorithmSHA512.String(): crypto.SHA512,
	}
)

// ParseRoots reads the certificates in a PEM file, or the one in a DER file.
func ParseRoots(data []byte) ([]*x509.Certificate, error) {
	if root, err := x509.ParseCertificate(data); err == nil {
		return []*x509.Certificate{root}, nil
	}
	rest, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	var roots []*x509.Certificate
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		root, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d: %w", len(roots)+1, err)
		}
		roots = append(roots, root)
	}
	if len(roots) == 0 {
		return nil, errors.New("it holds no certificate in PEM or DER")
	}
	return roots, nil
}

// Check verifies that the token is over digest, and was signed by a timestamping
// certificate that led to one of roots at the token's own time. The system's
// roots are never used, and revocation is not looked up. Every error wraps [ErrFalse].
func (t *Token) Check(digest [sha256.Size]byte, roots []*x509.Certificate) (*Attestation, error) {
	if stamped, ok := t.Digest(); !ok || stamped != digest {
		return nil, fmt.Errorf("%w: the token is over another digest", ErrFalse)
	}
	signer, err := t.signer(roots)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFalse, err)
	}
	chains, err := signer.Verify(x509.VerifyOptions{
		Roots:         poolOf(roots),
		Intermediates: poolOf(t.signed.Certificates),
		CurrentTime:   t.info.Time,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping},
	})
	if err != nil {
		return nil, fmt.Errorf("%w: the authority %s is not vouched for by the roots given: %w", ErrFalse, signer.Subject, err)
	}
	root := chains[0][len(chains[0])-1]
	return &Attestation{
		Time: t.info.Time.UTC(),
		// Most authorities state whole seconds, and some state no accuracy.
		Margin:  max(t.info.Accuracy, time.Second),
		Witness: fmt.Sprintf("the timestamp authority %s", signer.Subject),
		Trusted: fmt.Sprintf("the root certificate %s (SHA-256 %x)", root.Subject, sha256.Sum256(root.Raw)),
	}, nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// signer checks the token's signature and returns the certificate that made it,
// which is in the token or among others.
func (t *Token) signer(others []*x509.Certificate) (*x509.Certificate, error) {
	signed := *t.signed
	signed.Certificates = slices.Concat(signed.Certificates, others)
	if len(signed.Signers) != 1 {
		return nil, fmt.Errorf("the token has %d signatures, and must have one", len(signed.Signers))
	}
	signer := signed.GetOnlySigner()
	if signer == nil {
		return nil, errors.New("the authority's certificate is neither in the token nor among the roots")
	}
	if hashesByOID[signed.Signers[0].DigestAlgorithm.Algorithm.String()] == crypto.SHA1 {
		return nil, errors.New("the token is signed over SHA-1, which can be forged")
	}
	// Without this, anything else that the key had signed could pose as a timestamp.
	var contentType asn1.ObjectIdentifier
	if signed.UnmarshalSignedAttribute(pkcs7.OIDAttributeContentType, &contentType) != nil || !contentType.Equal(oidTimestampInfo) {
		return nil, errors.New("what the authority signed is not marked as a timestamp")
	}
	if err := signed.Verify(); err != nil {
		return nil, fmt.Errorf("the token's signature is wrong: %w", err)
	}
	if !namesCertificate(&signed, signer) {
		return nil, errors.New("the token's signature does not name the certificate that came with it")
	}
	if !onlyForTimestamps(signer) {
		return nil, fmt.Errorf("the certificate of %s is not reserved for timestamping", signer.Subject)
	}
	if slices.ContainsFunc(t.info.Extensions, func(e pkix.Extension) bool { return e.Critical }) {
		return nil, errors.New("the token has a critical extension that is not understood")
	}
	return signer, nil
}

// onlyForTimestamps applies RFC 3161, section 2.3. Go's own check also passes a
// certificate that states no purpose.
func onlyForTimestamps(c *x509.Certificate) bool {
	critical := slices.ContainsFunc(c.Extensions, func(e pkix.Extension) bool {
		return e.Id.Equal(oidExtendedKeyUsage) && e.Critical
	})
	maySign := c.KeyUsage == 0 || c.KeyUsage&(x509.KeyUsageDigitalSignature|x509.KeyUsageContentCommitment) != 0
	return critical && maySign && len(c.UnknownExtKeyUsage) == 0 &&
		slices.Equal(c.ExtKeyUsage, []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping})
}

// namesCertificate checks the signed hash of the signer's certificate (RFC 5816),
// which stops another certificate for the same key from being put in its place.
func namesCertificate(signed *pkcs7.PKCS7, signer *x509.Certificate) bool {
	var attribute struct {
		Certificates []struct {
			Algorithm pkix.AlgorithmIdentifier `asn1:"optional"`
			Hash      []byte
		}
	}
	algorithm := crypto.SHA256
	if signed.UnmarshalSignedAttribute(oidSigningCertificateV2, &attribute) != nil {
		algorithm = crypto.SHA1
		if signed.UnmarshalSignedAttribute(oidSigningCertificate, &attribute) != nil {
			return false
		}
	}
	if len(attribute.Certificates) == 0 {
		return false
	}
	named := attribute.Certificates[0]
	if named.Algorithm.Algorithm != nil {
		algorithm = hashesByOID[named.Algorithm.Algorithm.String()]
	}
	if !algorithm.Available() {
		return false
	}
	hash := algorithm.New()
	hash.Write(signer.Raw)
	return bytes.Equal(hash.Sum(nil), named.Hash)
}

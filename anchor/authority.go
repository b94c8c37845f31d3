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
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/locard-dfir/locard/anchor/internal/cms"
)

var (
	oidSigningCertificate   = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 2, 12}
	oidSigningCertificateV2 = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 2, 47}
	oidExtendedKeyUsage     = asn1.ObjectIdentifier{2, 5, 29, 37}
	oidAlternativeNames     = asn1.ObjectIdentifier{2, 5, 29, 17}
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
// roots are never used, and revocation is not looked up. Every error wraps [ErrFalse],
// unless the token is signed with an algorithm that is not supported.
func (t *Token) Check(digest [sha256.Size]byte, roots []*x509.Certificate) (*Attestation, error) {
	if stamped, ok := t.Digest(); !ok || stamped != digest {
		return nil, fmt.Errorf("%w: the token is over another digest", ErrFalse)
	}
	signer, err := t.signer(roots)
	if errors.Is(err, cms.ErrUnsupported) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrFalse, err)
	}
	chains, err := signer.Verify(x509.VerifyOptions{
		Roots:         poolOf(roots),
		Intermediates: poolOf(t.signed.Certificates),
		CurrentTime:   t.time,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageTimeStamping},
	})
	if err != nil {
		return nil, fmt.Errorf("%w: the authority %s is not vouched for by the roots given: %w", ErrFalse, signer.Subject, err)
	}
	root := chains[0][len(chains[0])-1]
	return &Attestation{
		Time:    t.time,
		Margin:  t.info.margin(),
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
	candidates := slices.DeleteFunc(slices.Concat(t.signed.Certificates, others), func(c *x509.Certificate) bool { return !t.signed.Names(c) })
	if len(candidates) == 0 {
		return nil, errors.New("the authority's certificate is neither in the token nor among the roots")
	}
	// A key identifier fits every certificate for that key, so the signed hash chooses.
	named := slices.IndexFunc(candidates, func(c *x509.Certificate) bool { return namesCertificate(t.signed, c) })
	signer := candidates[max(named, 0)]
	if err := t.signed.Verify(signer); err != nil {
		return nil, err
	}
	if named < 0 {
		return nil, errors.New("the token's signature does not name the certificate that came with it")
	}
	if name := t.info.Authority.Bytes; len(name) > 0 && !bearsName(signer, name) {
		return nil, fmt.Errorf("the token names another authority than %s, which signed it", signer.Subject)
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
func namesCertificate(signed *cms.Signed, signer *x509.Certificate) bool {
	var attribute struct {
		Certificates []struct {
			Algorithm pkix.AlgorithmIdentifier `asn1:"optional"`
			Hash      []byte
		}
	}
	algorithm := crypto.SHA256
	value := signed.Attribute(oidSigningCertificateV2)
	if value == nil {
		algorithm = crypto.SHA1
		value = signed.Attribute(oidSigningCertificate)
	}
	if !cms.Decode(value, &attribute) || len(attribute.Certificates) == 0 {
		return false
	}
	named := attribute.Certificates[0]
	if named.Algorithm.Algorithm != nil {
		algorithm = cms.Hash(named.Algorithm)
	}
	return algorithm.Available() && bytes.Equal(cms.Sum(algorithm, signer.Raw), named.Hash)
}

// bearsName reports whether a GeneralName is a certificate's subject or one of its alternative names.
func bearsName(c *x509.Certificate, der []byte) bool {
	const directoryName = 4
	var name asn1.RawValue
	var stated, subject pkix.RDNSequence
	// As text, since one name can be written in several string types.
	if cms.Decode(der, &name) && name.Tag == directoryName && cms.Decode(name.Bytes, &stated) &&
		cms.Decode(c.RawSubject, &subject) && strings.EqualFold(stated.String(), subject.String()) {
		return true
	}
	return slices.ContainsFunc(c.Extensions, func(e pkix.Extension) bool {
		var names []asn1.RawValue
		return e.Id.Equal(oidAlternativeNames) && cms.Decode(e.Value, &names) &&
			slices.ContainsFunc(names, func(other asn1.RawValue) bool { return bytes.Equal(other.FullBytes, der) })
	})
}

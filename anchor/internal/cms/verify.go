package cms

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"

	"github.com/digitorus/pkcs7"
)

// The results of [Signed.Verify], besides success.
var (
	ErrWrong       = errors.New("the token's signature is wrong")
	ErrWeak        = errors.New("the token is signed over SHA-1, which can be forged")
	ErrUnsupported = errors.New("the token's signature is of a kind that is not supported")
)

var hashes = map[string]crypto.Hash{
	pkcs7.OIDDigestAlgorithmSHA1.String():   crypto.SHA1,
	pkcs7.OIDDigestAlgorithmSHA256.String(): crypto.SHA256,
	pkcs7.OIDDigestAlgorithmSHA384.String(): crypto.SHA384,
	pkcs7.OIDDigestAlgorithmSHA512.String(): crypto.SHA512,
}

// schemes gives the kind of key for each signature algorithm but RSA-PSS. Some also
// name a hash. That field is unsigned, so the signer's one digest algorithm is used for all.
var schemes = map[string]x509.PublicKeyAlgorithm{
	pkcs7.OIDEncryptionAlgorithmRSA.String():        x509.RSA,
	pkcs7.OIDEncryptionAlgorithmRSASHA256.String():  x509.RSA,
	pkcs7.OIDEncryptionAlgorithmRSASHA384.String():  x509.RSA,
	pkcs7.OIDEncryptionAlgorithmRSASHA512.String():  x509.RSA,
	pkcs7.OIDDigestAlgorithmECDSASHA256.String():    x509.ECDSA,
	pkcs7.OIDDigestAlgorithmECDSASHA384.String():    x509.ECDSA,
	pkcs7.OIDDigestAlgorithmECDSASHA512.String():    x509.ECDSA,
	pkcs7.OIDEncryptionAlgorithmEDDSA25519.String(): x509.Ed25519,
}

var (
	oidPSS  = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 10}
	oidMGF1 = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 8}
)

// No salt is longer than a modulus of 16,384 bits.
const maxSalt = 2048

// Hash returns the hash that an identifier names, or 0.
func Hash(id pkix.AlgorithmIdentifier) crypto.Hash { return hashes[id.Algorithm.String()] }

// Sum hashes data.
func Sum(hash crypto.Hash, data []byte) []byte {
	h := hash.New()
	h.Write(data)
	return h.Sum(nil)
}

// Verify confirms that a certificate's key signed the content and its type.
func (s *Signed) Verify(c *x509.Certificate) error {
	hash := Hash(s.signer.Digest)
	algorithm := s.signer.Algorithm.Algorithm
	if hash == crypto.SHA1 || algorithm.Equal(pkcs7.OIDDigestAlgorithmECDSASHA1) || algorithm.Equal(pkcs7.OIDEncryptionAlgorithmRSASHA1) {
		return ErrWeak
	}
	if hash == 0 {
		return fmt.Errorf("%w: the hash %.60s", ErrUnsupported, s.signer.Digest.Algorithm)
	}
	// Without this, anything else that the key had signed could pose as this kind of content.
	var contentType asn1.ObjectIdentifier
	if !Decode(s.Attribute(pkcs7.OIDAttributeContentType), &contentType) || !contentType.Equal(s.ContentType) {
		return fmt.Errorf("%w: it is over another type of content", ErrWrong)
	}
	var digest []byte
	if !Decode(s.Attribute(pkcs7.OIDAttributeMessageDigest), &digest) || !bytes.Equal(digest, Sum(hash, s.Content)) {
		return fmt.Errorf("%w: it is over other content", ErrWrong)
	}
	holds, err := s.checkSignature(c, hash)
	if err == nil && !holds {
		return ErrWrong
	}
	return err
}

func (s *Signed) checkSignature(c *x509.Certificate, hash crypto.Hash) (bool, error) {
	algorithm := s.signer.Algorithm
	signature := s.signer.Signature
	sum := Sum(hash, s.message)
	if key, isRSA := c.PublicKey.(*rsa.PublicKey); isRSA && algorithm.Algorithm.Equal(oidPSS) {
		options, err := pssOptions(algorithm.Parameters.FullBytes, hash)
		return err == nil && rsa.VerifyPSS(key, hash, sum, signature, options) == nil, err
	}
	if schemes[algorithm.Algorithm.String()] == c.PublicKeyAlgorithm {
		switch key := c.PublicKey.(type) {
		case *rsa.PublicKey:
			return rsa.VerifyPKCS1v15(key, hash, sum, signature) == nil, nil
		case *ecdsa.PublicKey:
			return ecdsa.VerifyASN1(key, sum, signature), nil
		case ed25519.PublicKey:
			return ed25519.Verify(key, s.message, signature), nil
		}
	}
	return false, fmt.Errorf("%w: the algorithm %.60s with this certificate's key", ErrUnsupported, algorithm.Algorithm)
}

// pssOptions reads RSASSA-PSS-params (RFC 4056). The hash and the mask are
// required here, since both default to SHA-1.
func pssOptions(der []byte, hash crypto.Hash) (*rsa.PSSOptions, error) {
	var params struct {
		Hash pkix.AlgorithmIdentifier `asn1:"explicit,tag:0"`
		Mask struct {
			Function asn1.ObjectIdentifier
			Hash     pkix.AlgorithmIdentifier
		} `asn1:"explicit,tag:1"`
		Salt    int `asn1:"explicit,tag:2,optional,default:20"`
		Trailer int `asn1:"explicit,tag:3,optional,default:1"`
	}
	if !Decode(der, &params) || Hash(params.Hash) != hash || !params.Mask.Function.Equal(oidMGF1) ||
		Hash(params.Mask.Hash) != hash || params.Salt < 0 || params.Salt > maxSalt || params.Trailer != 1 {
		return nil, fmt.Errorf("%w: RSA-PSS with these parameters", ErrUnsupported)
	}
	return &rsa.PSSOptions{SaltLength: params.Salt}, nil
}

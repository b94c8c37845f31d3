// Package cms reads the part of RFC 5652 that a timestamp token uses: signed
// data in DER, with its content attached and one signer. It does no I/O.
//
// The Go libraries for this lack RSA-PSS, or signers named by key identifier.
package cms

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"

	"github.com/digitorus/pkcs7"
)

// Signed is content and its signature. Parsing establishes nothing: see [Signed.Verify].
type Signed struct {
	ContentType  asn1.ObjectIdentifier
	Content      []byte
	Certificates []*x509.Certificate

	signer     signerInfo
	attributes []attribute
	// message is the encoding of the attributes, which is what the signature is over.
	message []byte
}

type contentInfo struct {
	Type asn1.ObjectIdentifier
	Data struct {
		Version int
		Digests asn1.RawValue
		Content struct {
			Type  asn1.ObjectIdentifier
			Bytes []byte `asn1:"explicit,tag:0"`
		}
		Certificates []asn1.RawValue `asn1:"optional,set,tag:0"`
		Revocations  asn1.RawValue   `asn1:"optional,tag:1"`
		Signers      []signerInfo    `asn1:"set"`
	} `asn1:"explicit,tag:0"`
}

type signerInfo struct {
	Version    int
	ID         asn1.RawValue
	Digest     pkix.AlgorithmIdentifier
	Attributes asn1.RawValue `asn1:"tag:0"`
	Algorithm  pkix.AlgorithmIdentifier
	Signature  []byte
}

type attribute struct {
	Type   asn1.ObjectIdentifier
	Values []asn1.RawValue `asn1:"set"`
}

// Parse reads a ContentInfo.
func Parse(der []byte) (*Signed, error) {
	var info contentInfo
	if !Decode(der, &info) || !info.Type.Equal(pkcs7.OIDSignedData) {
		return nil, errors.New("it is not signed data in DER, with content and signed attributes")
	}
	if n := len(info.Data.Signers); n != 1 {
		return nil, fmt.Errorf("it has %d signatures, and must have one", n)
	}
	s := &Signed{ContentType: info.Data.Content.Type, Content: info.Data.Content.Bytes, signer: info.Data.Signers[0]}
	// They are stored under the tag [0], and signed under that of a SET (section 5.4).
	s.message = append([]byte{0x31}, s.signer.Attributes.FullBytes[1:]...)
	if _, err := asn1.UnmarshalWithParams(s.message, &s.attributes, "set"); err != nil {
		return nil, errors.New("its signed attributes are damaged")
	}
	for _, choice := range info.Data.Certificates {
		// The set is unsigned, and may hold other things, such as an attribute certificate for the clock.
		if certificate, err := x509.ParseCertificate(choice.FullBytes); err == nil {
			s.Certificates = append(s.Certificates, certificate)
		}
	}
	return s, nil
}

// Decode reports whether der is one value of out's type, with nothing after it.
func Decode(der []byte, out any) bool {
	rest, err := asn1.Unmarshal(der, out)
	return err == nil && len(rest) == 0
}

// Attribute returns the encoded value of a signed attribute, or nil unless it has exactly one.
func (s *Signed) Attribute(id asn1.ObjectIdentifier) []byte {
	var values []asn1.RawValue
	for _, a := range s.attributes {
		if a.Type.Equal(id) {
			values = append(values, a.Values...)
		}
	}
	if len(values) != 1 {
		return nil
	}
	return values[0].FullBytes
}

// Names reports whether the signer's identifier, in either form of section 5.3, fits a certificate.
func (s *Signed) Names(c *x509.Certificate) bool {
	id := s.signer.ID
	if id.Class == asn1.ClassContextSpecific && id.Tag == 0 {
		return s.signer.Version == 3 && len(id.Bytes) > 0 && bytes.Equal(id.Bytes, c.SubjectKeyId)
	}
	var issued struct {
		Issuer asn1.RawValue
		Serial *big.Int
	}
	return s.signer.Version == 1 && Decode(id.FullBytes, &issued) &&
		bytes.Equal(issued.Issuer.FullBytes, c.RawIssuer) && issued.Serial.Cmp(c.SerialNumber) == 0
}

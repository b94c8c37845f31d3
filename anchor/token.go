package anchor

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"

	"github.com/digitorus/pkcs7"
	"github.com/digitorus/timestamp"
)

// A token with a full chain of certificates is under 10 KiB.
const maxTokenSize = 128 << 10

// Token is an RFC 3161 timestamp. Parsing one establishes nothing: see [Token.Check].
type Token struct {
	response []byte
	info     *timestamp.Timestamp
	signed   *pkcs7.PKCS7
}

// tokenResponse is a TimeStampResp that grants the request (RFC 3161, section 2.4.2).
type tokenResponse struct {
	Status struct{ Code int }
	Token  asn1.RawValue `asn1:"optional"`
}

// ParseToken reads an authority's whole response (a .tsr file) or the bare token inside one.
func ParseToken(data []byte) (*Token, error) {
	token, err := parseToken(data)
	if err != nil {
		return nil, fmt.Errorf("not a valid RFC 3161 timestamp: %w", err)
	}
	return token, nil
}

func parseToken(data []byte) (token *Token, err error) {
	if len(data) > maxTokenSize {
		return nil, fmt.Errorf("it passes the limit of %d bytes", maxTokenSize)
	}
	// The library's BER reader indexes past the end of some damaged input.
	defer func() {
		if recover() != nil {
			token, err = nil, errors.New("its encoding is damaged")
		}
	}()
	response := bytes.Clone(data)
	var bare struct{ ContentType asn1.ObjectIdentifier }
	if _, err := asn1.Unmarshal(data, &bare); err == nil {
		if response, err = asn1.Marshal(tokenResponse{Token: asn1.RawValue{FullBytes: data}}); err != nil {
			return nil, err
		}
	} else if _, err := asn1.Unmarshal(data, &tokenResponse{}); err != nil {
		return nil, errors.New("it is not a response or a token in DER")
	}
	info, err := timestamp.ParseResponse(response)
	if err != nil {
		return nil, err
	}
	signed, err := pkcs7.Parse(info.RawToken)
	if err != nil {
		return nil, err
	}
	return &Token{response, info, signed}, nil
}

// Bytes returns the whole response, which `openssl ts -verify -in` reads.
func (t *Token) Bytes() []byte { return bytes.Clone(t.response) }

// Digest returns the digest that the token is over, unless that is not a SHA-256.
func (t *Token) Digest() (digest [sha256.Size]byte, ok bool) {
	if t.info.HashAlgorithm != crypto.SHA256 || len(t.info.HashedMessage) != sha256.Size {
		return digest, false
	}
	return [sha256.Size]byte(t.info.HashedMessage), true
}

// RequestToken asks the authority at a URL to timestamp a digest. It checks that
// the answer is to this request, and is properly signed by the certificate that
// comes with it. Whether to trust that certificate is left to [Token.Check].
func RequestToken(ctx context.Context, digest [sha256.Size]byte, authority string) (*Token, error) {
	server, err := ParseServer(authority)
	if err != nil {
		return nil, fmt.Errorf("timestamp authority: %w", err)
	}
	nonce, err := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 64))
	if err != nil {
		return nil, err
	}
	query := timestamp.Request{HashAlgorithm: crypto.SHA256, HashedMessage: digest[:], Nonce: nonce, Certificates: true}
	body, err := query.Marshal()
	if err != nil {
		return nil, err
	}
	reply, err := request{
		url: server, body: body, replyLimit: maxTokenSize,
		contentType: "application/timestamp-query", accept: "application/timestamp-reply, */*",
	}.send(ctx)
	var token *Token
	if err == nil {
		token, err = readAnswer(reply, digest, nonce)
	}
	if err != nil {
		return nil, fmt.Errorf("timestamp authority %s: %w", serverName(server), err)
	}
	return token, nil
}

func readAnswer(reply []byte, digest [sha256.Size]byte, nonce *big.Int) (*Token, error) {
	token, err := ParseToken(reply)
	if err != nil {
		return nil, err
	}
	if stamped, ok := token.Digest(); !ok || stamped != digest {
		return nil, errors.New("it stamped another digest than the one it was sent")
	}
	if token.info.Nonce == nil || token.info.Nonce.Cmp(nonce) != 0 {
		return nil, errors.New("its answer lacks this request's nonce, so it may be a replay")
	}
	if _, err := token.signer(nil); err != nil {
		return nil, err
	}
	return token, nil
}

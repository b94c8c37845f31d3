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
	"strings"
	"time"

	"github.com/digitorus/timestamp"

	"github.com/locard-dfir/locard/anchor/internal/cms"
)

// A token with a full chain of certificates is under 10 KiB.
const maxTokenSize = 128 << 10

// Token is an RFC 3161 timestamp. Parsing one establishes nothing: see [Token.Check].
type Token struct {
	response []byte
	signed   *cms.Signed
	info     statement
	time     time.Time
}

// tokenResponse is a TimeStampResp (RFC 3161, section 2.4.2).
type tokenResponse struct {
	Status struct {
		Code    timestamp.Status
		Text    []string       `asn1:"optional"`
		Failure asn1.BitString `asn1:"optional"`
	}
	Token asn1.RawValue `asn1:"optional"`
}

// refusal returns an error unless the status is one of the two that come with a token.
func (r *tokenResponse) refusal() error {
	if r.Status.Code == timestamp.Granted || r.Status.Code == timestamp.GrantedWithMods {
		return nil
	}
	reasons := r.Status.Text
	for bit := range min(r.Status.Failure.BitLength, 32) {
		if r.Status.Failure.At(bit) == 1 {
			reasons = append(reasons, timestamp.FailureInfo(bit).String())
		}
	}
	return fmt.Errorf("%s: %.200q", r.Status.Code, strings.Join(reasons, "; "))
}

// ParseToken reads an authority's whole response (a .tsr file) or the bare token inside one.
func ParseToken(data []byte) (*Token, error) {
	token, err := parseToken(data)
	if err != nil {
		return nil, fmt.Errorf("not a valid RFC 3161 timestamp: %w", err)
	}
	return token, nil
}

func parseToken(data []byte) (t *Token, err error) {
	if len(data) > maxTokenSize {
		return nil, fmt.Errorf("it passes the limit of %d bytes", maxTokenSize)
	}
	t = &Token{response: bytes.Clone(data)}
	var bare struct{ ContentType asn1.ObjectIdentifier }
	if cms.Decode(data, &bare) {
		if t.response, err = asn1.Marshal(tokenResponse{Token: asn1.RawValue{FullBytes: data}}); err != nil {
			return nil, err
		}
	}
	var response tokenResponse
	if !cms.Decode(t.response, &response) {
		return nil, errors.New("it is not a response or a token in DER")
	}
	if err := response.refusal(); err != nil {
		return nil, err
	}
	if t.signed, err = cms.Parse(response.Token.FullBytes); err != nil {
		return nil, err
	}
	if t.info, t.time, err = parseStatement(t.signed); err != nil {
		return nil, err
	}
	// Damage that shows without any root is refused now, so that it is never stored.
	if _, err := t.signer(nil); errors.Is(err, cms.ErrWrong) {
		return nil, err
	}
	return t, nil
}

// Bytes returns the whole response, which `openssl ts -verify -in` reads.
func (t *Token) Bytes() []byte { return bytes.Clone(t.response) }

// Digest returns the digest that the token is over, unless that is not a SHA-256.
func (t *Token) Digest() (digest [sha256.Size]byte, ok bool) {
	if cms.Hash(t.info.Imprint.Algorithm) != crypto.SHA256 || len(t.info.Imprint.Digest) != sha256.Size {
		return digest, false
	}
	return [sha256.Size]byte(t.info.Imprint.Digest), true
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

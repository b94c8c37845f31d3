package anchor

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/locard-dfir/locard/anchor/internal/cms"
)

var oidTimestampInfo = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 16, 1, 4}

// statement is what an authority signs: a TSTInfo (RFC 3161, section 2.4.2).
type statement struct {
	Version int
	Policy  asn1.RawValue
	Imprint struct {
		Algorithm pkix.AlgorithmIdentifier
		Digest    []byte
	}
	Serial   *big.Int
	Time     asn1.RawValue
	Accuracy struct {
		Seconds int32 `asn1:"optional"`
		Millis  int32 `asn1:"optional,tag:0"`
		Micros  int32 `asn1:"optional,tag:1"`
	} `asn1:"optional"`
	Ordering   bool             `asn1:"optional"`
	Nonce      *big.Int         `asn1:"optional"`
	Authority  asn1.RawValue    `asn1:"optional,tag:0"`
	Extensions []pkix.Extension `asn1:"optional,tag:1"`
}

func parseStatement(signed *cms.Signed) (s statement, at time.Time, err error) {
	if !signed.ContentType.Equal(oidTimestampInfo) || !cms.Decode(signed.Content, &s) {
		return s, at, errors.New("what the authority signed is not a timestamp")
	}
	if s.Version != 1 {
		return s, at, fmt.Errorf("version %d is not supported", s.Version)
	}
	if min(s.Accuracy.Seconds, s.Accuracy.Millis, s.Accuracy.Micros) < 0 {
		return s, at, errors.New("its accuracy is negative")
	}
	// Package asn1 would refuse a fraction finer than a nanosecond, which the RFC allows.
	at, err = time.Parse("20060102150405Z", string(s.Time.Bytes))
	if err != nil || s.Time.Tag != asn1.TagGeneralizedTime {
		return s, at, fmt.Errorf("its time, %.40q, is not a time in UTC", s.Time.Bytes)
	}
	return s, at, nil
}

// margin is the accuracy rounded up to whole seconds, in which verdicts give it.
// Most authorities state the time in whole seconds, and some state no accuracy.
func (s *statement) margin() time.Duration {
	accuracy := time.Duration(s.Accuracy.Seconds)*time.Second +
		time.Duration(s.Accuracy.Millis)*time.Millisecond + time.Duration(s.Accuracy.Micros)*time.Microsecond
	return max((accuracy + time.Second - 1).Truncate(time.Second), time.Second)
}

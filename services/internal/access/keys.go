// Package access decides who may call what, and how much. An API key opens the public API. Only a
// service certificate opens the other services, and each role's opens just those that it calls.
package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Keys are the API keys of a system. With none, its public API is open.
type Keys []string

// Check returns the key in an Authorization header, if it is one of these.
func (keys Keys) Check(authorization string) (string, error) {
	scheme, token, _ := strings.Cut(strings.TrimSpace(authorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", status.Error(codes.Unauthenticated, "this server needs an API key: send `Authorization: Bearer KEY`, or set ASSAY_API_KEY for the assay command")
	}
	// Comparing digests takes the same time whatever the lengths are.
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	for _, key := range keys {
		if want := sha256.Sum256([]byte(key)); subtle.ConstantTimeCompare(given[:], want[:]) == 1 {
			return key, nil
		}
	}
	return "", status.Error(codes.Unauthenticated, "the API key is not one of this server's ASSAY_API_KEYS")
}

// NewSession returns a token that stands for key until it expires. A browser keeps this and never
// the key. Any replica can check it, and withdrawing the key ends it. No two are alike, so one can be ended alone.
func NewSession(key string, expires time.Time) string {
	return signSession(key, fmt.Sprintf("%d-%s", expires.Unix(), rand.Text()))
}

func signSession(key, claim string) string { return claim + "." + sign(key, "session until "+claim) }

// CheckSession returns the key that a token from NewSession stands for.
func (keys Keys) CheckSession(token string, now time.Time) (string, bool) {
	claim, _, _ := strings.Cut(token, ".")
	until, _, _ := strings.Cut(claim, "-")
	seconds, err := strconv.ParseInt(until, 10, 64)
	if err != nil || seconds <= now.Unix() {
		return "", false
	}
	for _, key := range keys {
		if hmac.Equal([]byte(token), []byte(signSession(key, claim))) {
			return key, true
		}
	}
	return "", false
}

// KeyID tells keys apart without revealing them.
func KeyID(key string) string { return sign(key, "caller id")[:16] }

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

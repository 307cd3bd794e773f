package access

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/assay/assay/services/internal/config"
)

func TestOnlyAWholeKeyIsTaken(t *testing.T) {
	for header, want := range map[string]string{
		"Bearer one": "one", "bearer  two ": "two",
		"": "", "Bearer": "", "Bearer ": "", "one": "", "Basic one": "", "Bearer on": "", "Bearer one,two": "", "Bearer ONE": "",
	} {
		key, err := Keys{"one", "two"}.Check(header)
		assert.Equal(t, want, key, header)
		assert.Equal(t, want == "", err != nil, header)
	}
}

func TestSessionLastsUntilItExpiresOrItsKeyIsWithdrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`key-[!-~]{1,40}`).Draw(t, "key")
		expires := time.Unix(rapid.Int64Range(1, 1<<40).Draw(t, "expires"), 0)
		before, token := expires.Add(-time.Second), NewSession(key, expires)
		assert.NotContains(t, token, key)

		got, _ := Keys{"other", key}.CheckSession(token, before)
		assert.Equal(t, key, got)
		_, ok := Keys{key}.CheckSession(token, expires)
		assert.False(t, ok, "expired")
		_, ok = Keys{"other"}.CheckSession(token, before)
		assert.False(t, ok, "withdrawn")
		_, ok = Keys{key}.CheckSession("1"+token, before)
		assert.False(t, ok, "extended")
	})
}

func FuzzCredentials(f *testing.F) {
	f.Add("Bearer x")
	f.Add("99999999999.00")
	f.Fuzz(func(t *testing.T, text string) {
		keys := Keys{"k7Qw9zL2pXv4"}
		_, err := keys.Check(text)
		assert.True(t, err != nil || strings.Contains(text, keys[0]))
		_, ok := keys.CheckSession(text, time.Unix(0, 0))
		assert.False(t, ok)
	})
}

func TestExposure(t *testing.T) {
	loopback, everywhere := &net.TCPAddr{IP: net.IPv6loopback}, &net.TCPAddr{}
	certs := config.Access{ServiceCerts: "certs"}
	assert.NoError(t, CheckExposure(config.Access{}, loopback, true))
	assert.NoError(t, CheckExposure(config.Access{Keys: []string{"k"}}, everywhere, true))
	assert.NoError(t, CheckExposure(config.Access{AllowUnauthenticated: true}, everywhere, true))
	assert.NoError(t, CheckExposure(certs, everywhere, false))
	assert.ErrorContains(t, CheckExposure(certs, everywhere, true), "ASSAY_API_KEYS")
	assert.ErrorContains(t, CheckExposure(config.Access{}, everywhere, false), "ASSAY_SERVICE_CERTS")
}

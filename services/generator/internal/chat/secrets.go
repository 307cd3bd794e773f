package chat

import (
	"net/url"
	"slices"
	"strings"

	"github.com/assay/assay/services/internal/config"
)

// Secrets holds the keys that must reach no reply, error or record, longest first.
type Secrets []string

// SecretsOf collects both roles' keys, and any password or key in their addresses.
func SecretsOf(settings config.Models) Secrets {
	var secrets Secrets
	for _, endpoint := range []config.Endpoint{settings.Coder.Endpoint, settings.Reviewer.Endpoint} {
		secrets = append(secrets, endpoint.Key)
		if address, err := url.Parse(endpoint.BaseURL); err == nil {
			password, _ := address.User.Password()
			secrets = append(secrets, password)
			for name, values := range address.Query() {
				if !strings.Contains(name, "version") {
					secrets = append(secrets, values...)
				}
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

// Scrub takes keys out of a model's text. It spares stand-ins for a key as short as "ollama" or
// "test", which would match the code itself.
func (s Secrets) Scrub(text string) string { return s.scrub(text, 8) }

// ScrubAll takes keys out of an error, where a false match does no harm.
func (s Secrets) ScrubAll(text string) string { return s.scrub(text, 4) }

func (s Secrets) scrub(text string, shortest int) string {
	for _, secret := range s {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "[key removed]")
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

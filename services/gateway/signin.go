package gateway

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/assay/assay/services/internal/access"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	sessionCookie  = "assay_session"
	sessionLife    = 7 * 24 * time.Hour
	maxSignInBytes = 16 << 10
)

// requireKey takes a key as a bearer token or as the cookie from signIn. The services check the
// token again, so a Gateway that was given no keys opens nothing.
func (cfg Config) requireKey(next http.Handler) http.Handler {
	if len(cfg.Keys) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie(sessionCookie); err == nil && r.Header.Get("Authorization") == "" {
			if key, ok := cfg.Keys.CheckSession(cookie.Value, time.Now()); ok {
				r.Header.Set("Authorization", "Bearer "+key)
			}
		}
		_, err := cfg.Keys.Check(r.Header.Get("Authorization"))
		switch {
		case err == nil:
			next.ServeHTTP(w, r)
		case cfg.Pages != nil && mayBePage(r) && strings.Contains(r.Header.Get("Accept"), "text/html"):
			http.Redirect(w, r, "/signin?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
		default:
			refuseKey(w, err)
		}
	})
}

func refuseKey(w http.ResponseWriter, err error) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	refuse(w, http.StatusUnauthorized, codes.Unauthenticated, "%s", rpc.Message(err))
}

func (cfg Config) signIn(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Key string `json:"key"`
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || strings.TrimSpace(request.Key) == "" {
		refuse(w, http.StatusBadRequest, codes.InvalidArgument, `send {"key": "…"}`)
		return
	}
	if len(cfg.Keys) > 0 {
		key, err := cfg.Keys.Check("Bearer " + request.Key)
		if err != nil {
			refuseKey(w, err)
			return
		}
		setSession(w, r, access.NewSession(key, time.Now().Add(sessionLife)), sessionLife)
	}
	cfg.session(w, r)
}

// session tells a page whether there is anything to sign out of.
func (cfg Config) session(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]bool{"keys_required": len(cfg.Keys) > 0})
}

func signOut(w http.ResponseWriter, r *http.Request) {
	setSession(w, r, "", -time.Second)
	writeJSON(w, http.StatusOK, struct{}{})
}

func setSession(w http.ResponseWriter, r *http.Request, token string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: token, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// Origin also tells of TLS that a proxy has ended.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

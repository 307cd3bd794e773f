package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc/metadata"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"

	"google.golang.org/grpc/codes"

	"github.com/assay/assay/services/internal/access"
	"github.com/assay/assay/services/internal/rpc"
)

const (
	sessionCookie  = "assay_session"
	sessionLife    = 7 * 24 * time.Hour
	maxSignInBytes = 16 << 10
)

// sessions signs browsers in and out. A session is a signed cookie, and the Orchestrator remembers those that were ended.
type sessions struct {
	Config
	api orchestratorv1.RunServiceClient
}

// session is a cookie that has a valid signature.
type session struct{ key, hash string }

func (s sessions) of(r *http.Request) (session, bool) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return session{}, false
	}
	key, ok := s.Keys.CheckSession(cookie.Value, time.Now())
	return session{key, fmt.Sprintf("%x", sha256.Sum256([]byte(cookie.Value)))}, ok
}

// caller returns the context of a call to the public API on the session's behalf.
func (s session) caller(r *http.Request) context.Context {
	return metadata.AppendToOutgoingContext(r.Context(), "authorization", "Bearer "+s.key)
}

// admit gives a request the key of its session, unless that was ended.
func (s sessions) admit(r *http.Request) error {
	current, ok := s.of(r)
	if !ok || r.Header.Get("Authorization") != "" {
		return nil
	}
	// The pages' files are many, and no secret: the sign-in page has them all.
	if !strings.HasPrefix(r.URL.Path, "/assets/") {
		checked, err := s.api.CheckSession(current.caller(r), &orchestratorv1.CheckSessionRequest{SessionHash: current.hash})
		if err != nil || checked.GetEnded() {
			return err
		}
	}
	r.Header.Set("Authorization", "Bearer "+current.key)
	return nil
}

// requireKey takes a key as a bearer token or as the cookie from signIn. The services check the
// token again, so a Gateway that was given no keys opens nothing.
func (s sessions) requireKey(next http.Handler) http.Handler {
	if len(s.Keys) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.admit(r); err != nil {
			refuse(w, http.StatusServiceUnavailable, codes.Unavailable, "the session could not be checked: %s", rpc.Message(err))
			return
		}
		_, err := s.Keys.Check(r.Header.Get("Authorization"))
		switch {
		case err == nil:
			next.ServeHTTP(w, r)
		case s.Pages != nil && mayBePage(r) && strings.Contains(r.Header.Get("Accept"), "text/html"):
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

func (s sessions) signIn(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Key string `json:"key"`
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || strings.TrimSpace(request.Key) == "" {
		refuse(w, http.StatusBadRequest, codes.InvalidArgument, `send {"key": "…"}`)
		return
	}
	if len(s.Keys) > 0 {
		key, err := s.Keys.Check("Bearer " + request.Key)
		if err != nil {
			refuseKey(w, err)
			return
		}
		setSession(w, r, access.NewSession(key, time.Now().Add(sessionLife)), sessionLife)
		r.Header.Set("Authorization", "Bearer "+key)
	}
	s.describe(w, r)
}

// describe tells a page whether there is anything to sign out of, and whose drafts it may show.
func (s sessions) describe(w http.ResponseWriter, r *http.Request) {
	reply := map[string]any{"keys_required": len(s.Keys) > 0}
	if key, err := s.Keys.Check(r.Header.Get("Authorization")); err == nil {
		reply["caller"] = access.KeyID(key)
	}
	writeJSON(w, http.StatusOK, reply)
}

func (s sessions) signOut(w http.ResponseWriter, r *http.Request) {
	if current, ok := s.of(r); ok {
		if _, err := s.api.EndSession(current.caller(r), &orchestratorv1.EndSessionRequest{SessionHash: current.hash}); err != nil {
			refuse(w, http.StatusServiceUnavailable, codes.Unavailable, "you are still signed in, since the session could not be ended: %s", rpc.Message(err))
			return
		}
	}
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

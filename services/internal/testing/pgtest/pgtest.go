// Package pgtest gives tests a real PostgreSQL: a private one, or one that several packages share.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// SharedEnv names the variable that holds a shared server's URL. Its user must be able to create databases.
const SharedEnv = "ASSAY_TEST_POSTGRES_URL"

// Server is a PostgreSQL in which tests make databases.
type Server struct{ adminURL string }

// URL returns an empty database that lasts as long as the test. Unless SharedEnv is set, each call
// starts a server, which takes about a second: tests that need several databases call Shared once.
func URL(t testing.TB) string {
	t.Helper()
	return Shared(t).NewDatabase(t)
}

// Shared returns the server that SharedEnv names, or else starts one for this test and its subtests.
func Shared(t testing.TB) *Server {
	t.Helper()
	if adminURL := os.Getenv(SharedEnv); adminURL != "" {
		return &Server{adminURL: adminURL}
	}
	return &Start(t).Server
}

// NewDatabase returns the URL of an empty database that lasts as long as the test.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	address, err := url.Parse(s.adminURL)
	require.NoError(t, err)
	name := "assay_test_" + strings.ToLower(rand.Text())
	require.NoError(t, s.exec("CREATE DATABASE "+name))
	t.Cleanup(func() {
		if err := s.exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Logf("database %s was not dropped: %v", name, err) // The test may have stopped the server.
		}
	})
	address.Path = "/" + name
	return address.String()
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.adminURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

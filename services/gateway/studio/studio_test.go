package studio_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/services/gateway/studio"
)

func get(path string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	studio.New().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply
}

func TestEveryPageHasThePolicyAndItsFiles(t *testing.T) {
	for _, path := range []string{"/", "/interactive", "/humaneval", "/runs", "/runs/1", "/evals", "/evals/1", "/searches", "/searches/1", "/docs", "/signin"} {
		page := get(path)
		require.Equal(t, http.StatusOK, page.Code, path)
		assert.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
		assert.NotContains(t, page.Header().Get("Content-Security-Policy"), "unsafe")
		files := regexp.MustCompile(`"([^"]*/assets/[^"]+)"`).FindAllStringSubmatch(page.Body.String(), -1)
		require.NotEmpty(t, files)
		for _, match := range files {
			file := get(match[1])
			assert.Equal(t, http.StatusOK, file.Code, match[1])
			assert.Contains(t, file.Header().Get("Cache-Control"), "immutable")
		}
	}
}

func TestOtherAddresses(t *testing.T) {
	for _, path := range []string{"/nowhere", "/runs/1/2", "/assets/v/lib", "/assets/v/..%2Fstudio.go", "/signin/runs"} {
		assert.Equal(t, http.StatusNotFound, get(path).Code, path)
	}
	assert.Equal(t, "/runs?kind=ask", get("/runs/?kind=ask").Header().Get("Location"))
	assert.Equal(t, "no-store", get("/assets/another-version/main.js").Header().Get("Cache-Control"))
}

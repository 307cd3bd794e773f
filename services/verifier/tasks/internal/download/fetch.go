// Package download fetches the files of data sets, from the web and from the Hugging Face hub. A download
// that is cut off goes on from where it stopped, and only a whole file ever appears under its name.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay/assay/services/internal/userfile"
)

const (
	// stallTimeout gives up on a network that drops packets without a word, but not on a slow one.
	stallTimeout = 20 * time.Second
	maxRedirects = 10
)

// errStale says that the part on the disk is not of the file that is served now.
var errStale = errors.New("the file changed while it was being downloaded")

// Fetcher downloads files.
type Fetcher struct {
	// Client may be nil.
	Client *http.Client
	// Endpoint is the hub's address. Token is sent there and nowhere else.
	Endpoint, Token string
	// CacheDir holds the hub's files, by hash.
	CacheDir string
	// Begin is told the size of each download, or zero, and returns what is told how much has arrived.
	Begin func(total int64) (arrived func(int64))
}

// reply is a response, with what the hub said of the file before it sent the client elsewhere.
type reply struct {
	*http.Response
	// sha256 is set for a large file.
	sha256 string
}

// version is equal for two replies that are of the same file, as far as the server tells.
func (r reply) version() string {
	return cmp.Or(r.sha256, r.Header.Get("ETag"), r.Header.Get("Last-Modified"))
}

func (f *Fetcher) request(ctx context.Context, method, address string, header http.Header) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return reply{}, err
	}
	// Ranges count the file's own bytes.
	request.Header.Set("Accept-Encoding", "identity")
	maps.Copy(request.Header, header)
	if f.Token != "" && strings.HasPrefix(address, f.endpoint()+"/") {
		request.Header.Set("Authorization", "Bearer "+f.Token)
	}
	var answer reply
	noteHash := func(header http.Header) {
		if tag := strings.Trim(header.Get("X-Linked-Etag"), `"`); isHash(tag) {
			answer.sha256 = tag
		}
	}
	client := *cmp.Or(f.Client, http.DefaultClient)
	client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
		if noteHash(next.Response.Header); next.URL.Host != request.URL.Host || next.URL.Scheme != request.URL.Scheme {
			next.Header.Del("Authorization")
		}
		if len(before) >= maxRedirects {
			return errors.New("the server redirects without end")
		}
		return nil
	}
	answer.Response, err = client.Do(request) //nolint:bodyclose // The caller closes it.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return answer, wrapped.Err
	} else if err != nil {
		return answer, err
	}
	noteHash(answer.Header)
	return answer, nil
}

func refusal(answer reply) error {
	advice := ""
	switch answer.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		advice = ": check the name, and for a private or gated data set give a token that opens it in HF_TOKEN"
	case http.StatusNotFound:
		advice = ": check the name, the revision and the path"
	}
	return fmt.Errorf("the server answered %d %s%s", answer.StatusCode, http.StatusText(answer.StatusCode), advice)
}

// ToPath downloads a file from the web or the hub. want is its SHA-256, if that is known.
func (f *Fetcher) ToPath(ctx context.Context, address, path, want string) error {
	if onHub, err := ParseAddress(address); err == nil {
		address = f.fileURL(onHub, onHub.path)
	}
	_, _, err := f.fetch(ctx, address, path, want, func(string) string { return path })
	return err
}

// fetch downloads to a partial file whose name starts with stem, and moves the whole to the path for its hash.
func (f *Fetcher) fetch(ctx context.Context, address, stem, want string, pathFor func(hash string) string) (hash, version string, err error) {
	if err := os.MkdirAll(filepath.Dir(stem), 0o700); err != nil {
		return "", "", err
	}
	t := &transfer{Fetcher: f, address: address, stem: stem, isCached: func(hash string) bool { return exists(pathFor(hash)) }}
	// A connection that breaks is tried again for as long as that gets further.
	for furthest, restarted := int64(0), false; ; {
		err = t.attempt(ctx)
		if errors.Is(err, errStale) && !restarted {
			restarted = true
			continue
		}
		if err == nil || ctx.Err() != nil || t.size <= furthest {
			break
		}
		furthest = t.size
	}
	if err != nil || t.partial == "" {
		return t.answer.sha256, t.answer.sha256, err
	}
	hash, err = userfile.Entry{Path: t.partial, Size: t.size}.Hash()
	if want = cmp.Or(want, t.answer.sha256, hash); err == nil && hash != want {
		return "", "", errors.Join(fmt.Errorf("what arrived has the SHA-256 %s, not %s", hash, want), os.Remove(t.partial))
	}
	if err == nil {
		err = os.Rename(t.partial, pathFor(hash))
	}
	if err != nil && exists(pathFor(want)) {
		return want, t.answer.version(), nil // Another process finished first.
	}
	return hash, t.answer.version(), err
}

// transfer is one download. Several processes may make the same one, since they write the same bytes at the same places.
type transfer struct {
	*Fetcher
	address, stem string
	isCached      func(hash string) bool

	answer reply
	// partial is empty where the hash that the server names is cached already.
	partial string
	size    int64
}

// findPartial looks for what an earlier attempt left.
func (t *transfer) findPartial() {
	t.partial, t.size = "", 0
	entries, _ := os.ReadDir(filepath.Dir(t.stem)) // Without them, the download starts again.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), filepath.Base(t.stem)+".partial-") {
			t.partial, t.size = filepath.Join(filepath.Dir(t.stem), entry.Name()), info.Size()
		}
	}
}

func (t *transfer) attempt(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing arrived for %v", stallTimeout)) })
	defer stall.Stop()

	t.findPartial()
	earlier, from, header := t.partial, t.size, http.Header{}
	if t.partial, t.size = "", 0; from > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	if t.answer, err = t.request(ctx, http.MethodGet, t.address, header); err != nil {
		return err
	}
	defer t.answer.Body.Close()
	switch code := t.answer.StatusCode; {
	case code == http.StatusRequestedRangeNotSatisfiable:
		return errors.Join(errStale, os.Remove(earlier))
	case code == http.StatusOK:
		from = 0
	case code != http.StatusPartialContent:
		return refusal(t.answer)
	}
	if t.answer.sha256 != "" && t.isCached(t.answer.sha256) {
		return nil
	}
	total := int64(0)
	if t.answer.ContentLength > 0 {
		total = from + t.answer.ContentLength
	}
	if t.partial = t.stem + ".partial-" + hashOf(fmt.Sprint(t.answer.version(), total))[:16]; earlier != "" && earlier != t.partial {
		if err := os.Remove(earlier); from > 0 {
			return errors.Join(errStale, err)
		}
	}
	return t.save(from, total, func() { stall.Reset(stallTimeout) })
}

func (t *transfer) save(from, total int64, alive func()) error {
	tooLarge := fmt.Errorf("the file is over the limit of %d GiB", userfile.MaxStreamBytes>>30)
	if total > userfile.MaxStreamBytes {
		return tooLarge
	}
	file, err := os.OpenFile(t.partial, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	arrived := t.Begin(total)
	t.size = from
	_, err = io.Copy(io.MultiWriter(io.NewOffsetWriter(file, from), observer(func(n int) {
		t.size += int64(n)
		arrived(t.size)
		alive()
	})), io.LimitReader(t.answer.Body, userfile.MaxStreamBytes+1-from))
	if err == nil && t.size > userfile.MaxStreamBytes {
		err = tooLarge
	}
	if err == nil {
		// An earlier attempt at a file of no known size may have been longer.
		err = file.Truncate(t.size)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

type observer func(n int)

func (o observer) Write(p []byte) (int, error) {
	o(len(p))
	return len(p), nil
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func isHex(text string, digits int) bool {
	return len(text) == digits && strings.Trim(text, "0123456789abcdef") == ""
}

func isHash(text string) bool { return isHex(text, 2*sha256.Size) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

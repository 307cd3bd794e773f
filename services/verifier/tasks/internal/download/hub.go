package download

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/services/internal/userfile"
)

const (
	commitDigits = 40
	// A listing comes in pages of a thousand files.
	maxPages     = userfile.MaxFiles / 1000
	maxPageBytes = 16 << 20
)

var (
	// A revision has no slash unless it is one of the hub's own refs, or has it written %2F.
	addressForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^hf://datasets/(\w[\w.-]*/\w[\w.-]*)(?:@(refs/convert/\w+|refs/pr/\d+|[^/]+))?(?:/(.*))?$`)
	})
	nextPage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([^>]+)>;\s*rel="next"`) })
)

// Address names a file, a folder or a pattern of files in a data set on the hub.
type Address struct{ repository, revision, path string }

// ParseAddress reads hf://datasets/OWNER/NAME[@REVISION]/PATH.
func ParseAddress(text string) (Address, error) {
	if match := addressForm().FindStringSubmatch(text); match != nil {
		revision, err := url.PathUnescape(cmp.Or(match[2], "main"))
		address := Address{match[1], revision, strings.TrimSuffix(match[3], "/")}
		if _, badPattern := path.Match(address.path, ""); err == nil && badPattern == nil && fs.ValidPath(revision) && fs.ValidPath(cmp.Or(address.path, ".")) {
			return address, nil
		}
	}
	return Address{}, fmt.Errorf("an address on the hub must be like hf://datasets/OWNER/NAME[@REVISION]/PATH, not %.200q", text)
}

// File is a file of the hub's, in the cache.
type File struct {
	userfile.Entry
	SHA256 string
}

func (f *Fetcher) endpoint() string { return strings.TrimRight(f.Endpoint, "/") }

func (f *Fetcher) fileURL(a Address, name string) string {
	return fmt.Sprintf("%s/datasets/%s/resolve/%s/%s", f.endpoint(), a.repository, url.PathEscape(a.revision), (&url.URL{Path: name}).EscapedPath())
}

// ToCache returns the files of rows at an address, and downloads those that the cache lacks.
// While the hub is out of reach, an address stands for what it last did.
func (f *Fetcher) ToCache(ctx context.Context, a Address) ([]File, error) {
	if endpoint, err := url.Parse(f.Endpoint); err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("HF_ENDPOINT must be an address that starts with https:// or http://")
	}
	names := []string{a.path}
	if strings.ContainsAny(a.path, "*?[") || !userfile.HoldsRows(a.path) {
		var err error
		if names, err = f.list(ctx, a); err != nil {
			return nil, err
		}
	}
	files := make([]File, len(names))
	for i, name := range names {
		hash, err := f.cache(ctx, a, name)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(f.blobPath(hash))
		if err != nil {
			return nil, err
		}
		files[i] = File{userfile.Entry{Path: f.blobPath(hash), Name: name, Size: info.Size()}, hash}
	}
	return files, nil
}

func (f *Fetcher) blobPath(hash string) string { return filepath.Join(f.CacheDir, hash) }

// notePath is that of the file that says what an address last stood for.
func (f *Fetcher) notePath(a Address, name string) string {
	return filepath.Join(f.CacheDir, hashOf(fmt.Sprintf("%q %q %q", a.repository, a.revision, name))+".address")
}

// cache returns the hash of one file, which is in the cache by then.
func (f *Fetcher) cache(ctx context.Context, a Address, name string) (string, error) {
	address, note := f.fileURL(a, name), f.notePath(a, name)
	noted, _ := os.ReadFile(note) // Without a note, the file is downloaded.
	hash, version, _ := strings.Cut(string(noted), "\n")
	if isHash(hash) && exists(f.blobPath(hash)) && (isHex(a.revision, commitDigits) || !f.hasChanged(ctx, address, version)) {
		return hash, nil
	}
	hash, version, err := f.fetch(ctx, address, note, "", f.blobPath)
	if err != nil {
		return "", err
	}
	return hash, os.WriteFile(note, []byte(hash+"\n"+version), 0o600)
}

// hasChanged reports whether the hub says that a file is now another, or gone, or closed to this token.
func (f *Fetcher) hasChanged(ctx context.Context, address, version string) bool {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout/2)
	defer cancel()
	answer, err := f.request(ctx, http.MethodHead, address, nil)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	return answer.StatusCode == http.StatusOK && answer.version() != version ||
		answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusNotFound
}

// list returns the files of rows in a folder, or those that match a pattern.
func (f *Fetcher) list(ctx context.Context, a Address) ([]string, error) {
	folder, note := a.path, f.notePath(a, a.path+"/")
	for strings.ContainsAny(folder, "*?[") {
		folder = strings.TrimSuffix(path.Dir(folder), ".")
	}
	address := fmt.Sprintf("%s/api/datasets/%s/tree/%s", f.endpoint(), a.repository, path.Join(url.PathEscape(a.revision), (&url.URL{Path: folder}).EscapedPath())) + "?recursive=true"
	var names []string
	for page := 0; address != ""; page++ {
		more, next, err := f.listPage(ctx, address)
		if noted, _ := os.ReadFile(note); err != nil && len(noted) > 0 {
			return strings.Split(string(noted), "\n"), nil
		} else if err != nil {
			return nil, err
		} else if page == maxPages {
			return nil, fmt.Errorf("the folder holds more than the limit of %d files", userfile.MaxFiles)
		}
		names, address = append(names, more...), next
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		matches, _ := path.Match(a.path, name) // The pattern has been checked.
		return !userfile.HoldsRows(name) || path.Base(name) == "dataset_infos.json" || folder != a.path && !matches
	})
	if len(names) == 0 {
		return nil, errors.New("no Parquet, JSONL or JSON file is there")
	}
	slices.Sort(names)
	return names, errors.Join(os.MkdirAll(f.CacheDir, 0o700), os.WriteFile(note, []byte(strings.Join(names, "\n")), 0o600))
}

func (f *Fetcher) listPage(ctx context.Context, address string) (names []string, next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	answer, err := f.request(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return nil, "", refusal(answer)
	}
	var entries []struct{ Type, Path string }
	if json.NewDecoder(io.LimitReader(answer.Body, maxPageBytes)).Decode(&entries) != nil {
		return nil, "", errors.New("what the server answered is no list of files")
	}
	for _, entry := range entries {
		if entry.Type == "file" {
			names = append(names, entry.Path)
		}
	}
	if match := nextPage().FindStringSubmatch(answer.Header.Get("Link")); match != nil {
		next = match[1]
	}
	return names, next, nil
}

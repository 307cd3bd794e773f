package studio

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"
	"time"
)

//go:embed static
var static embed.FS

// mediaTypes does not ask the system, whose table may call a module plain text, which browsers won't run.
var mediaTypes = map[string]string{
	".css":   "text/css; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".svg":   "image/svg+xml",
	".woff2": "font/woff2",
}

// assetVersion is part of every file's address, so that browsers may keep files for good.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	// Reading embedded files can't fail.
	_ = fs.WalkDir(static, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := static.ReadFile(name)
		fmt.Fprintf(hash, "%s %d %s", name, len(content), content)
		return nil
	})
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	content, err := static.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", cmp.Or(mediaTypes[path.Ext(name)], "text/plain; charset=utf-8"))
	// During an upgrade, a page from one replica may ask another for its files.
	w.Header().Set("Cache-Control", "no-store")
	if r.PathValue("version") == assetVersion() {
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

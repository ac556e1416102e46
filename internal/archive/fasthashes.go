package archive

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/zeebo/xxh3"

	"kubesnap/internal/archive/internal/cache"
)

// fastHashes remembers the XXH3 of files whose manifests record none, once they
// have passed the slower checks of their SHA-256 and footer. One cache entry
// holds those of a table of a cluster, so a long history costs one read.
type fastHashes struct {
	cache *cache.Cache
	// root tells this archive's entries from others'.
	root string

	mutex sync.Mutex
	// entries maps a cache key to its hashes, by File.fingerprint.
	entries map[string]map[string]string
	unsaved map[string]bool
}

func newFastHashes(c *cache.Cache, root string) *fastHashes {
	return &fastHashes{cache: c, root: root, entries: map[string]map[string]string{}, unsaved: map[string]bool{}}
}

// fingerprint covers all that the manifest says of a file's content, so that a
// check does not count for a manifest that has changed since.
func (f File) fingerprint() string {
	return formatXXH3(xxh3.HashString(fmt.Sprint(f.SHA256, " ", f.Bytes, " ", f.Rows, " ", strings.Join(f.Columns, "\x00"))))
}

// of returns a file's XXH3, or "" if that is not known yet.
func (h *fastHashes) of(file File) string {
	if file.XXH3 != "" {
		return file.XXH3
	}
	key, fingerprint := h.key(file), file.fingerprint()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.entry(key)[fingerprint]
}

func (h *fastHashes) add(file File, hash string) {
	key, fingerprint := h.key(file), file.fingerprint()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.entry(key)[fingerprint], h.unsaved[key] = hash, true
}

func (h *fastHashes) key(file File) string {
	return "fast hashes\n" + h.root + "\n" + path.Dir(path.Dir(file.Path))
}

func (h *fastHashes) entry(key string) map[string]string {
	if h.entries[key] == nil {
		var hashes map[string]string
		if text, ok := h.cache.Get(key); !ok || json.Unmarshal(text, &hashes) != nil {
			hashes = map[string]string{}
		}
		h.entries[key] = hashes
	}
	return h.entries[key]
}

// save may overwrite what another process has just added, which costs only another slow check.
func (h *fastHashes) save() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for key := range h.unsaved {
		if text, err := json.Marshal(h.entries[key]); err == nil {
			h.cache.Put(key, text)
		}
	}
	clear(h.unsaved)
}

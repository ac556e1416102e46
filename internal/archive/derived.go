package archive

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/zeebo/xxh3"

	"kubesnap/internal/archive/internal/cache"
)

// Derived holds files that are computed from an archive's data, in the user's
// cache. It is safe for concurrent use.
type Derived struct {
	cache *cache.Cache
	// notes has the note of each file that this process has used.
	notes sync.Map
}

// NewDerived returns the cache of computed files. Unless keep is set, they go
// with Close.
func (a *Archive) NewDerived(keep bool) *Derived {
	if !keep {
		return &Derived{cache: cache.NewTemporary()}
	}
	return &Derived{cache: cache.New(a.cache.Limit())}
}

// Root returns the folder that every path from File is under, or "" if there is
// nowhere to write.
func (d *Derived) Root() string { return d.cache.Root() }

// File returns the path of the file that key stands for, good until Close. It ends
// in name. Unless the cache has the file undamaged, write makes it, and may give a
// short note that is kept with it.
func (d *Derived) File(key, name string, write func(io.Writer) (note []byte, err error)) (path string, note []byte, err error) {
	// The record is the file's hash, then the note.
	record, _ := d.cache.Get(key)
	if known, ok := d.notes.Load(key); ok {
		record = known.([]byte)
	}
	hash := xxh3.New()
	check := func(cached io.Reader) error {
		if _, err := io.Copy(hash, cached); err != nil || !bytes.HasPrefix(record, hash.Sum(nil)) {
			return errors.New("the cached file is damaged")
		}
		return nil
	}
	fill := func(file io.Writer) error {
		hash.Reset()
		note, err := write(io.MultiWriter(file, hash))
		if err == nil {
			record = append(hash.Sum(nil), note...)
			d.cache.Put(key, record)
		}
		return err
	}
	if path, err = d.cache.Pin(fmt.Sprintf("derived-%x", sha256.Sum256([]byte(key))), name, check, fill); err != nil {
		return "", nil, err
	}
	d.notes.Store(key, record)
	return path, record[hash.Size():], nil
}

// Close releases the files that File returned, and keeps the cache within its bound.
func (d *Derived) Close() {
	d.cache.Trim()
	d.cache.Close()
}

// ClearCache removes every copy of, and everything computed from, any archive's
// data from the user's cache.
func ClearCache() error { return cache.Clear() }

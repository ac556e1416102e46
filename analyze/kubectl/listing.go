package kubectl

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"unique"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Listing holds objects in the order in which the API server lists them. It is safe for concurrent use.
// All but a few wait in a temporary file, which has no name and goes when the listing does.
type Listing struct {
	entries []entry
	// Those at an offset within head are in memory, and the others in rest.
	head []byte
	rest *os.File
}

// entry is small, since serve keeps several listings of every pod.
type entry struct {
	// key is etcd's, and the name starts at nameAt.
	key          string
	nameAt, size int32
	offset       int64
	of           unique.Handle[objectType]
}

type objectType struct {
	kind       schema.Kind
	apiVersion string
}

func (e entry) name() string { return e.key[e.nameAt:] }

const listingMemory = 4 << 20

var packings = sync.Pool{New: func() any { return new([]byte) }}

// List reads the objects that a search finds and the selector matches.
func List(ctx context.Context, a *archive.Archive, m *archive.Manifest, search snapshot.Search, selector Selector) (l *Listing, err error) {
	l = &Listing{}
	var lock sync.Mutex
	var size int64
	var rest *bufio.Writer
	l.entries, err = InOrder(ctx, a, m, search, selector, func(o snapshot.Object) (e entry, err error) {
		packed := packings.Get().(*[]byte)
		defer packings.Put(packed)
		*packed = s2.Encode((*packed)[:cap(*packed)], o.JSON)
		lock.Lock()
		defer lock.Unlock()
		e = entry{o.Namespace + "/" + o.Name, int32(len(o.Namespace) + 1), int32(len(*packed)), size, unique.Make(objectType{o.Kind, o.APIVersion})}
		size += int64(len(*packed))
		if size <= listingMemory {
			l.head = append(l.head, *packed...)
			return e, nil
		}
		if rest == nil {
			if l.rest, err = os.CreateTemp("", "kubesnap-list-"); err != nil {
				return e, fmt.Errorf("%w\nSet TMPDIR to a folder that can be written.", err)
			}
			rest, err = bufio.NewWriterSize(l.rest, 1<<18), os.Remove(l.rest.Name())
		}
		_, writeErr := rest.Write(*packed)
		return e, cmp.Or(err, writeErr)
	})
	if rest != nil {
		err = cmp.Or(err, rest.Flush())
	}
	return l, err
}

// IsLarge reports whether the listing has a temporary file, or much memory.
func (l *Listing) IsLarge() bool { return l.rest != nil || len(l.head) > listingMemory/16 }

// Close frees the temporary file without waiting for the garbage collector.
func (l *Listing) Close() {
	if l.rest != nil {
		l.rest.Close()
	}
}

// Len returns the number of objects.
func (l *Listing) Len() int { return len(l.entries) }

// Has reports whether some object has that name.
func (l *Listing) Has(name string) bool {
	return slices.ContainsFunc(l.entries, func(e entry) bool { return e.name() == name })
}

// Each visits the objects from one on, while visit returns true. They have no UID or Created, and their JSON is valid only during the visit.
func (l *Listing) Each(from int, visit func(i int, o snapshot.Object) (more bool, err error)) (err error) {
	var buffer, text []byte
	for i, more := from, true; i < len(l.entries) && more && err == nil; i++ {
		e, packed := l.entries[i], []byte(nil)
		if inRest := e.offset - int64(len(l.head)); inRest < 0 {
			packed = l.head[e.offset:][:e.size]
		} else {
			buffer = slices.Grow(buffer[:0], int(e.size))[:e.size]
			if _, err := l.rest.ReadAt(buffer, inRest); err != nil {
				return err
			}
			packed = buffer
		}
		text, err = s2.Decode(text[:cap(text)], packed)
		if err == nil {
			more, err = visit(i, snapshot.Object{Kind: e.of.Value().kind, APIVersion: e.of.Value().apiVersion, Namespace: e.key[:e.nameAt-1], Name: e.name(), JSON: text})
		}
	}
	return err
}

// Format appends the object at place i of a listing to text.
type Format func(text []byte, i int, o snapshot.Object) ([]byte, error)

// Write writes the objects in order. Workers format a few at a time, each with its own Format, and take turns to write.
func (l *Listing) Write(out io.Writer, newFormat func() Format) error {
	const batch = 16
	turns := make([]chan struct{}, min(runtime.GOMAXPROCS(0), 4))
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	turns[0] <- struct{}{}
	workers, failed := errgroup.WithContext(context.Background())
	for worker := range turns {
		workers.Go(func() error {
			var text []byte
			format := newFormat()
			for from := worker * batch; from < l.Len(); from, text = from+len(turns)*batch, text[:0] {
				err := l.Each(from, func(i int, o snapshot.Object) (more bool, err error) {
					text, err = format(text, i, o)
					return i+1 < from+batch, err
				})
				if err != nil {
					return err
				}
				select {
				case <-turns[worker]:
				case <-failed.Done():
					return nil
				}
				if _, err := out.Write(text); err != nil {
					return err
				}
				turns[(worker+1)%len(turns)] <- struct{}{}
			}
			return nil
		})
	}
	return workers.Wait()
}

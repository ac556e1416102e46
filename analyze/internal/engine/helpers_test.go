package engine_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"kubesnap/analyze"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/engine/enginetest"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/internal/value"
	"kubesnap/schema"
)

// These rows have few of their tables' columns, as files from an old release would.
type (
	pod struct {
		Name      string  `parquet:"name"`
		UID       string  `parquet:"uid"`
		Namespace string  `parquet:"namespace"`
		Node      string  `parquet:"node_name"`
		CPU       float64 `parquet:"cpu_eff"`
		Holds     int32   `parquet:"holds_resources"`
	}
	node struct {
		Name string  `parquet:"name"`
		CPU  float64 `parquet:"cpu_alloc"`
	}
)

// stock is an archive under test, and what its engines said on stderr.
type stock struct {
	t       testing.TB
	root    string
	archive *archive.Archive
	said    []string
}

func newStock(t testing.TB) *stock { return newStockAt(t, t.TempDir()) }

func newStockAt(t testing.TB, root string) *stock {
	t.Helper()
	a, err := archive.Open(t.Context(), root, archive.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Close)
	return &stock{t: t, root: root, archive: a}
}

type storedTable struct {
	name    string
	kind    string
	data    []byte
	columns []string
	rows    int
}

func table[T any](name, kind string, rows ...T) storedTable {
	var data bytes.Buffer
	if err := parquet.Write(&data, rows); err != nil {
		panic(err)
	}
	stored := storedTable{name: name, kind: kind, data: data.Bytes(), rows: len(rows)}
	for _, field := range parquet.SchemaOf(new(T)).Fields() {
		stored.columns = append(stored.columns, field.Name())
	}
	return stored
}

func pods(names ...string) storedTable {
	rows := make([]pod, len(names))
	for i, name := range names {
		rows[i] = pod{Name: name, UID: name, Namespace: "default", Node: "n", CPU: 1, Holds: 1}
	}
	return table("pods", "Pod", rows...)
}

func nodes() storedTable { return table("nodes", "Node", node{"n", 4}) }

func (s *stock) add(cluster string, time int64, tables ...storedTable) *archive.Manifest {
	return s.commit(&archive.Manifest{Cluster: cluster, Time: time}, tables...)
}

// commit writes a snapshot, in place of any at its time.
func (s *stock) commit(manifest *archive.Manifest, tables ...storedTable) *archive.Manifest {
	s.t.Helper()
	staging, err := s.archive.Stage(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	defer staging.Discard()
	manifest.Source = archive.SourceCollect
	for _, stored := range tables {
		hash := fmt.Sprintf("%x", sha256.Sum256(stored.data))
		manifest.Digest += hash
		manifest.Kinds = append(manifest.Kinds, archive.KindStatus{Kind: stored.kind, Outcome: archive.Collected})
		manifest.Files = append(manifest.Files, archive.File{
			Table: stored.name, Rules: len(schema.TableNamed(stored.name).Corrections), Path: stored.name + ".parquet", Columns: stored.columns,
			Rows: int64(stored.rows), Bytes: int64(len(stored.data)), SHA256: hash,
		})
		if err := os.WriteFile(filepath.Join(staging.Dir(), stored.name+".parquet"), stored.data, 0o600); err != nil {
			s.t.Fatal(err)
		}
	}
	if _, err := staging.Commit(s.t.Context(), manifest, true); err != nil {
		s.t.Fatal(err)
	}
	return manifest
}

func (s *stock) path(manifest *archive.Manifest, table string) string {
	file, _ := manifest.File(table)
	return filepath.Join(s.root, file.Path)
}

func (s *stock) open(selection analyze.Selection) *session {
	s.t.Helper()
	s.said = nil
	e, err := analyze.Open(s.t.Context(), s.archive, selection, analyze.Options{FromDump: true, Notify: func(line string) { s.said = append(s.said, line) }})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(e.Close)
	return &session{e, s}
}

// session keeps the notices of its queries in the stock.
type session struct {
	*analyze.Session
	stock *stock
}

func (s *session) notify(notices snapshot.Notices) {
	for _, notice := range notices {
		s.stock.said = append(s.stock.said, notice.String())
	}
}

func timeOf(text string) analyze.Time {
	moment, err := analyze.ParseTime(text)
	if err != nil {
		panic(err)
	}
	return moment
}

func (s *stock) wantSaid(parts ...string) {
	s.t.Helper()
	wantText(s.t, strings.Join(s.said, "\n"), parts...)
}

func (s *stock) wantNoWarning() {
	s.t.Helper()
	if said := strings.Join(s.said, "\n"); strings.Contains(said, snapshot.WarningPrefix) {
		s.t.Errorf("warned: %s", said)
	}
}

// csvRows returns a script's rows as CSV, with " | " between them.
func csvRows(t testing.TB, e *session, script string) (string, error) {
	var out strings.Builder
	lines := csv.NewWriter(&out)
	err := e.Query(t.Context(), analyze.Script{Text: script, Notify: e.notify}, func(rows *analyze.Rows) error {
		return rows.Each(func(row []any) error {
			var cells []string
			for _, cell := range row {
				cells = append(cells, value.Text(cell))
			}
			return lines.Write(cells)
		})
	})
	lines.Flush()
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\n", " | "), err
}

func wantRows(t testing.TB, e *session, script, want string) {
	t.Helper()
	if got, err := csvRows(t, e, script); err != nil || got != want {
		t.Errorf("%s\n got: %s (error: %v)\nwant: %s", script, got, err, want)
	}
}

func wantError(t testing.TB, e *session, script string, parts ...string) {
	t.Helper()
	if got, err := csvRows(t, e, script); err == nil {
		t.Errorf("%s\ngave %q, want an error", script, got)
	} else {
		wantText(t, err.Error(), parts...)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// rowsOf returns a script's rows as Go values.
func rowsOf[T any](t testing.TB, e *session, script string) (rows []T, err error) {
	for row, err := range analyze.QueryRows[T](t.Context(), e.Session, script) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// engine opens one without a session, for the statements that answers use.
func (s *stock) engine() *engine.Engine { return enginetest.Open(s.t, s.archive) }

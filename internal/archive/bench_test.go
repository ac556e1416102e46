package archive

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// hourly writes only manifests, each of the size that a live collection's has.
func hourly(b *testing.B, snapshots int) fixture {
	f := inFolder(b)
	wantError(b, os.MkdirAll(filepath.Dir(f.local.Path(night(0).manifestPath())), 0o700), nil)
	for i := range snapshots {
		m := &Manifest{Format: FormatVersion, Cluster: "prod", Time: march3 + int64(i)*hour, Source: SourceCollect}
		for k := range 30 {
			name := fmt.Sprint("table_", k)
			m.Kinds = append(m.Kinds, KindStatus{Group: "apps", Kind: name, Resource: name, ShortNames: []string{"t"}, Outcome: Collected, Objects: int64(i)})
			file := File{Table: name, Path: m.Ref().dataPath(name, "0123abcd"), Rows: int64(i), Bytes: 123456, SHA256: hashOf([]byte(name))}
			for c := range 13 {
				file.Columns = append(file.Columns, fmt.Sprint("column_", c))
			}
			m.Files = append(m.Files, file)
		}
		wantError(b, os.WriteFile(f.local.Path(m.Ref().manifestPath()), must(m.Encode()), 0o600), nil)
	}
	return f
}

func BenchmarkRead(b *testing.B) {
	for _, snapshots := range []int{1, 365, 8760} {
		f := hourly(b, snapshots)
		b.Run(fmt.Sprint("newest of ", snapshots), func(b *testing.B) {
			for b.Loop() {
				refs := must(f.List(b.Context(), must(f.Clusters(b.Context()))[0]))
				must(f.Manifest(b.Context(), must(Choose(refs, Moment{})).Ref))
			}
		})
		b.Run(fmt.Sprint("all of ", snapshots), func(b *testing.B) {
			for b.Loop() {
				f.manifests()
			}
		})
	}
}

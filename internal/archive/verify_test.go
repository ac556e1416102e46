package archive

import (
	"fmt"
	"testing"
)

func TestVerifyFindsEachKindOfDamage(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		var m []*Manifest
		for i := range int64(9) {
			m = append(m, f.commit(night(i), "a"))
		}
		f.remove(m[1].Files[0].Path)
		f.plant(m[2].Files[1].Path, []byte("PAR1"))
		f.plant(night(3).manifestPath(), []byte("{"))
		f.editManifest(night(4), `"format_version":1`, `"format_version":2`)
		f.flipByte(m[5].Files[0].Path)
		f.rewriteManifest(night(6), `"rows":2`, `"rows":3`)
		junk := make([]byte, m[7].Files[0].Bytes)
		f.plant(m[7].Files[0].Path, junk)
		f.rewriteManifest(night(7), m[7].Files[0].SHA256, hashOf(junk))

		want(t, "by size", f.damage(false), "1 2 3 4")
		want(t, "in full", f.damage(true), "1 2 3 4 5 6 7")
		survey := must(f.Verify(t.Context(), VerifyOptions{Full: true}))
		for i, says := range []string{"missing", "it has 4 bytes", "JSON", "Upgrade", "does not match the hash", "it has 2 rows, not 3", "not Parquet"} {
			wantMessage(t, survey.Snapshots[i+1].Faults[0], says)
		}
		want(t, "newest complete", *survey.Clusters(night(8).Time)[0].NewestComplete, night(8))
		want(t, "newest complete but for one in the future", *survey.Clusters(night(7).Time)[0].NewestComplete, night(0))
	})
}

func TestMistypedArchiveOrClusterDoesNotPass(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		_, err := f.Verify(t.Context(), VerifyOptions{})
		wantMessage(t, err, "there is no archive at")
		wantMessage(t, f.prune(Policy{Last: 1}), "there is no archive at")
		f.commit(night(0), "a")
		_, err = f.Verify(t.Context(), VerifyOptions{Cluster: "prd"})
		wantMessage(t, err, "It has: prod.")
	})
}

func TestChangesDuringVerifyAreNotDamage(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(0), "a")
		f.commit(night(1), "b")
		verifier := f.another()
		verifier.width = 1
		// Each snapshot changes when its first file has been read.
		changes := map[int]func(){
			1: func() { wantError(t, f.prune(Policy{Last: 1}), nil) },
			3: func() { _, _, _ = f.tryCommit(night(1), "c", true) },
		}
		read := 0
		survey := must(verifier.Verify(t.Context(), VerifyOptions{Full: true, Progress: func(_, _ int64) {
			if read++; changes[read] != nil {
				changes[read]()
			}
		}}))
		want(t, "snapshots", len(survey.Snapshots), 1)
		want(t, "the survivor", fmt.Sprint(survey.Snapshots[0].Manifest.Digest, survey.Snapshots[0].Faults), "c[]")
	})
}

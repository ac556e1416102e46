package archive

import (
	"strings"
	"testing"
)

// copyAll returns each snapshot's result, or "fault".
func (f fixture) copyAll(to fixture, options CopyOptions) string {
	var results []string
	for _, copied := range must(f.Copy(f.t.Context(), to.Archive, must(f.ListAll(f.t.Context(), "")), options)) {
		if copied.Fault != nil {
			copied.Result += "fault"
		}
		results = append(results, string(copied.Result))
	}
	return strings.Join(results, " ")
}

func betweenStores(t *testing.T, test func(t *testing.T, from, to fixture)) {
	t.Run("folder to folder", func(t *testing.T) { test(t, inFolder(t), inFolder(t)) })
	t.Run("folder to s3", func(t *testing.T) { test(t, inFolder(t), onS3(t)) })
	t.Run("s3 to folder", func(t *testing.T) { test(t, onS3(t), inFolder(t)) })
	t.Run("s3 to s3", func(t *testing.T) { test(t, onS3(t), onS3(t)) })
}

func TestCopyResumesMendsAndRefuses(t *testing.T) {
	betweenStores(t, func(t *testing.T, from, to fixture) {
		for i, content := range []string{"a", "b", "c", "d"} {
			from.commit(night(int64(i)), content)
		}
		to.commit(night(0), "a")
		to.flipByte(to.commit(night(1), "b").Files[0].Path)
		to.commit(night(2), "theirs")
		before := to.paths()
		want(t, "dry run", from.copyAll(to, CopyOptions{DryRun: true}), "unchanged repaired fault created")
		want(t, "files after a dry run", to.paths(), before)
		want(t, "copy", from.copyAll(to, CopyOptions{}), "unchanged repaired fault created")
		want(t, "content", to.digests(), "a b theirs d")
		want(t, "with replace", from.copyAll(to, CopyOptions{Replace: true}), "unchanged unchanged replaced unchanged")
		want(t, "content", to.digests(), "a b c d")
		to.wantOnly(to.manifests()...)
	})
}

func TestCopyDoesNotSpreadDamage(t *testing.T) {
	betweenStores(t, func(t *testing.T, from, to fixture) {
		from.flipByte(from.commit(night(0), "a").Files[1].Path)
		from.remove(from.commit(night(1), "b").Files[0].Path)
		from.plant(night(2).manifestPath(), nil)
		from.commit(night(3), "d")
		good := to.commit(night(0), "older")
		want(t, "copy", from.copyAll(to, CopyOptions{Replace: true}), "fault fault fault created")
		to.wantOnly(good, must(to.Manifest(t.Context(), night(3))))
	})
}

func TestCopyKeepsFieldsOfLaterReleases(t *testing.T) {
	from, to := inFolder(t), inFolder(t)
	from.commit(night(0), "a")
	from.rewriteManifest(night(0), `"digest"`, `"added_later":[1],"digest"`)
	// Another program may have rewritten a manifest with other escapes.
	from.editManifest(from.withoutChecksum().Ref(), "pods/", `pods\/`)
	want(t, "copy", from.copyAll(to, CopyOptions{}), "created created")
	want(t, "the field is kept", strings.Contains(to.text(night(0).manifestPath()), `"added_later":[1]`), true)
	to.wantOnly(to.manifests()...)
}

func TestCopyToItselfIsRefused(t *testing.T) {
	onEachStore(t, func(t *testing.T, f fixture) {
		f.commit(night(0), "a")
		_, err := f.Copy(t.Context(), openFixture(t, f.location+"/").Archive, []Ref{night(0)}, CopyOptions{})
		wantUsageError(t, "copy", err)
	})
}

func TestCopyKeepsNamesakesApart(t *testing.T) {
	uid := func(id string) func(*Manifest) { return func(m *Manifest) { m.ClusterUID = id } }
	from, mirror, stranger := inFolder(t), inFolder(t), inFolder(t)
	from.commit(night(0), "a", uid("old"))
	from.copyAll(mirror, CopyOptions{})
	from.commit(night(1), "b", uid("rebuilt"))
	want(t, "to a mirror, after a rebuild", from.copyAll(mirror, CopyOptions{}), "unchanged created")

	theirs := stranger.commit(night(5), "c", uid("theirs"))
	_, err := from.Copy(t.Context(), stranger.Archive, []Ref{night(0), night(1)}, CopyOptions{})
	wantMessage(t, err, "its kube-system uid is theirs, not rebuilt")
	stranger.wantOnly(theirs)
	want(t, "when told to", from.copyAll(stranger, CopyOptions{NewIdentity: true}), "created created")
}

package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"kubesnap/internal/archive"
	"kubesnap/internal/testenv"
)

const fleetARN = "arn:aws:eks:eu-west-1:1:cluster/Zürich+東 %41"

func incidentDump(night int) string {
	return testenv.Fixture("incident/dumps/" + incidentNights[night])
}

func (u *user) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// newFleetUser has an archive, at an awkward path, with all that could mislead an engine.
func newFleetUser(t *testing.T) *user {
	u := newUser(t)
	u.archive = filepath.Join(u.home, "it's 100% é", "cluster=a#b+c:d")
	u.ok("import", "--each", "--cluster", "Prod", incidentDump(0), incidentDump(1), incidentDump(2))
	u.ok("import", "--cluster", "prod", incidentDump(1))
	u.ok("import", "--cluster", fleetARN, incidentDump(0))
	u.ok("import", "--cluster", "007", incidentDump(0))
	u.ok("import", "--cluster", "007", "--at", "2040-01-01T00:00:00Z", incidentDump(2))
	u.editManifest("007/20260302T020000Z", u.dropPodColumn("deletion_ts"))
	u.editManifest("prod/20260303T020000Z", func(m *archive.Manifest) {
		m.Kinds[slices.IndexFunc(m.Kinds, func(k archive.KindStatus) bool { return k.Kind == "Pod" })].Outcome = archive.Salvaged
	})
	u.editManifest("%50rod/20260302T020000Z", func(m *archive.Manifest) { m.Namespaces = []string{"shop"} })

	// Writers that were killed before the manifest: a replacement, a newer snapshot and a new cluster.
	killed := newUser(t)
	killed.ok("import", "--cluster", "Prod", "--at", "2026-03-04T02:00:00Z", incidentDump(0))
	killed.ok("import", "--cluster", "Prod", "--at", "2026-03-09T02:00:00Z", incidentDump(0))
	killed.ok("import", "--cluster", "ghost", incidentDump(0))
	u.check(os.RemoveAll(filepath.Join(killed.archive, "snapshots")))
	u.check(os.CopyFS(u.archive, os.DirFS(killed.archive)))
	for name, content := range map[string]string{
		".kubesnap-staging-1/pods.parquet":                                       "PAR1",
		"snapshots/cluster=%50rod/20260309T020000Z.json.ABCDEFGH.kubesnap-draft": `{"format_version":1,"clus`,
		"snapshots/cluster=%50rod/notes.json":                                    "{}",
	} {
		u.write(filepath.Join(strings.TrimPrefix(u.archive, u.home), name), content)
	}
	return u
}

// editManifest changes the manifest FOLDER/STAMP.
func (u *user) editManifest(name string, edit func(*archive.Manifest)) {
	path := filepath.Join(u.archive, "snapshots", "cluster="+name+".json")
	data, err := os.ReadFile(path)
	u.check(err)
	var manifest archive.Manifest
	u.check(json.Unmarshal(data, &manifest))
	edit(&manifest)
	data, err = manifest.Encode()
	u.check(err)
	u.check(os.WriteFile(path, data, 0o600))
}

// dropPodColumn makes a snapshot look as if it were older than a column. kubesnap computes such a
// column and other engines read it as NULL, so they agree only on a column that is NULL in that snapshot.
func (u *user) dropPodColumn(column string) func(*archive.Manifest) {
	return func(m *archive.Manifest) {
		file := &m.Files[slices.IndexFunc(m.Files, func(f archive.File) bool { return f.Table == "pods" })]
		path := filepath.Join(u.archive, file.Path)
		rewrite := exec.Command(testenv.DuckDB.Program(u.t, "duckdb"), "-init", os.DevNull, "-c",
			fmt.Sprintf("COPY (SELECT * EXCLUDE (%s) FROM '%s') TO 'older' (FORMAT parquet)", column, filepath.Base(path)))
		rewrite.Dir = filepath.Dir(path)
		u.check(rewrite.Run())
		u.check(os.Rename(filepath.Join(rewrite.Dir, "older"), path))
		data, err := os.ReadFile(path)
		u.check(err)
		file.Bytes, file.SHA256, file.XXH3 = int64(len(data)), fmt.Sprintf("%x", sha256.Sum256(data)), ""
		file.Columns = slices.DeleteFunc(file.Columns, func(name string) bool { return name == column })
	}
}

// newRemoteFleetUser has the same archive in a bucket, leftovers and all.
func newRemoteFleetUser(t *testing.T, bucket *testenv.Bucket) *user {
	const prefix = "the fleet"
	u := newFleetUser(t)
	folder := os.DirFS(u.archive)
	u.archive, u.env = bucket.URL(prefix), bucket.Env()
	u.check(fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		u.check(err)
		_, err = bucket.Client.PutObject(u.t.Context(), &s3.PutObjectInput{
			Bucket: &bucket.Name, Key: aws.String(prefix + "/" + path), Body: strings.NewReader(string(data)),
		})
		return err
	}))
	return u
}

package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"kubesnap/internal/testenv"
)

// newBucketUser has two nights of the incident in the bucket, and returns what importing them printed on stderr.
func newBucketUser(t *testing.T, bucket *testenv.Bucket) (*user, string) {
	u := newUser(t)
	u.archive, u.env = bucket.URL("archive"), bucket.Env()
	nights, err := filepath.Glob(testenv.Fixture("incident/dumps/*"))
	if err != nil {
		t.Fatal(err)
	}
	return u, u.ok("import", "--each", "--cluster", "shop", nights[0], nights[1]).stderr
}

func (u *user) replaceFirstNight(code int) outcome {
	return u.exits(code, "import", testenv.Fixture("incident/dumps/2026-03-04T0200Z"), "--cluster", "shop", "--at", "2026-03-02T02:00:00Z", "--replace")
}

var pruneToOne = []string{"prune", "--keep-last", "1", "--include-imports"}

func TestBucketThatIgnoresConditionsIsWarnedOfOnce(t *testing.T) {
	bucket := testenv.NewBucket(t)
	bucket.Proxy(t, testenv.IgnoreHeaders("If-Match", "If-None-Match"))
	u, stderr := newBucketUser(t, bucket)
	if strings.Count(stderr, "ignores conditional writes") != 1 {
		t.Errorf("import said: %s", stderr)
	}
	u.replaceFirstNight(exitOK)
	wantContains(t, u.ok("copy", bucket.URL("spare"), "--quiet").stderr, "ignores conditional writes")
	u.ok("verify", "--full")
}

func TestBucketThatRefusesDeletes(t *testing.T) {
	for status, code := range map[int]string{http.StatusNoContent: "", http.StatusPreconditionFailed: "PreconditionFailed"} {
		bucket := testenv.NewBucket(t)
		bucket.Proxy(t, testenv.When(func(r *http.Request) bool { return r.Method == http.MethodDelete }, testenv.Refuse(status, code)))
		u, _ := newBucketUser(t, bucket)
		wantContains(t, u.exits(exitFailed, pruneToOne...).stderr, "removing snapshots/cluster=shop/20260302T020000Z.json", "bucket's policy")
		u.ok("copy", bucket.URL("spare"))
		replaced := u.replaceFirstNight(exitFailed)
		wantContains(t, replaced.stdout, "Replaced the snapshot")
		for _, got := range []outcome{replaced, u.exits(exitFailed, "copy", bucket.URL("spare"), "--replace")} {
			wantContains(t, got.stderr, "the new snapshot of shop at 2026-03-02T02:00:00Z is in place, but the old files could not be removed")
		}
		wantContains(t, u.ok("verify", "--full").stderr, "No damage in 2 snapshots")
	}
}

func TestPruneSaysWhatAVersionedBucketNeeds(t *testing.T) {
	for _, versioned := range []bool{false, true} {
		bucket := testenv.NewBucket(t)
		if versioned {
			bucket.EnableVersioning(t)
		}
		u, _ := newBucketUser(t, bucket)
		if got := u.ok(pruneToOne...).stderr; strings.Contains(got, "NoncurrentVersionExpiration") != versioned {
			t.Errorf("with versioning %t, prune said: %s", versioned, got)
		}
		u.wantRows(snapshotsByCluster, "shop,1")
	}
}

func TestConfigFilesKMSKeyIsUsed(t *testing.T) {
	bucket := testenv.NewBucket(t)
	u, _ := newBucketUser(t, bucket)
	u.ok("copy", bucket.URL("encrypted"), "--config", u.write("config.yaml", "s3: {kms_key: "+testenv.KMSKey+"}"))
	head, err := bucket.Client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &bucket.Name, Key: new("encrypted/snapshots/cluster=shop/20260302T020000Z.json")})
	if err != nil || head.ServerSideEncryption != "aws:kms" {
		t.Errorf("the manifest has %+v: %v", head, err)
	}
	u.archive = bucket.URL("encrypted")
	u.replaceFirstNight(exitOK)
	u.ok("verify", "--full")
}

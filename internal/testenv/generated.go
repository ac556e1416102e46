package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// WantGenerated fails unless the repository's file holds that content. Under
// `make docs`, which runs the tests named ...IsCurrent, it writes the file.
func WantGenerated(t testing.TB, path, content string) {
	t.Helper()
	file := Root(filepath.FromSlash(path))
	if os.Getenv("KUBESNAP_TEST_UPDATE") != "" {
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if committed, _ := os.ReadFile(file); string(committed) != content {
		t.Errorf("%s is stale: run `make docs`", path)
	}
}

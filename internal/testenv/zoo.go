package testenv

import (
	"encoding/json"
	"os"
	"testing"
)

// ZooPods returns the zoo's list of pods as kubectl wrote it, and its items as encoding/json cuts them.
func ZooPods(t testing.TB) (text []byte, pods []json.RawMessage) {
	t.Helper()
	text, err := os.ReadFile(Fixture("zoo/dump/pods.json"))
	if err != nil {
		t.Fatal(err)
	}
	var list struct{ Items []json.RawMessage }
	if err := json.Unmarshal(text, &list); err != nil {
		t.Fatal(err)
	}
	return text, list.Items
}

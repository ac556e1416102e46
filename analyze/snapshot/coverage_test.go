package snapshot

import (
	"testing"

	"kubesnap/internal/archive"
)

func TestCover(t *testing.T) {
	status := func(outcome archive.Outcome) []archive.KindStatus {
		return []archive.KindStatus{{Kind: "Pod", Outcome: outcome}, {Kind: "Node", Outcome: archive.Collected}}
	}
	for name, test := range map[string]struct {
		snapshot       archive.Manifest
		asked          []string
		complete, some bool
	}{
		"collected":              {archive.Manifest{Kinds: status(archive.Collected)}, nil, true, true},
		"not served":             {archive.Manifest{Kinds: status(archive.NotServed)}, nil, true, true},
		"salvaged":               {archive.Manifest{Kinds: status(archive.Salvaged)}, nil, false, true},
		"forbidden":              {archive.Manifest{Kinds: status(archive.Forbidden)}, nil, false, false},
		"never tried":            {archive.Manifest{Kinds: status("")[1:]}, nil, false, false},
		"one namespace, for all": {archive.Manifest{Kinds: status(archive.Collected), Namespaces: []string{"a"}}, nil, false, true},
		"for that one":           {archive.Manifest{Kinds: status(archive.Collected), Namespaces: []string{"a"}}, []string{"a"}, true, true},
		"for another":            {archive.Manifest{Kinds: status(archive.Collected), Namespaces: []string{"a"}}, []string{"b"}, false, false},
	} {
		if got := Cover(&test.snapshot, PodKind, test.asked); got.Complete() != test.complete || got.Some() != test.some {
			t.Errorf("%s: complete %t, some %t", name, got.Complete(), got.Some())
		}
		if !Cover(&test.snapshot, NodeKind, test.asked).Complete() {
			t.Errorf("%s: nodes are in no namespace, and were collected", name)
		}
	}
}

func TestAReasonForSeveralKindsIsGivenOnce(t *testing.T) {
	m := &archive.Manifest{Kinds: []archive.KindStatus{
		{Kind: "Pod", Outcome: archive.Forbidden, Detail: "no role"}, {Kind: "Node", Outcome: archive.Forbidden, Detail: "no role"},
	}}
	if got, want := IncompleteKinds(m).String(), "listing Pod, Node was forbidden (no role)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

package allowlist

import (
	"testing"

	"kubesnap/schema"
)

func TestEveryKindThatIsCollectedIsListed(t *testing.T) {
	for _, resource := range schema.Resources() {
		if fields, listed := ForKind(resource.Kind.String()); !listed || fields["metadata"]["labels"] == nil {
			t.Errorf("fields.yaml does not list %s with its metadata", resource.Kind)
		}
	}
}

func TestGapsNameColumns(t *testing.T) {
	if gaps := Gaps(0); len(gaps) > 0 {
		t.Errorf("a snapshot that is not strict has the gaps %v", gaps)
	}
	for version := 1; version <= Version+1; version++ {
		if len(Gaps(version)) == 0 {
			t.Errorf("version %d has no gaps", version)
		}
		for _, gap := range Gaps(version) {
			if table := schema.TableNamed(gap.Table); table == nil || !table.HasColumn(gap.Column) {
				t.Errorf("there is no column %s.%s", gap.Table, gap.Column)
			}
		}
	}
}

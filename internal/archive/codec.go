package archive

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func encodeManifest(m *Manifest) ([]byte, error) {
	if err := m.check(m.Ref()); err != nil {
		return nil, fmt.Errorf("the manifest of %s would not be valid: %w", m.Ref(), err)
	}
	// An origin is a file's name, which can hold any bytes.
	data, err := json.Marshal(m, jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}

// decodeManifest trusts nothing: an archive may have come from anyone.
func decodeManifest(ref Ref, data []byte) (*Manifest, error) {
	var err error
	m, ok := decodeQuickly(data)
	if !ok {
		m = new(Manifest)
		err = json.Unmarshal(data, m)
	}
	if err != nil {
		// A later format may give any other field another type.
		var head struct {
			Format int `json:"format_version"`
		}
		if json.Unmarshal(data, &head) == nil {
			m.Format = head.Format
		}
		err = errors.New("not a manifest's JSON")
	}
	if m.Format > FormatVersion {
		return nil, &FutureError{ref, m.Format}
	}
	if err == nil {
		err = m.check(ref)
	}
	if err != nil {
		return nil, &DamageError{ref, ref.manifestPath(), err}
	}
	return m, nil
}

func (m *Manifest) check(ref Ref) error {
	if m.Format < 1 {
		return errors.New("it has no format version")
	}
	if m.Ref() != ref {
		return &misnamedError{m.Ref()}
	}
	stem := ref.dataStem()
	tables := make(map[string]bool, len(m.Files))
	for _, file := range m.Files {
		switch {
		case !isDataPath(file.Path, file.Table, stem):
			return fmt.Errorf("%q is no place for table %q of this snapshot", file.Path, file.Table)
		case tables[file.Table]:
			return fmt.Errorf("it lists table %s twice", file.Table)
		case !isHex(file.SHA256, 2*sha256.Size) || file.Bytes < 0 || file.Rows < 0:
			return fmt.Errorf("table %s has no valid hash, size and row count", file.Table)
		}
		tables[file.Table] = true
	}
	return nil
}

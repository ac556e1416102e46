package archive

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"
)

// A manifest's text ends with the key, the checksum in hex, and the end.
const (
	checksumKey    = `,"checksum":"`
	checksumEnd    = "\"}\n"
	checksumLength = 16
)

// Encode returns the text of a manifest's file, with its checksum.
func (m *Manifest) Encode() ([]byte, error) {
	// An origin is a file's name, which can hold any bytes.
	text, err := json.Marshal(m, jsontext.AllowInvalidUTF8(true))
	return withChecksum(m.Ref(), bytes.TrimSuffix(text, []byte("}"))), err
}

func withChecksum(ref Ref, body []byte) []byte {
	return slices.Concat(body, []byte(checksumKey+checksum(ref, body)+checksumEnd))
}

// checksum hashes text, not fields, so that it covers those of later releases.
// It skips the tags in the files' names, so that copy can rename the files without certifying the rest anew.
func checksum(ref Ref, body []byte) string {
	var hash xxh3.Hasher
	for i, part := range bytes.SplitAfter(body, []byte(ref.dataStem())) {
		if i > 0 {
			part = part[min(tagLength, len(part)):]
		}
		_, _ = hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// cutChecksum splits a manifest's text into what the checksum covers and the checksum.
func cutChecksum(text []byte) (body []byte, sum string, found bool) {
	at := len(text) - len(checksumKey) - checksumLength - len(checksumEnd)
	if at < 0 || !bytes.HasPrefix(text[at:], []byte(checksumKey)) {
		return nil, "", false
	}
	return text[:at], string(text[at+len(checksumKey):][:checksumLength]), true
}

// decodeManifest trusts nothing: an archive may have come from anyone. A damaged
// manifest is returned too, beside its error, if its name and paths are valid.
func decodeManifest(ref Ref, text []byte) (*Manifest, error) {
	body, sum, hasChecksum := cutChecksum(text)
	m := &Manifest{}
	problem := json.Unmarshal(text, m, shareLists, json.RejectUnknownMembers(!hasChecksum))
	if unknown, ok := errors.AsType[*json.SemanticError](problem); ok && errors.Is(problem, json.ErrUnknownName) {
		problem = unknownKey(unknown.JSONPointer.LastToken())
	}
	if problem != nil && json.Unmarshal(text, m) != nil {
		return nil, undecodable(ref, text)
	}
	if m.Format > FormatVersion {
		return nil, &FutureError{ref, m.Format}
	}
	m.Kinds, m.Files = slices.Clone(m.Kinds), slices.Clone(m.Files) // Their spare room would be a third of a long history's memory.
	if err := m.check(ref); err != nil {
		return nil, ref.manifestDamage(err)
	}
	switch {
	case problem != nil:
	case !hasChecksum:
		problem = m.checkWithoutChecksum()
	case sum != checksum(ref, body):
		problem = errors.New("it does not match its checksum")
	}
	if problem != nil {
		return m, ref.manifestDamage(problem)
	}
	return m, nil
}

func undecodable(ref Ref, text []byte) error {
	// A later format may give any other field another type.
	var head struct {
		Format int `json:"format_version"`
	}
	if json.Unmarshal(text, &head) == nil && head.Format > FormatVersion {
		return &FutureError{ref, head.Format}
	}
	return ref.manifestDamage(errors.New("it is not a manifest in JSON"))
}

func (r Ref) manifestDamage(problem error) error { return &DamageError{r, r.manifestPath(), problem} }

var decodedLists = struct {
	sync.RWMutex
	byText map[string][]string
}{byText: map[string][]string{}}

// shareLists decodes each distinct list of names once. A history's manifests repeat
// the same lists of columns, and BenchmarkRead allocates five times as often without it.
var shareLists = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, list *[]string) error {
	text, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	decodedLists.RLock()
	*list = decodedLists.byText[string(text)]
	decodedLists.RUnlock()
	if *list != nil {
		return nil
	}
	if err := json.Unmarshal(text, list); err != nil {
		return err
	}
	*list = slices.Clip(*list)
	decodedLists.Lock()
	defer decodedLists.Unlock()
	decodedLists.byText[string(text)] = *list
	return nil
}))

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
			return fmt.Errorf("%q is not a valid path for this snapshot's table %q", file.Path, file.Table)
		case tables[file.Table]:
			return fmt.Errorf("it lists table %s twice", file.Table)
		case !isHex(file.SHA256, 2*sha256.Size) || file.Bytes < 0 || file.Rows < 0:
			return fmt.Errorf("table %s has an invalid hash, size or row count", file.Table)
		}
		tables[file.Table] = true
	}
	return nil
}

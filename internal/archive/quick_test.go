package archive

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
)

// everyField sets each field of a value, however deep, to something other than zero.
func everyField(value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for _, field := range value.Fields() {
			everyField(field)
		}
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 2, 2))
		everyField(value.Index(0))
	case reflect.String:
		value.SetString("text")
	case reflect.Bool:
		value.SetBool(true)
	default:
		value.SetInt(120)
	}
}

func fullManifestText() []byte {
	var m Manifest
	everyField(reflect.ValueOf(&m).Elem())
	m.Origin, m.Kinds[0].Detail = `,"kinds":[`, `User "é" cannot list [pods]`
	return append(must(json.Marshal(m)), '\n')
}

func wantLibraryAgrees(t *testing.T, data []byte) (accepted bool) {
	quick, accepted := decodeQuickly(data)
	var slow Manifest
	if err := json.Unmarshal(data, &slow); accepted && (err != nil || !reflect.DeepEqual(*quick, slow)) {
		t.Fatalf("%s\nquickly: %+v\nlibrary: %+v (%v)", data, *quick, slow, err)
	}
	return accepted
}

func TestQuickReaderTakesEveryField(t *testing.T) {
	if !wantLibraryAgrees(t, fullManifestText()) {
		t.Error("quickReader declines what this release writes; teach it the new field")
	}
}

func TestQuickReaderAgreesOnManglings(t *testing.T) {
	const alphabet = `"\[]{},: 019-e.tnu` + "\xff\n"
	random, text := rand.New(rand.NewPCG(5, 6)), fullManifestText()
	for at := range text {
		wantLibraryAgrees(t, text[:at])
		for range 20 {
			c := alphabet[random.IntN(len(alphabet))]
			wantLibraryAgrees(t, slices.Concat(text[:at], []byte{c}[:random.IntN(2)], text[min(len(text), at+random.IntN(3)):]))
		}
	}
}

func FuzzQuickReader(f *testing.F) {
	f.Add(fullManifestText())
	f.Fuzz(func(t *testing.T, data []byte) { wantLibraryAgrees(t, data) })
}

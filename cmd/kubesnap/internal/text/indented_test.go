package text

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/valyala/fastjson"

	"kubesnap/internal/testenv"
)

func TestIndentedIsWhatEncodingJSONWrites(t *testing.T) {
	_, objects := testenv.ZooPods(t)
	objects = append(objects, json.RawMessage(`{"b":[],"a":{},"b":[1.50,1e3,null,true,[{}]],"<\u00e9\n":"\ud83d\ude00 \"\\ & \u007f \u2028 \/"}`))
	for _, stored := range objects {
		decoder := json.NewDecoder(bytes.NewReader(stored))
		decoder.UseNumber()
		var object any
		err := decoder.Decode(&object)
		want, _ := json.MarshalIndent(object, "        ", "    ")
		if got := appendIndented(nil, fastjson.MustParseBytes(stored), 2); err != nil || string(got) != string(want) {
			t.Fatalf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

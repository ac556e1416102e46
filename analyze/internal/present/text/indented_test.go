package text

import (
	"encoding/json"
	"testing"

	"github.com/valyala/fastjson"

	"kubesnap/internal/testenv"
)

func TestIndentedIsWhatEncodingJSONWrites(t *testing.T) {
	_, objects := testenv.ZooPods(t)
	objects = append(objects, json.RawMessage(`{"b":[],"a":{},"b":[1.50,1e3,null,true,[{}]],"<\u00e9\n":"\ud83d\ude00 \"\\ & \u007f \u2028 \/"}`))
	for _, stored := range objects {
		parsed := fastjson.MustParseBytes(stored)
		parsed.Get("metadata").Del("managedFields")
		object, err := asShown(stored)
		want, _ := json.MarshalIndent(object, "        ", "    ")
		if got := appendIndented(nil, parsed, 2); err != nil || string(got) != string(want) {
			t.Fatalf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

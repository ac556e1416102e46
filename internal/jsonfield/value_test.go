package jsonfield

import (
	"fmt"
	"testing"
)

func TestValue(t *testing.T) {
	object := Value(`{"a": {"b\n": [1, "x\"y", null], "n": null}, "labels": {"k": 1.50, "on": true}, "s": "text"}`)
	var items []string
	for _, item := range object.At("a", "b\n").Items() {
		items = append(items, item.Text())
	}
	for i, test := range [][2]string{
		{fmt.Sprintf("%q", items), `["1" "x\"y" ""]`},
		{fmt.Sprint(object.At("labels").Texts()), "map[k:1.50 on:true]"},
		{fmt.Sprint(object.At("a", "n") == nil, object.At("s", "deeper") == nil, object.At("none", "deeper") == nil, object.Items() == nil), "true true true true"},
		{string(object.Replace(nil, "a", "b\n").Replace(Quote("\x01"), "s")), `{"a":{"n":null},"labels":{"k": 1.50, "on": true},"s":"\u0001"}`},
	} {
		if test[0] != test[1] {
			t.Errorf("%d: got %s, want %s", i, test[0], test[1])
		}
	}
}

package config

import (
	"strings"
	"testing"
)

func TestThePathsThatColumnsRead(t *testing.T) {
	own := func(rowSource, path string) string {
		return "create:\n- {table: t, resource: r, row_source: [" + rowSource + "], columns: [{name: c, path: '" + path + "'}]}"
	}
	for text, want := range map[string]string{
		own("items", `metadata.annotations."a.io/b"`):                                                `r:metadata.annotations."a.io/b"`,
		own("items", "spec.a[0].b || spec.c[].d"):                                                    "r:spec.a.b r:spec.c.d",
		own("items", "spec.a[?b == `1`].c | [0]"):                                                    "r:spec.a.b r:spec.a.c",
		own("items", "spec.*.id"):                                                                    "r:spec.*.id",
		own("items", "{x: spec.a, y: spec.b}.x"):                                                     "r:spec.a r:spec.b",
		own("items", "max_by(spec.a, &b).c"):                                                         "r:spec.a.b r:spec.a.c",
		own("items", "map(&b, spec.a)"):                                                              "r:spec.a.b",
		own("items", "values(spec.a)[0].b"):                                                          "r:spec.a.*.b",
		own("items", "length(spec.args)"):                                                            "",
		own("items", "@"):                                                                            "r:@",
		own("items, spec.rules", "^spec.id"):                                                         "r:spec.id",
		own("'items[*].spec.rules[]'", "id"):                                                         "r:spec.rules.id",
		own("items, 'spec.map; kv'", "value.id"):                                                     "r:spec.map.*.id",
		own("items, 'spec.map; kv'", "key"):                                                          "",
		own("items", "spec.a") + "\nextend: [{table: T, columns: [{name: d, path: spec.b}]}]":        "r:spec.a r:spec.b",
		"extend: [{table: nodes, columns: [{name: c, path: spec.a}, {name: d, label: b}]}]":          "Node:spec.a",
		"extend: [{table: objects, columns: [{name: c, path: spec.a}]}]":                             "spec.a",
		"extend: [{table: node_conditions, columns: [{name: c, path: message}]}]":                    "Node:status.conditions.message",
		"redaction: {keep: ['deploy:spec.a', spec.b]}\nextend: [{table: not_stored, columns: []}]\n": "deploy:spec.a spec.b",
	} {
		if got := strings.Join(loadText(t, text).Redaction.Keep, " "); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
		}
	}
}

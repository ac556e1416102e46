package manifest

import (
	"strings"
	"testing"
)

func TestErrorsQuoteNoValue(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: "
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: c\n    "
	for text, says := range map[string]string{
		"# s\n" + secret + "{password: *CANARY}}":         "document 1",
		"# s\n" + secret + "{password: !!int CANARY}}":    "document 1",
		"# s\n" + secret + "{null: CANARY}}":              "document 1",
		"# s\n" + secret + "{password: {{ CANARY }}}}":    "document 1",
		"# s\n" + secret + "{a: b}}\n--- CANARY\n":        "document",
		pod + "env: [{name: A, value: \"CANARY}]\n":       "line ",
		pod + "env: [{name: A, value: {CANARY: CANARY}}]": "spec.containers.env.value",
		pod + "ports: [{containerPort: 777777777777}]":    "containerPort",
		pod + "resources: {requests: {cpu: CANARY}}":      "quantities",
		pod + "image: i\nstatus: {startTime: CANARY}":     "Pod p",
		pod + "image: i\n  replicas: CANARY":              "spec.replicas",
	} {
		err := new(Set).Read(strings.NewReader(text), "default")
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "CANARY") || strings.Contains(err.Error(), "7777") {
			t.Errorf("%s\ngave %v, which should name %q and no value", text, err, says)
		}
	}
}

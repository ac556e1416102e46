package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

// yamlSyntax matches the messages of YAML's scanner, which are fixed texts.
var yamlSyntax = regexp.MustCompile(`yaml: (line \d+: [^\n]*)$`)

// withoutValues words a decoder's error by its place alone. Decoders quote what they
// cannot read, that may be a secret, and the message often ends up in a CI log.
func withoutValues(err error) error {
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the value of %s is not of the type %s", mismatch.Field, mismatch.Type)
	}
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrNumeric) || errors.Is(err, resource.ErrSuffix) {
		return errors.New("one of its quantities is not valid\nWrite them as Kubernetes does: 500m, 2, 512Mi, 12Gi.")
	}
	if syntax := yamlSyntax.FindStringSubmatch(err.Error()); syntax != nil {
		return errors.New(syntax[1])
	}
	return errors.New("it has a value that cannot be read\nQuote any value that starts with *, &, ! or {, and check it with 'kubectl apply --dry-run=client'.")
}

func unmarshal[T any](document []byte, into *T) error {
	return withoutValues(json.Unmarshal(document, into))
}

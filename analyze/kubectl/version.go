package kubectl

import (
	"encoding/json"

	"kubesnap/analyze/snapshot"
	"kubesnap/internal/jsonfield"
)

// InVersion returns an object as one of the version that its kind is served in. An event is converted.
// Anything else comes from a group that Kubernetes has retired, and is only given the new name.
func InVersion(o snapshot.Object, apiVersion string) []byte {
	if o.APIVersion == apiVersion {
		return o.JSON
	}
	if o.Kind.String() == "Event" {
		if event, err := decodeEvent(o.JSON); err == nil {
			event.APIVersion = apiVersion
			text, _ := json.Marshal(event)
			return text
		}
	}
	return jsonfield.Value(o.JSON).Replace(jsonfield.Quote(apiVersion), "apiVersion")
}

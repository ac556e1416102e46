package engine

import (
	"encoding/json"
	"fmt"
	"io"

	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// Cached keeps what compute returns in the disk cache, as JSON. That must depend only on the snapshots' objects,
// pods and nodes. The notices of its statements are dropped, since a second run would not give them.
func Cached[T any](e *Engine, name string, snapshots []*archive.Manifest, compute func() (T, error)) (result T, err error) {
	defer func(earlier int) { e.notices = e.notices[:earlier] }(len(e.notices))
	reads := []*schema.Table{schema.TableNamed("pods"), schema.TableNamed("nodes")}
	stored, err := e.deriver.Result(fmt.Sprintf("%s%q", name, e.siteLabels), reads, snapshots, func(out io.Writer) error {
		computed, err := compute()
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(computed)
	})
	if err == nil {
		err = json.Unmarshal(stored, &result)
	}
	return result, err
}

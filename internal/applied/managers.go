package applied

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"kubesnap/internal/jsonfield"
)

// manager is an entry of managedFields.
type manager struct {
	Manager, Operation, Subresource string
	// owns has the paths in the spec that it lists. Those that are true have nothing listed below them.
	owns map[Path]bool
}

type managers []manager

func managersOf(meta jsonfield.Value) (all managers) {
	for _, entry := range meta.At("managedFields").Items() {
		m := manager{owns: map[Path]bool{}}
		if spec := entry.At("fieldsV1", "f:spec"); spec != nil && json.Unmarshal(entry, &m) == nil {
			m.read("/spec", decodeTree(spec))
			all = append(all, m)
		}
	}
	return all
}

func (m manager) read(path Path, fields tree) {
	m.owns[path] = len(fields) == 0
	for key, below := range fields {
		members, _ := below.(tree)
		if name, isField := strings.CutPrefix(key, "f:"); isField {
			m.read(path.AppendToken(name), members)
		} else if item, isItem := strings.CutPrefix(key, "k:"); isItem {
			m.read(path.AppendToken(itemName(path, decodeTree([]byte(item)))), members)
		}
	}
}

func (m manager) serverSide() bool { return m.Operation == "Apply" }

// atomicField matches the objects that have one owner for all that is in them.
var atomicField = regexp.MustCompile(`(Ref|[sS]elector|/requiredDuringSchedulingIgnoredDuringExecution|/imagePullSecrets/[^/]*)$`)

func (m manager) has(path Path) bool {
	at, isWhole, _ := nearest(m.owns, path)
	// A custom resource's lists, such as a Rollout's containers, are owned whole.
	return at == path || isWhole && (atomicField.MatchString(string(at)) || mergeKeys[at.LastToken()] != "")
}

// main returns the manager that owns the most, which is the one that deploys the workload.
func (all managers) main() (main manager) {
	for _, m := range all {
		if m.Subresource == "" && len(m.owns) > len(main.owns) {
			main = m
		}
	}
	return main
}

// otherOwner names a manager of a field besides one, if there is any.
func (all managers) otherOwner(path Path, besides string) string {
	for _, m := range all {
		if (m.Manager != besides || m.Subresource != "") && m.has(path) {
			return m.Manager
		}
	}
	return ""
}

// record takes the fields that a manager owns to be those that it applied. One that has changed over to server-side apply may have two entries.
func (all managers) record(live tree, main manager) Record {
	own := slices.DeleteFunc(slices.Clone(all), func(m manager) bool { return m.Manager != main.Manager || m.Subresource != "" })
	isOwn := func(path Path) bool { return slices.ContainsFunc(own, func(m manager) bool { return m.has(path) }) }
	record := Record{By: main.Manager, ServerSide: slices.ContainsFunc(own, manager.serverSide), Others: map[Path]string{}, Shared: map[Path]string{}}
	for _, path := range fieldsOutside("", live, isOwn) {
		record.Others[path] = all.otherOwner(path, main.Manager)
	}
	if !record.ServerSide {
		return record
	}
	for path := range pathsIn(live) {
		other := all.otherOwner(path, main.Manager)
		if other != "" && slices.ContainsFunc(own, func(m manager) bool { return m.owns[path] }) {
			record.Shared[path] = other
		}
	}
	return record
}

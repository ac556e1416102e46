package applied

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
)

// tree is a decoded JSON object.
type tree = map[string]any

// Path is a JSON pointer in which an item of a list stands under its merge key: /spec/template/spec/containers/app/env/PORT.
type Path = jsontext.Pointer

// Dotted spells a path as messages do.
func Dotted(path Path) string { return strings.Join(slices.Collect(path.Tokens()), ".") }

func pathOf(names ...string) (path Path) {
	for _, name := range names {
		path = path.AppendToken(name)
	}
	return path
}

// mergeKeys has, for each list that is merged item by item, the field that names an item. Any other list is replaced whole.
var mergeKeys = func() map[string]string {
	keys := map[string]string{}
	for _, holder := range []reflect.Type{reflect.TypeFor[corev1.PodSpec](), reflect.TypeFor[corev1.Container]()} {
		for field := range holder.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys[name] = field.Tag.Get("patchMergeKey")
		}
	}
	return keys
}()

// isMergedList reports whether the value at a path is a list whose items have names.
func isMergedList(path Path, value any) bool {
	_, isList := value.([]any)
	return isList && mergeKeys[path.LastToken()] != ""
}

func itemName(list Path, item any) string {
	members, _ := item.(tree)
	key := members[mergeKeys[list.LastToken()]]
	if name, isText := key.(string); isText {
		return name
	}
	return fmt.Sprint(key)
}

// children yields the members of an object, or the items of a merged list.
func children(path Path, value any) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) {
		members, _ := value.(tree)
		names := make([]string, 0, 16) // Unlike slices.Sorted, this seldom allocates.
		for name := range members {
			names = append(names, name)
		}
		slices.Sort(names)
		for _, name := range names {
			if !yield(path.AppendToken(name), members[name]) {
				return
			}
		}
		if isMergedList(path, value) {
			for _, item := range value.([]any) {
				if !yield(path.AppendToken(itemName(path, item)), item) {
					return
				}
			}
		}
	}
}

// isLeaf reports whether a value has no children.
func isLeaf(path Path, value any) bool {
	members, _ := value.(tree)
	items, _ := value.([]any)
	return len(members) == 0 && (len(items) == 0 || !isMergedList(path, value))
}

// pathsIn returns those of all that an object has, but for nulls.
func pathsIn(object tree) map[Path]bool {
	paths := map[Path]bool{}
	var walk func(Path, any)
	walk = func(path Path, value any) {
		paths[path] = value != nil
		for below, child := range children(path, value) {
			walk(below, child)
		}
	}
	walk("", object)
	return paths
}

// fieldsOutside returns the values and the items of lists that an object has and that are not among some.
func fieldsOutside(path Path, value any, isAmong func(Path) bool) (outside []Path) {
	isList := isMergedList(path, value)
	if members, _ := value.(tree); len(members) == 0 && !isList && !isAmong(path) {
		return []Path{path}
	}
	for below, child := range children(path, value) {
		if isList && !isAmong(below) {
			outside = append(outside, below)
			continue
		}
		outside = append(outside, fieldsOutside(below, child, isAmong)...)
	}
	return outside
}

// without copies an object, less some of its fields and whatever that leaves empty.
func without(object tree, drops func(Path, any) bool) tree {
	var keep func(Path, any) any
	keep = func(path Path, value any) any {
		if path != "" && drops(path, value) {
			return nil
		}
		if isLeaf(path, value) {
			return value
		}
		members, items, isList := tree{}, []any(nil), isMergedList(path, value)
		for below, child := range children(path, value) {
			if kept := keep(below, child); kept != nil && isList {
				items = append(items, kept)
			} else if kept != nil {
				members[below.LastToken()] = kept
			}
		}
		switch {
		case items != nil:
			return items
		case len(members) > 0:
			return members
		}
		return nil
	}
	kept, _ := keep("", object).(tree)
	if kept == nil {
		return tree{}
	}
	return kept
}

// covers reports whether a path is at or below one of some.
func covers[T any](paths map[Path]T, path Path) bool {
	_, _, found := nearest(paths, path)
	return found
}

func nearest[T any](paths map[Path]T, path Path) (Path, T, bool) {
	for ; path != ""; path = path.Parent() {
		if value, found := paths[path]; found {
			return path, value, true
		}
	}
	return "", *new(T), false
}

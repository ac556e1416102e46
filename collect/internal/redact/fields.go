package redact

import (
	"slices"
	"strings"

	"kubesnap/internal/allowlist"
	"kubesnap/internal/config"
	"kubesnap/schema"
)

// scope says which strings at a place in an object are not free text, and so are not judged word by word.
type scope struct {
	// kept has the fields below this place that strict redaction stores, or that the config keeps. It may be nil.
	kept *fieldTree
	// typed is set where Kubernetes defines the fields, so that one that is called a name is a name.
	typed bool
}

// everything is the scope of what is read again, after its words have been judged.
var everything = scope{kept: &fieldTree{whole: true}}

// below returns the scope of the object or array under a key.
func (s scope) below(key []byte) scope {
	s.kept = s.kept.member(key)
	switch string(key) {
	case "annotations", "parameters", "volumeAttributes", "options", "data":
		s.typed = false
	case "names", "namespaces", "volumesInUse", "finalizers":
		if s.typed {
			return everything
		}
	// Custom resources embed these types of Kubernetes.
	case "containers", "initContainers", "volumes", "affinity", "topologySpreadConstraints", "ownerReferences", "involvedObject":
		s.typed = true
	default:
		s.typed = s.typed || hasSuffix(key, "Ref") || hasSuffix(key, "Refs")
	}
	return s
}

// alwaysTyped are keys that mean the same in every resource.
var alwaysTyped = []string{"apiVersion", "providerID", "volumeHandle"}

// keepsAsItIs judges the string under a key, or an element of an array if the key is nil.
func (s scope) keepsAsItIs(key []byte) bool {
	if key == nil {
		return s.kept.isWhole()
	}
	return s.typed && holdsReference(key) || s.kept.member(key).isWhole() || slices.Contains(alwaysTyped, string(key))
}

// holdsReference knows the keys under which Kubernetes puts names and ids.
func holdsReference(key []byte) bool {
	switch string(key) {
	case "name", "namespace", "uid", "key", "kind", "image", "hostname", "subdomain", "serviceAccount",
		"selfLink", "fieldPath", "server", "diskURI", "volumePath", "systemUUID", "holderIdentity":
		return true
	}
	return hasSuffix(key, "Name") || hasSuffix(key, "ID") || hasSuffix(key, "Revision") || hasSuffix(key, "Version")
}

// identity is kept of every kind, beside what the allow-list has.
var identity = []config.FieldPath{{"metadata", "generateName"}, {"metadata", "selfLink"}}

// scopeOf returns the scope of a whole object.
func (r *Redactor) scopeOf(of TypeMeta) scope {
	if known, ok := r.scopes[of]; ok {
		return known
	}
	kind := schema.KindOf(of.APIVersion, of.Kind)
	listed, _ := allowlist.ForKind(kind.String())
	paths := slices.Concat(pathsOf(listed), r.settings.KeptFields(kind), identity)
	if kind.Name == "PersistentVolume" { // An export is known by its server and its path, as other volumes are by their handles.
		paths = append(paths, config.FieldPath{"spec", "nfs"})
	}
	r.scopes[of] = scope{kept: newFieldTree(paths), typed: !strings.Contains(kind.Group, ".") || strings.HasSuffix(kind.Group, ".k8s.io")}
	return r.scopes[of]
}

func pathsOf(fields allowlist.Fields) (paths []config.FieldPath) {
	if fields == nil {
		return []config.FieldPath{{}}
	}
	for key, members := range fields {
		for _, path := range pathsOf(members) {
			paths = append(paths, append(config.FieldPath{key}, path...))
		}
	}
	return paths
}

// fieldTree is a set of paths. Nil is the empty set.
type fieldTree struct {
	// whole says that a path ends here, and so takes all that is below.
	whole bool
	// members are few enough that searching them beats hashing. other is for every key that they lack.
	members []fieldMember
	other   *fieldTree
}

type fieldMember struct {
	key   string
	below *fieldTree
}

func newFieldTree(paths []config.FieldPath) *fieldTree {
	tails := map[string][]config.FieldPath{}
	for _, path := range paths {
		if len(path) == 0 {
			return everything.kept
		}
		tails[path[0]] = append(tails[path[0]], path[1:])
	}
	tree := new(fieldTree)
	for key := range tails {
		if key == config.AnyKey {
			tree.other = newFieldTree(tails[key])
		} else {
			tree.members = append(tree.members, fieldMember{key, newFieldTree(slices.Concat(tails[key], tails[config.AnyKey]))})
		}
	}
	return tree
}

func (t *fieldTree) isWhole() bool { return t != nil && t.whole }

func (t *fieldTree) member(key []byte) *fieldTree {
	if t == nil || t.whole {
		return t
	}
	for _, member := range t.members {
		if member.key == string(key) {
			return member.below
		}
	}
	return t.other
}

// redactWords masks the words of a string that may be credentials. The key is nil for an element of an array.
func (r *Redactor) redactWords(text string, in place, key []byte) string {
	switch {
	case in == inLabels && !strings.ContainsAny(text, " :="), in == inMessage && schedulerMessage.MatchString(text), in == inExpression && selectsDevices(text):
		return text
	case string(key) == "image" && isImageReference(text) && referenceEnd(text, 0) == len(text):
		return text
	case isHex(text) && slices.ContainsFunc(words(string(key)), func(word string) bool { return slices.Contains(checksumWords, word) }):
		return text // A change of checksum/config is what restarts many workloads.
	}
	holdsNames := in == inMessage && messageOfNames.MatchString(text) || hasAnySuffix(strings.ToLower(string(key)), "name", "namespace", "uid")
	return r.maskUnknownWords(text, holdsNames)
}

var checksumWords = strings.Fields(`checksum hash sha digest commit revision`)

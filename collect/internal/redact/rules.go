package redact

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// place is what the keys above a value say about it. Rules go by key, not by
// kind and path, so they hold in pod templates and custom resources too.
type place uint8

const (
	anywhere place = iota
	// inNames is a map whose keys are the user's names for things, such as labels.
	inNames
	inAnnotations
	inEnv
	inEnvVariable
	inHeaders
	inHeader
	inManagedFields
	inTermination
)

// below returns the place of the object or array, opened by bracket, under a key.
func (p place) below(key []byte, bracket byte) place {
	if p == inEnv && bracket == '{' {
		return inEnvVariable
	}
	if p == inEnv || p == inHeaders {
		return p.element()
	}
	switch string(key) {
	case "labels", "matchLabels", "nodeLabels", "nodeSelector", "selector",
		"requests", "limits", "capacity", "allocatable", "allocatedResources", "overhead", "hard", "used":
		return inNames
	case "annotations":
		return inAnnotations
	case "env", "envs", "envVars":
		return inEnv
	case "httpHeaders", "headers":
		return inHeaders
	case "managedFields":
		return inManagedFields
	case "terminated":
		return inTermination
	}
	if hasSuffix(key, "Env") || hasSuffix(key, "Envs") || hasSuffix(key, "EnvVars") {
		return inEnv
	}
	return anywhere
}

// element returns the place of an array's elements.
func (p place) element() place {
	switch p {
	case inEnv:
		return inEnvVariable
	case inHeaders:
		return inHeader
	default:
		return p
	}
}

func hasSuffix(key []byte, suffix string) bool { return bytes.HasSuffix(key, []byte(suffix)) }

// applyMemberRules may mask the member that the output ends with, and reports
// whether to keep it.
func (r *Redactor) applyMemberRules(o *object, m member) (keep bool) {
	key, value := r.key(m), r.out[m.value:]
	mask := false
	switch o.in {
	case inNames:
		return true
	case inManagedFields:
		return slices.Contains([]string{"manager", "operation", "subresource", "time"}, string(key))
	case inAnnotations:
		if embedsManifest(key, value) {
			r.edits++
			return false
		}
	case inEnv:
		mask = !r.keepsVariable(string(key))
	case inHeaders:
		mask = true
	case inTermination:
		mask = string(key) == "message" && !r.keep.KeepTerminationMessages
	}
	switch string(key) {
	case "value":
		o.hasValue = true
	case "kind":
		o.hasKind = true
	}
	if mask && isScalar(value) || o.in != inEnv && isCredentialKey(key) && isScalar(value) && !isSwitch(unquoted(value)) {
		r.maskFrom(m.value)
	}
	return true
}

func (r *Redactor) applySiblingRules(o *object) {
	if o.hasValue && r.hidesValue(*o) {
		r.maskMember(o, "value")
	}
	// Operators carry whole Secrets inside their own resources.
	if o.hasKind && NeverStored(r.textOf(*o, "kind")) {
		for _, key := range []string{"data", "stringData", "binaryData"} {
			r.maskMember(o, key)
		}
	}
	if args := o.afterCommand; args != (scrubber{}) {
		inner := r.nested(r.valueOf(*o, "args"))
		if inner.next() == '[' && inner.array(anywhere, &args) == nil && inner.edits > 0 {
			r.setMember(o, "args", inner.out)
			r.edits++
		}
	}
}

// hidesValue judges a {name, value} pair.
func (r *Redactor) hidesValue(o object) bool {
	switch o.in {
	case inHeader:
		return true
	case inEnvVariable:
		return len(r.keep.KeepEnv) == 0 || !r.keepsVariable(r.textOf(o, "name"))
	default:
		return isCredentialKey([]byte(r.textOf(o, "name")))
	}
}

// NeverStored reports whether objects of a kind are credentials through and through.
func NeverStored(kind string) bool {
	return strings.EqualFold(kind, "Secret") || strings.EqualFold(kind, "ConfigMap")
}

func (r *Redactor) keepsVariable(name string) bool {
	return slices.ContainsFunc(r.keep.KeepEnv, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// maskAssignment takes NAME=value, as some resources list their variables.
func (r *Redactor) maskAssignment(text string) string {
	if name, value, _ := strings.Cut(text, "="); value != "" && !r.keepsVariable(name) {
		return name + "=" + Mask
	}
	return new(scrubber).text(text)
}

func embedsManifest(key, value []byte) bool {
	hasKey := func(name string) bool {
		return bytes.Contains(value, []byte(name+`\":`)) || bytes.Contains(value, []byte(name+":"))
	}
	// Some tools compress the copy that they keep, so only its key gives it away.
	return bytes.Contains(key, []byte("last-applied")) || hasSuffix(key, "/applied") || hasSuffix(key, "/original") ||
		bytes.Contains(value, []byte("apiVersion")) && hasKey("kind") && (hasKey("metadata") || hasKey("spec"))
}

// isScalar is true for a number, a boolean, or a string with something in it.
func isScalar(value []byte) bool {
	return value[0] != '{' && value[0] != '[' && value[0] != 'n' && string(value) != `""`
}

func unquoted(scalar []byte) string { return strings.Trim(string(scalar), `"`) }

const quotedMask = `"` + Mask + `"`

// maskFrom replaces the value that the output ends with.
func (r *Redactor) maskFrom(start int) {
	r.out = append(r.out[:start], quotedMask...)
	r.edits++
}

func (r *Redactor) maskMember(o *object, key string) {
	value := r.valueOf(*o, key)
	if value == nil || string(value) == `""` || string(value) == "null" {
		return
	}
	// In an env variable it is the last member, which is the cheap case.
	if last := r.members[len(r.members)-1]; string(r.key(last)) == key {
		r.members = r.members[:len(r.members)-1]
		r.maskFrom(last.value)
		r.addMember(o, last)
		return
	}
	r.setMember(o, key, []byte(quotedMask))
	r.edits++
}

package redact

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"kubesnap/schema"
)

// applyMemberRules may mask the member that the output ends with, and reports
// whether to keep it.
func (r *Redactor) applyMemberRules(o *object, m member) (keep bool) {
	key, value := r.key(m), r.out[m.value:]
	mask := false
	switch o.in {
	case inLabels, inAmounts:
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
	case inSecretData:
		mask = true
	case inCredential:
		// Whether a key is a reference depends on its siblings.
		mask = value[0] == '"' && string(key) != "key" && !isReferenceKey(key) && !isSwitch(unquoted(value))
	case inTermination:
		mask = string(key) == "message" && !r.settings.KeepTerminationMessages
	}
	switch string(key) {
	case "value":
		o.hasValue = true
	case "kind":
		o.hasKind = true
	}
	if isMaskable(value) && (mask || o.in != inEnv && isCredentialKey(key) && !isHarmless(o.in, key, value)) {
		r.maskFrom(m.value, maskFor(value))
	}
	return true
}

// isHarmless spares some scalars under a credential-like key: a switch, a count
// such as maxTokens, and an amount of a resource such as example.com/hsm-token.
func isHarmless(in place, key, value []byte) bool {
	if isSwitch(unquoted(value)) || value[0] != '"' && hasSuffix(key, "s") && !hasSuffix(key, "ss") {
		return true
	}
	if in == inAnnotations || !bytes.Contains(key, []byte("/")) {
		return false
	}
	_, err := resource.ParseQuantity(unquoted(value))
	return err == nil
}

func (r *Redactor) applySiblingRules(o *object) {
	if o.hasValue && r.hidesValue(*o) {
		r.maskMember(o, "value")
	}
	// With a name or a path beside it, it selects a key of a Secret.
	if o.in == inCredential && r.valueOf(*o, "name") == nil && r.valueOf(*o, "secretName") == nil && r.valueOf(*o, "path") == nil {
		r.maskMember(o, "key")
	}
	// Operators carry whole Secrets inside their own resources.
	if o.hasKind && schema.NeverStored(r.textOf(*o, "kind")) {
		for _, key := range []string{"data", "stringData", "binaryData"} {
			r.maskMember(o, key)
		}
	}
	if args := o.afterCommand; args != (scrubber{}) {
		inner := r.nested(r.valueOf(*o, "args"))
		if inner.next() == '[' && inner.array(inCommand, &args) == nil && inner.edits > 0 {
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
		return len(r.settings.KeepEnv) == 0 || !r.keepsVariable(r.textOf(o, "name"))
	default:
		name := r.textOf(o, "name") // A name that was masked may have been that of a credential.
		return (isCredentialKey([]byte(name)) || strings.Contains(name, Mask)) && !isSwitch(r.textOf(o, "value"))
	}
}

func (r *Redactor) keepsVariable(name string) bool {
	return slices.ContainsFunc(r.settings.KeepEnv, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// maskAssignment takes NAME=value, as some resources list their variables.
func (r *Redactor) maskAssignment(text string) string {
	switch name, value, _ := strings.Cut(text, "="); {
	case value == "":
		return r.maskUnknownWords(new(scrubber).text(text), false)
	case !r.keepsVariable(name):
		return name + "=" + Mask
	}
	return new(scrubber).text(text)
}

func embedsManifest(key, value []byte) bool {
	hasKey := func(name string) bool {
		return bytes.Contains(value, []byte(name+`\":`)) || bytes.Contains(value, []byte(name+":"))
	}
	return namesManifest(key) || bytes.Contains(value, []byte("apiVersion")) && hasKey("kind") && (hasKey("metadata") || hasKey("spec"))
}

// namesManifest judges an annotation's key. Some tools compress the copy that they keep, so only that gives it away.
func namesManifest(key []byte) bool {
	return bytes.Contains(key, []byte("last-applied")) || hasSuffix(key, "/applied") || hasSuffix(key, "/original")
}

// isMaskable is true for a number, or a string with something in it. A boolean hides nothing.
func isMaskable(value []byte) bool {
	return value[0] == '"' && len(value) > len(`""`) || value[0] == '-' || value[0]-'0' <= 9
}

func unquoted(scalar []byte) string { return strings.Trim(string(scalar), `"`) }

const quotedMask = `"` + Mask + `"`

// maskFor keeps a value's type, so that the object still decodes.
func maskFor(value []byte) string {
	if value[0] == '"' {
		return quotedMask
	}
	return "0"
}

// maskFrom replaces the value that the output ends with.
func (r *Redactor) maskFrom(start int, mask string) {
	r.out = append(r.out[:start], mask...)
	r.edits++
}

// maskMember masks a member's value, or every value within it.
func (r *Redactor) maskMember(o *object, key string) {
	value := r.valueOf(*o, key)
	if value == nil {
		return
	}
	if value[0] == '{' || value[0] == '[' {
		if inner := r.nested(value); inner.value(inSecretData) == nil {
			r.setMember(o, key, inner.out)
		} else { // It is nested too deeply to be read again.
			r.setMember(o, key, []byte(quotedMask))
		}
		r.edits++
		return
	}
	var mask string
	switch {
	case isMaskable(value) && o.in != inEnvVariable && o.in != inHeader:
		mask = maskFor(value)
	// Kubernetes types these as strings, even where YAML left them unquoted.
	case (o.in == inEnvVariable || o.in == inHeader) && string(value) != `""` && string(value) != "null":
		mask = quotedMask
	default:
		return
	}
	// In an env variable it is the last member, which is the cheap case.
	if last := r.members[len(r.members)-1]; string(r.key(last)) == key {
		r.members = r.members[:len(r.members)-1]
		r.maskFrom(last.value, mask)
		r.addMember(o, last)
		return
	}
	r.setMember(o, key, []byte(mask))
	r.edits++
}

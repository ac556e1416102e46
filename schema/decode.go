package schema

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"
)

// DecodePod decodes a stored pod as today's API would serve it: what older
// clusters kept in annotations is in its fields.
func DecodePod(stored []byte) (*corev1.Pod, error) {
	var pod corev1.Pod
	return &pod, decode(stored, &pod, func(o *object) {
		o.set("spec", "tolerations", o.tolerations())
		o.set("spec", "affinity", o.at("spec", "affinity").orAnnotation(o.metadata, affinityAnnotation))
		o.set("spec", "initContainers", initContainers(o.field))
		o.set("status", "initContainerStatuses", initStatuses(o.field))
	})
}

// DecodeNode decodes a stored node as today's API would serve it.
func DecodeNode(stored []byte) (*corev1.Node, error) {
	var node corev1.Node
	return &node, decode(stored, &node, func(o *object) {
		o.set("spec", "taints", o.taints())
		o.set("status", "capacity", o.capacity())
		o.set("status", "allocatable", o.allocatable())
	})
}

func decode[T corev1.Pod | corev1.Node](stored []byte, into *T, modernize func(*object)) error {
	o, err := new(Extractor).open(stored)
	if err != nil {
		return err
	}
	modernize(o)
	// The tables take an unquoted label value as text, so this must too.
	var arena fastjson.Arena
	for _, texts := range []field{o.metadata.at("labels"), o.metadata.at("annotations"), o.at("spec", "nodeSelector")} {
		texts.eachEntry(func(key string, value field) { texts.json.Set(key, arena.NewString(value.string())) })
	}
	if o.fault != nil {
		return o.fault
	}
	err = json.Unmarshal(appendJSON(nil, o.json), into)
	// A number among a container's args does not change where it can run.
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasSuffix(mistyped.Field, "args") {
		return nil
	}
	return err
}

func (o *object) set(section, key string, value field) {
	if !value.present() {
		return
	}
	if !o.at(section).present() {
		o.json.Set(section, new(fastjson.Arena).NewObject())
	}
	o.json.Get(section).Set(key, value.json)
}

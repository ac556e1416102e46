package schema

import (
	"encoding/json"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DecodePod decodes a stored pod as the current API would serve it: what older
// clusters kept in annotations is in its fields.
func DecodePod(stored []byte) (*corev1.Pod, error) {
	var pod corev1.Pod
	o, err := decode(stored, &pod, &pod.ObjectMeta)
	if err != nil {
		return nil, err
	}
	pod.Spec.NodeSelector = o.at("spec", "nodeSelector").stringMap()
	return &pod, errors.Join(
		decodeEmbedded(o.tolerations(), &pod.Spec.Tolerations),
		decodeEmbedded(o.at("spec", "affinity").orAnnotation(o.metadata, affinityAnnotation), &pod.Spec.Affinity),
		decodeEmbedded(initContainers(o.field), &pod.Spec.InitContainers),
		decodeEmbedded(initStatuses(o.field), &pod.Status.InitContainerStatuses),
		o.fault)
}

// DecodeNode decodes a stored node as the current API would serve it.
func DecodeNode(stored []byte) (*corev1.Node, error) {
	var node corev1.Node
	o, err := decode(stored, &node, &node.ObjectMeta)
	if err != nil {
		return nil, err
	}
	node.Status.Capacity, node.Status.Allocatable = o.capacity().resourceList(), o.allocatable().resourceList()
	return &node, errors.Join(decodeEmbedded(o.taints(), &node.Spec.Taints), o.fault)
}

func decode[T corev1.Pod | corev1.Node](stored []byte, into *T, metadata *metav1.ObjectMeta) (*object, error) {
	o, err := openObject(parseDocument(stored))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(stored, into)
	// The tables take an unquoted value as text in these places, so this must too.
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		for _, place := range []string{"metadata.labels", "metadata.annotations", "spec.nodeSelector", ".args"} {
			if strings.Contains(mistyped.Field, place) {
				err = nil
			}
		}
	}
	metadata.Labels, metadata.Annotations = o.metadata.at("labels").stringMap(), o.metadata.at("annotations").stringMap()
	return o, err
}

// decodeEmbedded decodes a field only if it came from an annotation.
func decodeEmbedded[T any](f field, into *T) error {
	if !f.present() || f.document == f.in.document {
		return nil
	}
	return json.Unmarshal(f.json(), into)
}

func (f field) stringMap() map[string]string {
	if !f.present() {
		return nil
	}
	texts := map[string]string{}
	f.eachEntry(func(key string, value field) { texts[key] = value.string() })
	return texts
}

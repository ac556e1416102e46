package controller

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/schema"
)

// Difference says whether a workload's pods are to be replaced.
type Difference int

// The differences, the greater the more certain.
const (
	Unchanged Difference = iota
	// MaybeChanged is for templates that agree but for values that the snapshot masks.
	MaybeChanged
	Changed
)

// serverDefaults are the fields of a template that the API server or kubectl may have filled in.
var serverDefaults = strings.Fields(`imagePullPolicy terminationMessagePath terminationMessagePolicy dnsPolicy restartPolicy schedulerName
	securityContext terminationGracePeriodSeconds protocol serviceAccount timeoutSeconds periodSeconds successThreshold failureThreshold
	scheme path defaultMode apiVersion type volumeMode divisor expirationSeconds service kubectl.kubernetes.io/restartedAt`)

// TemplateChange compares the template as it should become with the live one.
func (w *Workload) TemplateChange() Difference {
	switch {
	case len(w.Resizes) > 0 || w.applied && w.live.template() == nil:
		return Changed
	case !w.applied:
		return Unchanged
	}
	return difference(canonical(w.object.template()), canonical(w.live.template()))
}

// canonical spells a template as the API server does, 0.5 as 500m.
func canonical(template []byte) (tree any) {
	if pod, err := schema.DecodePod(template); err == nil {
		text, _ := json.Marshal(corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec})
		_ = json.Unmarshal(text, &tree)
	}
	return tree
}

func difference(wanted, live any) (most Difference) {
	switch live := live.(type) {
	case map[string]any:
		members, _ := wanted.(map[string]any)
		for key, value := range live {
			if _, set := members[key]; set || !slices.Contains(serverDefaults, key) {
				most = max(most, difference(members[key], value))
			}
		}
		for key, value := range members {
			if _, set := live[key]; !set && !reflect.DeepEqual(value, map[string]any{}) {
				return Changed
			}
		}
		return most
	case []any:
		items, _ := wanted.([]any)
		if len(items) != len(live) {
			return Changed
		}
		for i := range live {
			most = max(most, difference(items[i], live[i]))
		}
		return most
	case string:
		if strings.Contains(live, schema.Redacted) && wanted != nil {
			return MaybeChanged
		}
	}
	if !reflect.DeepEqual(wanted, live) {
		return Changed
	}
	return Unchanged
}

// Package decode reads stored pods and nodes into what a simulation needs of them.
package decode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/jsonfield"
	"kubesnap/internal/simulate/admission"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/schema"
)

// Pods decodes each distinct shape, and each distinct set of labels, once. Its zero value is ready for one goroutine.
type Pods struct {
	specs  map[string]*cluster.Spec
	labels map[string]map[string]string
	lists  map[string]corev1.ResourceList
	parser fastjson.Parser
}

// Complete gives pods that have their names and nodes what their row of pod_shapes says.
func (d *Pods) Complete(pods []*cluster.Pod, shape, circumstances string) error {
	if d.specs == nil {
		d.specs, d.labels, d.lists = map[string]*cluster.Spec{}, map[string]map[string]string{}, map[string]corev1.ResourceList{}
	}
	spec, err := d.spec(shape)
	root, parseErr := d.parser.Parse(circumstances)
	if err = cmp.Or(err, parseErr); err != nil {
		return err
	}
	meta, status := root.Get("metadata"), root.Get("status")
	labels, traits, deviceClaims, volumes := d.labelsOf(meta.Get("labels")), traitsOf(root), deviceClaimsOf(status), root.GetArray("spec", "volumes")
	controller, owner := controllerOf(meta)
	phase, nominated := corev1.PodPhase(status.GetStringBytes("phase")), jsonfield.Text(status.Get("nominatedNodeName"))
	deletion, ready := meta.Get("deletionTimestamp"), status.Get("conditions", "0")
	isReady := strings.EqualFold(jsonfield.Text(ready.Get("status")), "true")
	for _, pod := range pods {
		pod.Spec, pod.Labels, pod.Traits, pod.Controller, pod.Owner = spec, labels, traits, controller, owner
		pod.Claims, pod.DeviceClaims, pod.Nominated = claimsOf(pod.Name, volumes), deviceClaims, nominated
		pod.Finished, pod.Unstarted = phase == corev1.PodSucceeded || phase == corev1.PodFailed, phase == corev1.PodPending
		if pod.Terminating = len(deletion.GetStringBytes()) > 0; pod.Terminating {
			pod.PastGraceAt = seconds(deletion) + meta.GetInt64("deletionGracePeriodSeconds")
		}
		// A hand-written pod may have no conditions.
		pod.Ready = isReady || ready == nil && pod.NodeName != "" && !pod.Unstarted
	}
	return nil
}

func (d *Pods) spec(shape string) (*cluster.Spec, error) {
	if spec := d.specs[shape]; spec != nil {
		return spec, nil
	}
	pod, err := schema.DecodePod([]byte(shape))
	if err != nil {
		return nil, err
	}
	schema.DefaultResources(&pod.Spec)
	for _, container := range admission.Containers(&pod.Spec) {
		container.Resources.Requests, container.Resources.Limits = d.shared(container.Resources.Requests), d.shared(container.Resources.Limits)
	}
	if reason := pod.Status.Resize; reason != "" { // The condition's place before Kubernetes 1.33.
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Reason: string(reason)})
	}
	d.specs[shape] = cluster.NewSpec(pod)
	return d.specs[shape], nil
}

// shared returns the first list that was equal. Lists are most of a spec's memory, and few differ.
func (d *Pods) shared(list corev1.ResourceList) corev1.ResourceList {
	var entries []string
	for name, quantity := range list {
		entries = append(entries, string(name)+"="+quantity.String())
	}
	slices.Sort(entries)
	key := strings.Join(entries, "\n")
	if d.lists[key] == nil && len(list) > 0 {
		d.lists[key] = list
	}
	return d.lists[key]
}

func (d *Pods) labelsOf(labels *fastjson.Value) map[string]string {
	if labels == nil {
		return nil
	}
	text := labels.String()
	if d.labels[text] == nil {
		d.labels[text] = textsOf(labels)
	}
	return d.labels[text]
}

func textsOf(object *fastjson.Value) map[string]string {
	byKey := map[string]string{}
	object.GetObject().Visit(func(key []byte, value *fastjson.Value) { byKey[string(key)] = jsonfield.Text(value) })
	return byKey
}

func controllerOf(meta *fastjson.Value) (kind, name string) {
	for _, owner := range meta.GetArray("ownerReferences") {
		if owner.GetBool("controller") || kind == "" {
			kind, name = jsonfield.Text(owner.Get("kind")), jsonfield.Text(owner.Get("name"))
		}
	}
	source := jsonfield.Text(meta.Get("annotations", "kubernetes.io/config.source"))
	if source == "file" || source == "http" || meta.Exists("annotations", corev1.MirrorPodAnnotationKey) {
		kind = cluster.KindNode
	}
	return kind, name
}

func claimsOf(pod string, volumes []*fastjson.Value) (claims []string) {
	for _, volume := range volumes {
		if name := jsonfield.Text(volume.Get("persistentVolumeClaim", "claimName")); name != "" {
			claims = append(claims, name)
		} else if volume.GetObject("ephemeral") != nil {
			claims = append(claims, cluster.EphemeralClaimName(pod, jsonfield.Text(volume.Get("name"))))
		}
	}
	return claims
}

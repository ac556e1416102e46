// Package decode reads stored pods and nodes into what a simulation needs of them.
package decode

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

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
}

// Complete gives pods that have their names and nodes what their row of pod_shapes says.
func (d *Pods) Complete(pods []*cluster.Pod, shape, circumstances string) error {
	if d.specs == nil {
		d.specs, d.labels, d.lists = map[string]*cluster.Spec{}, map[string]map[string]string{}, map[string]corev1.ResourceList{}
	}
	spec, err := d.spec(shape)
	if err != nil {
		return err
	}
	root := jsonfield.Value(circumstances)
	meta, status := root.At("metadata"), root.At("status")
	labels, traits, volumes := d.labelsOf(meta.At("labels")), traitsOf(root), root.At("spec", "volumes").Items()
	controller, owner := controllerOf(circumstances, meta)
	phase := corev1.PodPhase(status.At("phase").Text())
	deletion, conditions := meta.At("deletionTimestamp"), status.At("conditions").Items()
	isReady, isTerminating := len(conditions) > 0 && strings.EqualFold(conditions[0].At("status").Text(), "true"), deletion.Text() != ""
	situation := cluster.Situation{
		Nominated: status.At("nominatedNodeName").Text(), VPAUpdates: meta.At("annotations", "vpaUpdates").Text(),
		DeviceClaims: deviceClaimsOf(status), ProtectedFor: protectionOf(root),
	}
	if isTerminating {
		grace, _ := strconv.ParseInt(meta.At("deletionGracePeriodSeconds").Text(), 10, 64)
		situation.PastGraceAt = seconds(deletion) + grace
	}
	var given, completed cluster.Pod
	for _, pod := range pods {
		if pod.Lineage != given.Lineage || pod.Situation != given.Situation {
			given, completed = *pod, cluster.Pod{Lineage: new(*pod.Lineage), Situation: new(situation)}
			completed.Controller, completed.Owner, completed.Message = controller, owner, pod.Message
			if controller == "" && pod.Workload.Kind != cluster.KindPod {
				completed.Controller = pod.Workload.Kind // Owners were once named in an annotation.
			}
		}
		pod.Lineage, pod.Situation = completed.Lineage, completed.Situation
		pod.Spec, pod.Labels, pod.Traits, pod.Claims = spec, labels, traits, claimsOf(pod.Name, volumes)
		pod.Finished, pod.Unstarted, pod.Terminating = phase == corev1.PodSucceeded || phase == corev1.PodFailed, phase == corev1.PodPending, isTerminating
		// A hand-written pod may have no conditions.
		pod.Ready = isReady || len(conditions) == 0 && pod.NodeName != "" && !pod.Unstarted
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

func (d *Pods) labelsOf(labels jsonfield.Value) map[string]string {
	if labels == nil {
		return nil
	}
	text := string(labels)
	if d.labels[text] == nil {
		d.labels[text] = labels.Texts()
	}
	return d.labels[text]
}

// controllerOf takes a static pod to be its node's, even in a dump without owner references.
func controllerOf(circumstances string, meta jsonfield.Value) (kind, name string) {
	kind, name = schema.ControllerOf([]byte(circumstances))
	source := meta.At("annotations", "kubernetes.io/config.source").Text()
	if source == "file" || source == "http" || meta.At("annotations", corev1.MirrorPodAnnotationKey) != nil {
		kind = cluster.KindNode
	}
	return kind, name
}

func claimsOf(pod string, volumes []jsonfield.Value) (claims []string) {
	for _, volume := range volumes {
		if name := volume.At("persistentVolumeClaim", "claimName").Text(); name != "" {
			claims = append(claims, name)
		} else if volume.At("ephemeral") != nil {
			claims = append(claims, cluster.EphemeralClaimName(pod, volume.At("name").Text()))
		}
	}
	return claims
}

func seconds(value jsonfield.Value) int64 {
	at, err := time.Parse(time.RFC3339, value.Text())
	if err != nil {
		return 0
	}
	return at.Unix()
}

// protectionOf returns the seconds of a do-not-disrupt annotation that has a duration. Karpenter ignores any other value but "true".
func protectionOf(pod jsonfield.Value) int32 {
	duration, _ := time.ParseDuration(pod.At("metadata", "annotations", cluster.DoNotDisruptAnnotation).Text())
	return int32(max(0, min(duration.Seconds(), math.MaxInt32)))
}

// promptFinalizers are removed as a matter of course.
var promptFinalizers = []string{"batch.kubernetes.io/job-tracking", "kueue.x-k8s.io/managed", "foregroundDeletion", "orphan"}

func traitsOf(pod jsonfield.Value) (traits cluster.Trait) {
	mark := func(has bool, trait cluster.Trait) {
		if has {
			traits |= trait
		}
	}
	annotations := pod.At("metadata", "annotations")
	safeToEvict, doNotDisrupt := annotations.At(cluster.SafeToEvictAnnotation).Text(), annotations.At(cluster.DoNotDisruptAnnotation).Text()
	mark(safeToEvict == "true", cluster.SafeToEvict)
	mark(safeToEvict == "false" || safeToEvict == "on-completion", cluster.NotSafeToEvict)
	mark(doNotDisrupt == "true" || protectionOf(pod) > 0, cluster.DoNotDisrupt)
	mark(annotations.At("vpaUpdates") != nil, cluster.RequestsAdjusted)
	mark(annotations.At("autopilot.gke.io/resource-adjustment") != nil, cluster.RequestsAdjusted|cluster.AutopilotAdjusted)
	mark(annotations.At("kubernetes.io/limit-ranger") != nil, cluster.LimitRangeDefaults)
	for _, finalizer := range pod.At("metadata", "finalizers").Items() {
		mark(!slices.Contains(promptFinalizers, finalizer.Text()), cluster.HasFinalizer)
	}
	expendable := annotations.At(cluster.SafeToEvictAnnotation + "-local-volumes").Text()
	for _, volume := range pod.At("spec", "volumes").Items() {
		emptyDir := volume.At("emptyDir")
		mark(emptyDir != nil, cluster.HasEmptyDir)
		if emptyDir != nil && emptyDir.At("medium").Text() != "Memory" || volume.At("hostPath") != nil {
			mark(!slices.Contains(strings.Split(expendable, ","), volume.At("name").Text()), cluster.HasLocalDisk)
		}
	}
	return traits
}

func deviceClaimsOf(status jsonfield.Value) (claims map[string]string) {
	made := status.At("resourceClaimStatuses").Items()
	if extended := status.At("extendedResourceClaimStatus"); extended != nil {
		made = append(slices.Clip(made), extended) // It has no entry in the spec, and so no name.
	}
	for _, claim := range made {
		if claims == nil {
			claims = map[string]string{}
		}
		claims[claim.At("name").Text()] = claim.At("resourceClaimName").Text()
	}
	return claims
}

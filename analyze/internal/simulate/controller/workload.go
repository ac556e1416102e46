// Package controller makes and ends pods as the controllers of workloads would.
package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"kubesnap/analyze/internal/simulate/admission"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/fact"
	"kubesnap/schema"
)

// controllerObject has the fields of all of ControllerKinds.
type controllerObject struct {
	Metadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Replicas    *int           `json:"replicas"`
		Template    jsontext.Value `json:"template"`
		JobTemplate struct {
			Spec struct {
				Template jsontext.Value `json:"template"`
			} `json:"spec"`
		} `json:"jobTemplate"`
		Strategy       appsv1.DeploymentStrategy       `json:"strategy"`
		ClaimTemplates []*corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
		Ordinals       struct {
			Start int `json:"start"`
		} `json:"ordinals"`
	} `json:"spec"`
	Status struct {
		UpdateRevision string `json:"updateRevision"`
	} `json:"status"`
}

func decodeObject(c *cluster.Controller) (*controllerObject, error) {
	var object controllerObject
	if err := json.Unmarshal(c.Object, &object); err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", c.Kind, c.Workload, err)
	}
	return &object, nil
}

// Workload is one that is to be changed.
type Workload struct {
	cluster.Workload
	// Replicas is how many it should have, and Resizes what they should ask for.
	Replicas int
	Resizes  []Resize

	cluster  *cluster.Cluster
	admitter *admission.Admitter
	// object is empty if the snapshot has only the pods.
	object *controllerObject
	// pods are its replicas now: bound before pending, and older before newer.
	pods []*cluster.Pod
	// model is what a new replica would be like.
	model *cluster.Pod
}

// Resize gives a container new requests.
type Resize struct {
	Container string
	Requests  corev1.ResourceList
}

// Load finds a workload's pods, and what a new one would be like.
func Load(c *cluster.Cluster, name cluster.Workload, admitter *admission.Admitter, caveats *fact.Caveats) (*Workload, error) {
	w := &Workload{Workload: name, cluster: c, admitter: admitter, object: &controllerObject{}}
	if i := slices.IndexFunc(c.Input.Controllers, func(other *cluster.Controller) bool { return other.Workload == name }); i >= 0 {
		var err error
		if w.object, err = decodeObject(c.Input.Controllers[i]); err != nil {
			return nil, err
		}
	}
	for _, pod := range c.PodsIn(name.Namespace) {
		if pod.BelongsTo(name) && !pod.Terminating && !pod.Deleted() {
			w.pods = append(w.pods, pod)
		}
	}
	slices.SortStableFunc(w.pods, func(a, b *cluster.Pod) int {
		return cmp.Or(cluster.TrueFirst(a.Bound(), b.Bound()), cmp.Compare(a.Created, b.Created))
	})
	w.Replicas = ptr.Deref(w.object.Spec.Replicas, len(w.pods))
	return w, w.findModel(caveats)
}

// DeclaresReplicas reports whether the workload has a number of replicas, as a Job has not.
func (w *Workload) DeclaresReplicas() bool {
	return w.Kind == cluster.KindDaemonSet || w.object.Spec.Replicas != nil
}

type label struct{ key, value string }

// findModel prefers a pod of the current revision to the template, because a
// pod has been through the cluster's own admission webhooks.
func (w *Workload) findModel(caveats *fact.Caveats) error {
	revision, err := w.currentRevision()
	if err != nil {
		return err
	}
	var newest *cluster.Pod
	for _, pod := range w.cluster.Input.Pods {
		if pod.BelongsTo(w.Workload) && (revision == label{} || pod.Labels[revision.key] == revision.value) &&
			(newest == nil || cmp.Or(cmp.Compare(pod.Created, newest.Created), cmp.Compare(pod.Name, newest.Name)) > 0) {
			newest = pod
		}
	}
	template := w.object.Spec.Template
	if len(template) == 0 {
		template = w.object.Spec.JobTemplate.Spec.Template
	}
	switch {
	// A CronJob's template may have changed since its last run, and no revision would tell.
	case newest != nil && (w.Kind != "CronJob" || len(template) == 0 || !newest.Finished):
		w.model = newest
	case len(template) == 0:
		return fmt.Errorf("%s %s has neither a pod nor a template in this snapshot", w.Kind, w.Workload)
	default:
		if w.model, err = w.podFromTemplate(template, revision, caveats); err != nil {
			return fmt.Errorf("reading the template of %s %s: %w", w.Kind, w.Workload, err)
		}
	}
	return nil
}

// currentRevision returns the label that pods of the workload's present template carry, if it is known.
func (w *Workload) currentRevision() (label, error) {
	if revision := w.object.Status.UpdateRevision; revision != "" {
		return label{appsv1.ControllerRevisionHashLabelKey, revision}, nil
	}
	var current label
	highest := 0
	for _, controller := range w.cluster.Input.Controllers {
		if w.Kind != cluster.KindDeployment || controller.Kind != cluster.KindReplicaSet || controller.Namespace != w.Namespace || !strings.HasPrefix(controller.Name, w.Name+"-") {
			continue
		}
		set, err := decodeObject(controller)
		if err != nil {
			return label{}, err
		}
		hash := set.Metadata.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		revision, _ := strconv.Atoi(set.Metadata.Annotations["deployment.kubernetes.io/revision"])
		if controller.Name == w.Name+"-"+hash && revision > highest {
			current, highest = label{appsv1.DefaultDeploymentUniqueLabelKey, hash}, revision
		}
	}
	return current, nil
}

func (w *Workload) podFromTemplate(template []byte, revision label, caveats *fact.Caveats) (*cluster.Pod, error) {
	pod, err := schema.DecodePod(template)
	if err != nil {
		return nil, err
	}
	if revision != (label{}) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, revision.key, revision.value)
	}
	caveats.Note(fact.TemplateUsed.Of(w.String()))
	w.admitter.Mutate(pod, caveats)
	model := &cluster.Pod{Namespace: w.Namespace, Name: w.Name, Workload: w.Workload, Spec: cluster.NewSpec(pod), Labels: pod.Labels, Controller: w.Kind, Only: pod.Spec.NodeName}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			model.Claims = append(model.Claims, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			model.Claims = append(model.Claims, cluster.EphemeralClaimName(model.Name, volume.Name))
		}
	}
	return model, nil
}

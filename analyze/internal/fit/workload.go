package fit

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

	"kubesnap/schema"
)

// Controller is an object that makes pods from a template, left undecoded until it is needed.
type Controller struct {
	Workload
	// Object is needed only if the name begins with that of a workload in the scenario.
	Object []byte
}

// ControllerKinds are the kinds that Input.Controllers takes.
var ControllerKinds = []schema.Kind{
	{Group: "apps", Name: kindDeployment}, {Group: "apps", Name: kindStatefulSet}, {Group: "apps", Name: kindDaemonSet},
	{Group: "apps", Name: kindReplicaSet}, {Group: "batch", Name: "Job"}, {Group: "batch", Name: "CronJob"},
}

const kindReplicaSet = "ReplicaSet"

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

func (c *Controller) decode() (*controllerObject, error) {
	var object controllerObject
	if err := json.Unmarshal(c.Object, &object); err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", c.Kind, c.Workload, err)
	}
	return &object, nil
}

// workload is one that a scenario changes.
type workload struct {
	Workload
	// object is empty if the snapshot has only the pods.
	object *controllerObject
	// pods are its replicas now: bound before pending, and older before newer.
	pods []*Pod
	// model is what a new replica would be like.
	model *Pod
	// replicas is how many it should have.
	replicas int
	scaled   bool
	resizes  []resize
}

func (c *Cluster) loadWorkload(name Workload, caveats *Caveats) (*workload, error) {
	w := &workload{Workload: name, object: &controllerObject{}}
	if i := slices.IndexFunc(c.input.Controllers, func(other *Controller) bool { return other.Workload == name }); i >= 0 {
		var err error
		if w.object, err = c.input.Controllers[i].decode(); err != nil {
			return nil, err
		}
	}
	for _, pod := range c.index.namespace(name.Namespace).pods {
		if pod.belongsTo(name) && !pod.terminating && !pod.deleted {
			w.pods = append(w.pods, pod)
		}
	}
	slices.SortStableFunc(w.pods, func(a, b *Pod) int {
		return cmp.Or(trueFirst(a.on != nil, b.on != nil), cmp.Compare(a.created, b.created))
	})
	w.replicas = valueOr(w.object.Spec.Replicas, len(w.pods))
	return w, c.findModel(w, caveats)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// findModel prefers a pod of the current revision to the template, because a
// pod has been through the cluster's own admission webhooks.
func (c *Cluster) findModel(w *workload, caveats *Caveats) error {
	revision, err := c.currentRevision(w)
	if err != nil {
		return err
	}
	var newest *Pod
	for _, pod := range c.input.Pods {
		if pod.belongsTo(w.Workload) && (revision == label{} || pod.labels[revision.key] == revision.value) &&
			(newest == nil || cmp.Or(cmp.Compare(pod.created, newest.created), cmp.Compare(pod.Name, newest.Name)) > 0) {
			newest = pod
		}
	}
	template := w.object.Spec.Template
	if len(template) == 0 {
		template = w.object.Spec.JobTemplate.Spec.Template
	}
	switch {
	// A CronJob's template may have changed since its last run, and no revision would tell.
	case newest != nil && (w.Kind != "CronJob" || len(template) == 0 || !newest.finished):
		w.model = newest
	case len(template) == 0:
		return fmt.Errorf("%s %s has neither a pod nor a template in this snapshot", w.Kind, w.Workload)
	default:
		if w.model, err = c.podFromTemplate(w, template, revision, caveats); err != nil {
			return fmt.Errorf("reading the template of %s %s: %w", w.Kind, w.Workload, err)
		}
	}
	return nil
}

// currentRevision returns the label that pods of the workload's present template carry, if it is known.
func (c *Cluster) currentRevision(w *workload) (label, error) {
	if revision := w.object.Status.UpdateRevision; revision != "" {
		return label{appsv1.ControllerRevisionHashLabelKey, revision}, nil
	}
	var current label
	highest := 0
	for _, controller := range c.input.Controllers {
		if w.Kind != kindDeployment || controller.Kind != kindReplicaSet || controller.Namespace != w.Namespace || !strings.HasPrefix(controller.Name, w.Name+"-") {
			continue
		}
		set, err := controller.decode()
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

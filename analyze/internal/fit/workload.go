package fit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubesnap/internal/human"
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
		Labels      map[string]string       `json:"labels"`
		Annotations map[string]string       `json:"annotations"`
		Owners      []metav1.OwnerReference `json:"ownerReferences"`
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

// kindNamed returns the kind that a word such as deploy stands for.
func kindNamed(word string, present []string) (string, bool) {
	word, _, _ = strings.Cut(strings.ToLower(word), ".")
	for _, r := range schema.Resources() {
		if (r.Kind.Name == kindPod || slices.Contains(ControllerKinds, r.Kind)) &&
			(word == strings.ToLower(r.Kind.Name) || word == r.Plural || slices.Contains(r.ShortNames, word)) {
			return r.Kind.Name, true
		}
	}
	for _, kind := range present {
		if lower := strings.ToLower(kind); word == lower || word == lower+"s" {
			return kind, true
		}
	}
	return "", false
}

// ErrNotFound says that nothing in the snapshot has the name that a user gave.
var ErrNotFound = errors.New("there is no")

// Find returns a test for the pods that a user names: by their own name, their
// owner's or their workload's.
func (c *Cluster) Find(ref Ref, namespaces []string) (func(*Pod) bool, error) {
	known := c.knownWorkloads()
	for _, pod := range c.input.Pods {
		known = append(known, Workload{kindPod, pod.Namespace, pod.Name})
		if pod.owner != "" {
			known = append(known, Workload{pod.controller, pod.Namespace, pod.owner})
		}
	}
	w, err := resolve(ref, namespaces, known)
	return func(pod *Pod) bool {
		return w == pod.Workload || w == Workload{kindPod, pod.Namespace, pod.Name} || w == Workload{pod.controller, pod.Namespace, pod.owner}
	}, err
}

// resolve finds the one workload that a user means, in some namespaces or in any.
func resolve(ref Ref, namespaces []string, known []Workload) (Workload, error) {
	present := map[string]bool{}
	for _, w := range known {
		present[w.Kind] = true
	}
	kinds := slices.Sorted(maps.Keys(present))
	kind, found := kindNamed(ref.Kind, kinds)
	if !found {
		return Workload{}, fmt.Errorf("%s: %s is not a kind of workload in this snapshot%s\nWrite it like deploy/NAME, sts/NAME or job/NAME, and give its namespace with -n.",
			ref, ref.Kind, strings.ToLower(human.DidYouMean(ref.Kind, append(kinds, "deploy"))))
	}
	var homes, elsewhere, names, namesakes []string
	for _, w := range known {
		here := len(namespaces) == 0 || slices.Contains(namespaces, w.Namespace)
		switch {
		case w.Kind == kind && w.Name == ref.Name && here:
			homes = appendNew(homes, w.Namespace)
		case w.Kind == kind && w.Name == ref.Name:
			elsewhere = appendNew(elsewhere, w.Namespace)
		case w.Name == ref.Name && here:
			namesakes = append(namesakes, strings.ToLower(w.Kind)+"/"+w.Name)
		case w.Kind == kind && here:
			names = append(names, w.Name)
		}
	}
	slices.Sort(homes)
	slices.Sort(elsewhere)
	slices.Sort(names)
	switch {
	case len(homes) == 1:
		return Workload{kind, homes[0], ref.Name}, nil
	case len(homes) > 1:
		return Workload{}, usagef("%s is in several namespaces: %s\nChoose one with -n.", ref, some(homes))
	case len(elsewhere) > 0:
		return Workload{}, fmt.Errorf("there is no %s in namespace %s; did you mean -n %s?", ref, strings.Join(namespaces, ", "), elsewhere[0])
	case len(namesakes) > 0:
		return Workload{}, fmt.Errorf("there is no %s in this snapshot; did you mean %s?", ref, slices.Min(namesakes))
	}
	return Workload{}, fmt.Errorf("%w %s in this snapshot%s", ErrNotFound, ref, human.DidYouMean(ref.Name, slices.Compact(names)))
}

// some lists names, or the first few of many.
func some(names []string) string {
	if len(names) > nodesListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:nodesListed], ", "), len(names)-nodesListed)
	}
	return strings.Join(names, ", ")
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

func (c *Cluster) knownWorkloads() []Workload {
	var known []Workload
	for _, pod := range c.input.Pods {
		if len(known) == 0 || known[len(known)-1] != pod.Workload {
			known = append(known, pod.Workload)
		}
	}
	for _, controller := range c.input.Controllers {
		known = append(known, controller.Workload)
	}
	return known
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
		if pod.Workload == name && !pod.terminating && !pod.deleted {
			w.pods = append(w.pods, pod)
		}
	}
	if owners := w.object.Metadata.Owners; len(w.pods) == 0 && len(owners) > 0 {
		if top := (Workload{owners[0].Kind, name.Namespace, owners[0].Name}); slices.Contains(c.knownWorkloads(), top) {
			return nil, fmt.Errorf("%s %s belongs to a %s\nName that instead: %s/%s", name.Kind, name, top.Kind, strings.ToLower(top.Kind), top.Name)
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
		if pod.Workload == w.Workload && (revision == label{} || pod.labels[revision.key] == revision.value) &&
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

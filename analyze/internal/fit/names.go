package fit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"kubesnap/internal/human"
	"kubesnap/schema"
)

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

// owners returns what the pod can be named by: itself, its direct owner, the
// Deployment behind that, and its workload, which may be an operator's resource
// above them all. Some may be the same or empty.
func (p *Pod) owners() [4]Workload {
	direct := Workload{p.controller, p.Namespace, p.owner}
	manager := direct
	if hash := p.labels[appsv1.DefaultDeploymentUniqueLabelKey]; p.controller == kindReplicaSet && hash != "" {
		manager = Workload{kindDeployment, p.Namespace, strings.TrimSuffix(p.owner, "-"+hash)}
	}
	return [...]Workload{{kindPod, p.Namespace, p.Name}, direct, manager, p.Workload}
}

func (p *Pod) belongsTo(w Workload) bool {
	if p.Namespace != w.Namespace {
		return false
	}
	owners := p.owners()
	return slices.Contains(owners[:], w)
}

func (c *Cluster) knownWorkloads() []Workload {
	known := map[Workload]bool{}
	for _, pod := range c.input.Pods {
		for _, owner := range pod.owners() {
			if owner.Name != "" {
				known[owner] = true
			}
		}
	}
	for _, controller := range c.input.Controllers {
		known[controller.Workload] = true
	}
	return slices.Collect(maps.Keys(known))
}

// Find returns a test for the pods that a user names: by their own name, or any owner's.
func (c *Cluster) Find(ref Ref, namespaces []string) (func(*Pod) bool, error) {
	w, err := resolve(ref, namespaces, c.knownWorkloads())
	return func(pod *Pod) bool { return pod.belongsTo(w) }, err
}

// managerOf returns the workload that has the replicas: for an operator's
// resource, the Deployment, StatefulSet or DaemonSet below it.
func (c *Cluster) managerOf(w Workload) (Workload, error) {
	found := w
	var names []string
	for _, pod := range c.index.namespace(w.Namespace).pods {
		manager := pod.owners()[2]
		if pod.Workload == w && slices.Contains([]string{kindDeployment, kindStatefulSet, kindDaemonSet}, manager.Kind) && w.Kind != kindReplicaSet {
			found, names = manager, appendNew(names, strings.ToLower(manager.Kind)+"/"+manager.Name)
		}
	}
	if len(names) > 1 {
		return w, human.Usagef("%s %s runs pods of several workloads\nName one of them: %s", w.Kind, w, some(names))
	}
	return found, nil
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
		return Workload{}, human.Usagef("%s is in several namespaces: %s\nChoose one with -n.", ref, some(homes))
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

package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
	"k8s.io/apimachinery/pkg/util/rand"
)

// owner names an object within a namespace. The zero value is no owner.
type owner struct {
	kind Kind
	name string
}

// controller returns the owner that manages the object, else its first owner.
func (o *object) controller() owner {
	var chosen field
	for reference := range o.metadata.at("ownerReferences").items() {
		if reference.at("controller").isTrue() {
			chosen = reference
			break
		}
		chosen = chosen.or(reference)
	}
	if !chosen.present() {
		chosen = chosen.orAnnotation(o.metadata, createdByAnnotation).at("reference")
	}
	apiVersion, name := chosen.at("apiVersion").string(), chosen.at("kind").string()
	if resource := ResourceOfKind(name); apiVersion == "" && resource.Plural != "" {
		return owner{resource.Kind, chosen.at("name").string()}
	}
	// In 2016 a reference could name a group without a version.
	if apiVersion == "extensions" || apiVersion == "apps" || apiVersion == "batch" {
		apiVersion += "/"
	}
	return owner{KindOf(apiVersion, name), chosen.at("name").string()}
}

// ControllerOf returns the kind and name of an object's direct owner, or empty strings. The JSON need only have the metadata.
func ControllerOf(stored []byte) (kind, name string) {
	o, err := openObject(parseDocument(stored))
	if err != nil {
		return "", ""
	}
	direct := o.controller()
	return direct.kind.Name, direct.name
}

// DeploymentOf returns the name of the Deployment that made a ReplicaSet, going by the
// pod-template-hash label of one of its pods, or "" if no Deployment would have named it so.
func DeploymentOf(replicaSet, podTemplateHash string) string {
	name, found := strings.CutSuffix(replicaSet, "-"+podTemplateHash)
	if !found { // From 1.8 to 1.11 the name held the hash in another spelling than the label.
		name, found = strings.CutSuffix(replicaSet, "-"+rand.SafeEncodeString(podTemplateHash))
	}
	if !found || podTemplateHash == "" {
		return ""
	}
	return name
}

// isGoBetween reports whether pods of this kind of owner may belong to a
// workload above it. A Deployment that an operator made is still the workload:
// it is what gets scaled, and what the workloads table holds.
func isGoBetween(kind Kind) bool {
	return slices.Contains(PodsAndOwners()[1:], kind)
}

// PodsAndOwners returns the kinds that the rows of the table pods depend on.
func PodsAndOwners() []Kind {
	return []Kind{podKind, replicaSetKind, jobKind, replicationControllerKind}
}

// isDaemon reports whether the pod belongs to its node, and so ends with it rather than moving.
func (p *pod) isDaemon() bool {
	// Other projects have DaemonSets too, such as OpenKruise. Any controller can use the annotation.
	kind := p.controller.kind
	return kind.Name == daemonSetKind.Name || kind == extendedReplicaSetKind || kind == broadcastJobKind ||
		p.annotation("cluster-autoscaler.kubernetes.io/daemonset-pod").equals("true")
}

var (
	deploymentConfigKind   = Kind{"apps.openshift.io", "DeploymentConfig"}
	broadcastJobKind       = Kind{"apps.kruise.io", "BroadcastJob"}
	extendedDaemonSetKind  = Kind{"datadoghq.com", "ExtendedDaemonSet"}
	extendedReplicaSetKind = Kind{"datadoghq.com", "ExtendedDaemonSetReplicaSet"}
)

// deploymentConfig reads the mark that OpenShift puts on a ReplicationController and its pods.
func (o *object) deploymentConfig() owner {
	return owner{deploymentConfigKind, o.annotation("openshift.io/deployment-config.name").string()}
}

// inferOwnerOf finds the owner of a pod's owner, for snapshots that do not hold the
// latter, from the way in which controllers name and mark what they make.
func (o *object) inferOwnerOf(direct owner) owner {
	at := strings.LastIndexByte(direct.name, '-')
	if at <= 0 {
		return owner{}
	}
	stem, suffix := direct.name[:at], direct.name[at+1:]
	switch direct.kind {
	case replicaSetKind:
		if name := DeploymentOf(direct.name, o.label("pod-template-hash").Text); name != "" {
			return owner{deploymentKind, name}
		}
		if hash, ok := lookup(o.labels(), "rollouts-pod-template-hash"); ok && hash == suffix {
			return owner{rolloutKind, stem}
		}
	case replicationControllerKind:
		if o.label("deploymentconfig").Text == stem {
			return owner{deploymentConfigKind, stem}
		}
		return o.deploymentConfig()
	case extendedReplicaSetKind:
		return owner{extendedDaemonSetKind, o.label("extendeddaemonset.datadoghq.com/name").Text}
	case jobKind:
		if o.isScheduledTime(suffix) {
			return owner{cronJobKind, stem}
		}
	}
	return owner{}
}

// maxCronJobAge bounds how long after its scheduled time a job still makes pods.
const maxCronJobAge = 30 * secondsPerDay

// isScheduledTime reports whether the end of the name of a pod's job is what a CronJob
// appends: the time in minutes since the epoch, or before Kubernetes 1.21 in seconds.
func (o *object) isScheduledTime(suffix string) bool {
	number, err := strconv.ParseInt(suffix, 10, 32)
	if err != nil || o.created.Int <= 0 {
		return false
	}
	isRecent := func(scheduled int64) bool {
		return o.created.Int-scheduled >= -60 && o.created.Int-scheduled < maxCronJobAge
	}
	// Scripts append seconds too, but seldom whole minutes. This label came with 1.27.
	return isRecent(60*number) || isRecent(number) && number%60 == 0 && o.label("batch.kubernetes.io/job-name").isNull()
}

// ownerIndex follows owners upward.
type ownerIndex struct {
	// stored has the owner of each go-between in the snapshot, which may have no name.
	// inferred has what pods tell of the owners of go-betweens.
	stored, inferred map[reference]owner
	// ofPods has the place in podOwners of each pod's owner. Any pod may turn out to own others, so it is
	// keyed by a hash, and holds no pointer for the garbage collector to follow.
	ofPods    map[xxh3.Uint128]int32
	podOwners []owner
	places    map[owner]int32
}

func newOwnerIndex() ownerIndex {
	return ownerIndex{stored: map[reference]owner{}, inferred: map[reference]owner{}, ofPods: map[xxh3.Uint128]int32{}, places: map[owner]int32{}}
}

func podHash(namespace, name string) xxh3.Uint128 {
	return xxh3.HashString128Seed(name, xxh3.HashString(namespace))
}

func (ix *ownerIndex) add(o *Object) {
	switch {
	case isGoBetween(o.Kind):
		ix.stored[reference{o.Namespace, owner{o.Kind, o.Name}}] = o.owner
	case o.Kind == podKind && o.owner.name != "":
		at, known := ix.places[o.owner]
		if !known {
			at, ix.podOwners = int32(len(ix.podOwners)), append(ix.podOwners, o.owner)
			ix.places[o.owner] = at
		}
		ix.ofPods[podHash(o.Namespace, o.Name)] = at
		if o.inferredOwner.name != "" {
			ix.inferred[reference{o.Namespace, o.owner}] = o.inferredOwner
		}
	}
}

func (ix *ownerIndex) ownerOf(r reference) owner {
	if r.kind == podKind {
		if at, owned := ix.ofPods[podHash(r.namespace, r.name)]; owned {
			return ix.podOwners[at]
		}
	}
	if above, stored := ix.stored[r]; stored {
		return above
	}
	return ix.inferred[r]
}

// Workload returns the top-level owner of a pod, a ReplicaSet or a Job, as far as that object alone shows it.
func (o *Object) Workload() (Kind, string) {
	index := newOwnerIndex()
	index.add(o)
	top := index.workloadOf(reference{o.Namespace, owner{o.Kind, o.Name}}, o.owner)
	return top.kind, top.name
}

// maxOwners ends a chain of owners that is a circle.
const maxOwners = 16

// workloadOf returns the top-level owner of a pod, which for a bare or static pod is itself.
func (ix *ownerIndex) workloadOf(pod reference, direct owner) owner {
	top, above := pod, direct
	for range maxOwners {
		if above.name == "" || above.kind == nodeKind {
			break
		}
		top.owner = above
		above = ix.ownerOf(top)
	}
	return top.owner
}

// WorkloadOfPod returns a stored pod's workload, as the table pods has it in a snapshot that lacks the pod's owners.
func WorkloadOfPod(stored []byte) (kind, name string) {
	pod, err := openObject(parseDocument(stored))
	if err != nil {
		return "", ""
	}
	direct := pod.controller()
	ix := ownerIndex{inferred: map[reference]owner{{owner: direct}: pod.inferOwnerOf(direct)}}
	top := ix.workloadOf(reference{owner: owner{podKind, pod.metadata.at("name").string()}}, direct)
	return top.kind.Name, strings.Clone(top.name)
}

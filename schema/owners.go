package schema

import (
	"strconv"
	"strings"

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
	if resource, known := builtIn(name); apiVersion == "" && known {
		return owner{resource.Kind, chosen.at("name").string()}
	}
	// In 2016 a reference could name a group without a version.
	if apiVersion == "extensions" || apiVersion == "apps" || apiVersion == "batch" {
		apiVersion += "/"
	}
	return owner{KindOf(apiVersion, name), chosen.at("name").string()}
}

func builtIn(kind string) (Resource, bool) {
	for _, resource := range resources {
		if resource.Kind.Name == kind {
			return resource, true
		}
	}
	return Resource{}, false
}

// isGoBetween reports whether pods of this kind of owner may belong to a
// workload above it. A Deployment that an operator made is still the workload:
// it is what gets scaled, and what the workloads table holds.
func isGoBetween(kind Kind) bool {
	return kind == replicaSetKind || kind == jobKind || kind == replicationControllerKind
}

// maxCronJobAge bounds how long after its scheduled time a job still makes pods.
const maxCronJobAge = 30 * secondsPerDay

// inferOwner finds the workload above an owner that the snapshot lacks, from
// the way in which controllers name what they make.
func inferOwner(direct owner, podLabels []string, podCreated int64) owner {
	at := strings.LastIndexByte(direct.name, '-')
	if at <= 0 {
		return direct
	}
	stem, suffix := direct.name[:at], direct.name[at+1:]
	switch direct.kind {
	case replicaSetKind:
		// From 1.8 to 1.11 the name held the hash in another spelling than the label.
		if hash, ok := lookup(podLabels, "pod-template-hash"); ok && (hash == suffix || rand.SafeEncodeString(hash) == suffix) {
			return owner{deploymentKind, stem}
		}
		if hash, ok := lookup(podLabels, "rollouts-pod-template-hash"); ok && hash == suffix {
			return owner{Kind{"argoproj.io", "Rollout"}, stem}
		}
	case jobKind:
		// A CronJob appends the scheduled time, in minutes since the epoch.
		minutes, err := strconv.ParseInt(suffix, 10, 32)
		if age := podCreated - 60*minutes; err == nil && podCreated > 0 && age >= -60 && age < maxCronJobAge {
			return owner{cronJobKind, stem}
		}
	}
	return direct
}

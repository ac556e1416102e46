package fit

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"kubesnap/internal/human"
)

// Scenario is a set of changes to try together. Its methods read them as the
// flags of what-if spell them.
type Scenario struct {
	// Namespaces is where to look for workloads; empty for anywhere.
	Namespaces []string

	losses    []loss
	loseEach  string
	scales    []scale
	resizes   []resize
	uncordons []string
	additions []addition
	max       *Ref
}

// Ref is a workload or a pod as a user names it.
type Ref struct{ Kind, Name string }

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// IsPod reports whether the reference is to a single pod.
func (r Ref) IsPod() bool {
	kind, _ := kindNamed(r.Kind, nil)
	return kind == kindPod
}

// The ways to group nodes for a loss.
const (
	byNode = "node"
	byZone = "zone"
	byPool = "pool"
	bySpot = "spot"
)

type loss struct{ by, name string }

type scale struct {
	Ref
	replicas int
}

type resize struct {
	Ref
	container string
	requests  corev1.ResourceList
}

type addition struct {
	like  string
	count int
}

// The largest counts that a scenario takes: beyond any cluster, and within memory.
const (
	mostReplicas   = 1_000_000
	mostAddedNodes = 10_000
)

// ParseRef reads KIND/NAME, or a bare NAME as a pod's.
func ParseRef(text string) (Ref, error) {
	kind, name, found := strings.Cut(text, "/")
	if !found {
		kind, name = "pod", text
	}
	if kind == "" || name == "" || strings.Contains(name, "/") {
		return Ref{}, human.Usagef("%q is not POD or KIND/NAME\nWrite it like deploy/checkout, and give its namespace with -n.", text)
	}
	return Ref{kind, name}, nil
}

func parseWorkload(text string) (Ref, bool) {
	ref, err := ParseRef(text)
	return ref, err == nil && strings.Contains(text, "/")
}

// Lose adds node=NAME, zone=Z, pool=P or spot. Names may be separated by commas.
func (s *Scenario) Lose(text string) error {
	by, names, _ := strings.Cut(text, "=")
	if text != bySpot && (names == "" || (by != byNode && by != byZone && by != byPool)) {
		return human.Usagef("--lose %s: not something that can be lost\nUse node=NAME, zone=ZONE, pool=POOL or spot.", text)
	}
	for name := range strings.SplitSeq(names, ",") {
		s.losses = append(s.losses, loss{by, name})
	}
	return nil
}

// LoseEach asks to lose every zone, pool or node in turn.
func (s *Scenario) LoseEach(by string) error {
	if by != byNode && by != byZone && by != byPool {
		return human.Usagef("--lose-each %s: use zone, pool or node", by)
	}
	if s.loseEach != "" {
		return human.Usagef("--lose-each takes one of zone, pool and node at a time")
	}
	s.loseEach = by
	return nil
}

// Scale adds KIND/NAME=N.
func (s *Scenario) Scale(text string) error {
	name, count, _ := strings.Cut(text, "=")
	ref, named := parseWorkload(name)
	// A sign would read as a change, and this is the total.
	replicas, err := strconv.ParseUint(count, 10, 31)
	if !named || err != nil || replicas > mostReplicas {
		return human.Usagef("--scale %s: not KIND/NAME=N with N from 0 to %d\nFor example: --scale deploy/checkout=10", text, mostReplicas)
	}
	s.scales = append(s.scales, scale{ref, int(replicas)})
	return nil
}

// Set adds KIND/NAME:CONTAINER:RESOURCE=QUANTITY, with more resources after commas.
func (s *Scenario) Set(text string) error {
	parts := strings.SplitN(text, ":", 3)
	ref, named := parseWorkload(parts[0])
	if !named || len(parts) < 3 || parts[1] == "" {
		return human.Usagef("--set %s: not KIND/NAME:CONTAINER:RESOURCE=QUANTITY\nFor example: --set deploy/checkout:app:memory=12Gi", text)
	}
	requests := corev1.ResourceList{}
	for assignment := range strings.SplitSeq(parts[2], ",") {
		name, value, _ := strings.Cut(assignment, "=")
		if name == "gpu" {
			name = string(resourceGPU)
		}
		if known := []string{"cpu", "memory", "gpu", "ephemeral-storage"}; !isContainerResource(corev1.ResourceName(name)) {
			return human.Usagef("--set %s: %q is not a resource%s\nUse %s, or a full name such as example.com/fpga.",
				text, name, human.DidYouMean(name, known), strings.Join(known, ", "))
		}
		quantity, ok := parseQuantity(value)
		if !ok {
			return human.Usagef("--set %s: %q is not a quantity\nWrite it as Kubernetes does: 500m, 2, 512Mi, 12Gi.", text, value)
		}
		requests[corev1.ResourceName(name)] = quantity
	}
	s.resizes = append(s.resizes, resize{ref, parts[1], requests})
	return nil
}

// parseQuantity refuses what the parser takes for zero, such as "Gi", and
// exponents so long that parsing them would not end.
func parseQuantity(text string) (resource.Quantity, bool) {
	exponent := strings.IndexAny(text, "eE")
	if !strings.ContainsAny(text, "0123456789") || (exponent >= 0 && len(text)-exponent > len("e+18")) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil && quantity.Sign() >= 0
}

func isContainerResource(name corev1.ResourceName) bool {
	return (isCommon(name) && name != corev1.ResourcePods) ||
		strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// Uncordon adds a node to uncordon.
func (s *Scenario) Uncordon(name string) error {
	s.uncordons = append(s.uncordons, name)
	return nil
}

// AddNodeLike adds NODE, or NODE=N for several.
func (s *Scenario) AddNodeLike(text string) error {
	name, number, counted := strings.Cut(text, "=")
	count, err := strconv.Atoi(number)
	if !counted {
		count, err = 1, nil
	}
	if err != nil || count < 1 || count > mostAddedNodes {
		return human.Usagef("--add-node-like %s: not NODE, or NODE=N with N from 1 to %d", text, mostAddedNodes)
	}
	s.additions = append(s.additions, addition{name, count})
	return nil
}

// Max asks how many more replicas of KIND/NAME fit.
func (s *Scenario) Max(text string) error {
	ref, named := parseWorkload(text)
	if !named {
		return human.Usagef("--max %s: not KIND/NAME\nFor example: --max deploy/checkout", text)
	}
	if s.max != nil {
		return human.Usagef("--max takes one workload at a time")
	}
	s.max = &ref
	return nil
}

// Workloads returns those that the scenario names. Without any, it does not
// need Input.Controllers or what follows it.
func (s *Scenario) Workloads() []Ref {
	var refs []Ref
	for _, change := range s.scales {
		refs = append(refs, change.Ref)
	}
	for _, change := range s.resizes {
		refs = append(refs, change.Ref)
	}
	if s.max != nil {
		refs = append(refs, *s.max)
	}
	return refs
}

func (s *Scenario) namesWorkloads() bool { return len(s.Workloads()) > 0 }

func (s *Scenario) losesNodes() bool { return len(s.losses) > 0 || s.loseEach != "" }

// Check refuses a scenario that asks nothing, or two things that have no one answer.
func (s *Scenario) Check() error {
	switch {
	case !s.namesWorkloads() && !s.losesNodes() && len(s.uncordons)+len(s.additions) == 0:
		return human.Usagef("what-if needs a change to try\nGive --lose, --lose-each, --scale, --set, --max, --uncordon or --add-node-like.")
	case s.max != nil && s.loseEach != "":
		return human.Usagef("--max and --lose-each cannot be combined\nUse --max with --lose, or --scale with --lose-each.")
	}
	return nil
}

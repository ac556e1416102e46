package whatif

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"kubesnap/analyze/internal/answer/clusterstate"
	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/simulate/cluster"
	"kubesnap/analyze/internal/simulate/controller"
	"kubesnap/analyze/internal/simulate/scenario"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Options holds changes as users write them.
type Options struct {
	Lose, LoseEach, Scale, Set, Uncordon, AddNodeLike, Max []string
}

// Parse reads the changes. Its workloads are as the user named them, until Compute finds them.
func (o Options) Parse() (*scenario.Scenario, error) {
	s := &scenario.Scenario{Uncordon: o.Uncordon}
	for _, option := range []struct {
		field  string
		values []string
		add    func(*scenario.Scenario, string) error
	}{
		{"Lose", o.Lose, addLoss}, {"LoseEach", o.LoseEach, setLoseEach}, {"Scale", o.Scale, addScale},
		{"Set", o.Set, addResize}, {"AddNodeLike", o.AddNodeLike, addNodes}, {"Max", o.Max, setMax},
	} {
		for _, text := range option.values {
			if err := option.add(s, text); err != nil {
				return nil, hint.BadOption(option.field, text, err)
			}
		}
	}
	return s, nil
}

// Check refuses a scenario that asks nothing, or two things that have no one answer.
func Check(s *scenario.Scenario) error {
	switch {
	case s.OnlyAddsRoom() && len(s.Uncordon)+len(s.Add) == 0:
		return hint.GiveChange.Add(human.Usagef("what-if needs a change to try"))
	case s.Max != nil && s.LoseEach != "":
		return hint.CombineOtherwise.Add(human.Usagef("counting the replicas that fit cannot be combined with losing each group in turn"))
	}
	return nil
}

var namedGroups = []scenario.GroupBy{scenario.ByNode, scenario.ByZone, scenario.ByPool}

// addLoss takes node=NAME, zone=Z, pool=P or spot. Names may be separated by commas.
func addLoss(s *scenario.Scenario, text string) error {
	by, names, _ := strings.Cut(text, "=")
	if text != string(scenario.BySpot) && (names == "" || !slices.Contains(namedGroups, scenario.GroupBy(by))) {
		return errors.New("not something that can be lost\nUse node=NAME, zone=ZONE, pool=POOL or spot.")
	}
	for name := range strings.SplitSeq(names, ",") {
		s.Lose = append(s.Lose, scenario.NodeGroup{By: scenario.GroupBy(by), Name: name})
	}
	return nil
}

func setLoseEach(s *scenario.Scenario, by string) error {
	if !slices.Contains(namedGroups, scenario.GroupBy(by)) || s.LoseEach != "" {
		return errors.New("use one of zone, pool or node at a time")
	}
	s.LoseEach = scenario.GroupBy(by)
	return nil
}

func parseWorkload(text string) (cluster.Workload, bool) {
	w, err := clusterstate.ParseName(text)
	return w, err == nil && strings.Contains(text, "/")
}

func addScale(s *scenario.Scenario, text string) error {
	name, count, _ := strings.Cut(text, "=")
	w, named := parseWorkload(name)
	// A sign would read as a change, and this is the total.
	replicas, err := strconv.ParseUint(count, 10, 31)
	if !named || err != nil || replicas > scenario.MostReplicas {
		return fmt.Errorf("not KIND/NAME=N with N from 0 to %d\nFor example: deploy/checkout=10", scenario.MostReplicas)
	}
	s.Scale = append(s.Scale, scenario.Scale{Workload: w, Replicas: int(replicas)})
	return nil
}

// addResize takes KIND/NAME:CONTAINER:RESOURCE=QUANTITY, with more resources after commas.
func addResize(s *scenario.Scenario, text string) error {
	parts := strings.SplitN(text, ":", 3)
	w, named := parseWorkload(parts[0])
	if !named || len(parts) < 3 || parts[1] == "" {
		return errors.New("not KIND/NAME:CONTAINER:RESOURCE=QUANTITY\nFor example: deploy/checkout:app:memory=12Gi")
	}
	requests := corev1.ResourceList{}
	for assignment := range strings.SplitSeq(parts[2], ",") {
		name, quantity, err := parseAssignment(assignment)
		if err != nil {
			return err
		}
		requests[name] = quantity
	}
	s.Resize = append(s.Resize, scenario.Resize{Workload: w, Resize: controller.Resize{Container: parts[1], Requests: requests}})
	return nil
}

// parseAssignment reads RESOURCE=QUANTITY.
func parseAssignment(text string) (corev1.ResourceName, resource.Quantity, error) {
	name, amount, _ := strings.Cut(text, "=")
	known := []string{"cpu", "memory", "gpu", "ephemeral-storage"}
	quantity, isQuantity := schema.ParseQuantity(amount)
	switch {
	case !slices.Contains(known, name) && !strings.Contains(name, "/") && !strings.HasPrefix(name, corev1.ResourceHugePagesPrefix):
		return "", quantity, fmt.Errorf("%q is not a resource%s\nUse %s, or a full name such as example.com/fpga.", name, human.DidYouMean(name, known), strings.Join(known, ", "))
	case !isQuantity:
		return "", quantity, fmt.Errorf("%q is not a quantity\nWrite it as Kubernetes does: 500m, 2, 512Mi, 12Gi.", amount)
	case name == measure.GPU.Name:
		name = measure.NvidiaGPU
	}
	return corev1.ResourceName(name), quantity, nil
}

// addNodes takes NODE, or NODE=N for several.
func addNodes(s *scenario.Scenario, text string) error {
	name, number, counted := strings.Cut(text, "=")
	count, err := strconv.Atoi(number)
	if !counted {
		count, err = 1, nil
	}
	if err != nil || count < 1 || count > scenario.MostAddedNodes {
		return fmt.Errorf("not NODE, or NODE=N with N from 1 to %d", scenario.MostAddedNodes)
	}
	s.Add = append(s.Add, scenario.Addition{Like: name, Count: count})
	return nil
}

func setMax(s *scenario.Scenario, text string) error {
	w, named := parseWorkload(text)
	switch {
	case !named:
		return errors.New("not KIND/NAME\nFor example: deploy/checkout")
	case s.Max != nil:
		return errors.New("give one workload at a time")
	}
	s.Max = &w
	return nil
}

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/testenv"
)

const (
	clustersPerControlPlane = 40
	// secondLook is how long a cluster at rest is watched before it counts as differing. A
	// controller that has yet to hear of an event cannot be told from one with nothing to do.
	secondLook = 15 * time.Second
)

// Each seed is a tiny cluster and a change, of which what-if is asked before it is really made.
// KUBESNAP_TEST_SEEDS=FIRST-LAST chooses others, and -artifacts keeps the snapshots and manifests.
func TestWhatIfMatchesARealCluster(t *testing.T) {
	first, last := testenv.Seeds(t, "1-40")
	for ; first <= last; first += clustersPerControlPlane {
		end := min(last, first+clustersPerControlPlane-1)
		t.Run(fmt.Sprint(first, "-", end), func(t *testing.T) { compareSeeds(t, first, end) })
	}
}

func compareSeeds(t *testing.T, first, last int) {
	plane := testenv.NewControlPlane(t)
	shared := newLiveNamespace(t, plane, "default")
	for name, value := range map[string]int{"last": -100, "low": -10, "middle": 10, "high": 100} {
		shared.send(http.MethodPost, "/apis/scheduling.k8s.io/v1/priorityclasses", fmt.Sprintf("{metadata: {name: %s}, value: %d}", name, value))
	}
	shared.send(http.MethodPost, "/apis/resource.k8s.io/v1/deviceclasses", "{metadata: {name: gpu}}")
	// A quota that was charged for a pod that never came is corrected only by a full count.
	if err := errors.Join(plane.StartScheduler(), plane.StartControllers("--resource-quota-sync-period", "10s")); err != nil {
		t.Fatal(err)
	}
	plane.PlayKubelets(t)
	admin := lab{plane, t}.admin()
	admin.archive = filepath.Join(t.ArtifactDir(), "archive")

	var built, finished sync.WaitGroup
	collected, cores := make(chan struct{}), make(chan struct{}, 2)
	defer finished.Wait()
	defer close(collected)
	for seed := first; seed <= last; seed++ {
		built.Add(1)
		finished.Go(func() {
			markBuilt := sync.OnceFunc(built.Done)
			defer markBuilt()
			kinds := strings.Fields(changeKinds[seed%len(changeKinds)])
			t.Run(fmt.Sprint(seed, "-", strings.Join(kinds, "-")), func(t *testing.T) {
				change := buildAndDraw(newLiveNamespace(t, plane, fmt.Sprint("seed", seed)), seed, kinds)
				markBuilt()
				<-collected
				asker := *admin
				asker.t = t
				change.compare(change.predict(&asker, cores), change.predict(&asker, cores, "--strict"))
			})
		})
	}
	built.Wait()
	admin.ok("collect")
}

func buildAndDraw(namespace liveNamespace, seed int, kinds []string) *realChange {
	c := &tinyCluster{liveNamespace: namespace, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), hasPriorities: slices.Contains(kinds, "preempt")}
	c.hasDevices = c.chance(25)
	c.build(slices.Equal(kinds, []string{"drain"}) && c.chance(25), slices.Equal(kinds, []string{"add"}) || c.chance(15))
	change := &realChange{tinyCluster: c}
	for _, kind := range kinds {
		change.draw(kind)
	}
	return change
}

type prediction struct {
	Passes        bool
	Drained       *bool
	Unplaced      int
	UnplacedWorst int `json:"unplaced_worst"`
	Pending       []struct {
		Namespace string
		Pods      int
	}
	Preempted    []struct{ Name string }
	NotEvaluated []string `json:"not_evaluated"`
	Summary      string
}

func (c *realChange) predict(u *user, cores chan struct{}, flags ...string) (p prediction) {
	cores <- struct{}{}
	defer func() { <-cores }()
	got := u.finish(u.command(slices.Concat([]string{"what-if", "-o", "json", "--top", "0", "-n", c.name}, c.args, flags)...))
	if err := json.Unmarshal([]byte(got.stdout), &p); err != nil || len(p.NotEvaluated) > 0 {
		c.t.Fatalf("what-if %v has no answer: %v\n%s", c.args, p.NotEvaluated, got.stderr)
	}
	// A change that only adds nodes asks about the other clusters' pending pods too.
	elsewhere := p.Unplaced
	for _, group := range p.Pending {
		if group.Namespace == c.name {
			elsewhere -= group.Pods
		}
	}
	p.Unplaced, p.UnplacedWorst = p.Unplaced-elsewhere, p.UnplacedWorst-elsewhere
	return p
}

// compare makes the change.
func (c *realChange) compare(plain, strict prediction) {
	before, missingBefore := c.pods(), map[*tinyWorkload]int{}
	for _, w := range c.workloads {
		missingBefore[w] = c.missing(w, before)
	}
	drained := c.make(strict.Drained != nil && *strict.Drained)
	var difference, actual string
	var since time.Time
	c.await("the outcome", func() bool {
		if c.awaitRest(); since.IsZero() {
			since = time.Now()
		}
		// Replicas that were missing already are not asked about, unless their workload is changed or nothing but nodes is added.
		after, least, most := c.pods(), 0, 0
		for _, w := range c.workloads {
			missing := c.missing(w, after)
			if most += missing; w.changed {
				least += missing
			} else if !c.hasPriorities { // Nor are victims.
				least += max(0, missing-missingBefore[w])
			}
		}
		actual = fmt.Sprintf("%d to %d unplaced, drained %t", least, most, drained)
		switch chancy := !strict.Passes && (strict.UnplacedWorst > strict.Unplaced || strict.UnplacedWorst == 0); {
		case strict.Passes && (least > 0 || !drained):
			difference = "a false yes under --strict"
		case c.exceedsQuota():
			difference, actual = "", actual+", over its quota"
		case least > strict.UnplacedWorst:
			difference = "more pods are unplaced than at worst"
		case drained && most < min(plain.Unplaced, strict.Unplaced): // A drain that hangs early displaces fewer.
			difference = "fewer pods are unplaced than at best"
		case strict.Drained != nil && drained != *strict.Drained && (drained || !chancy):
			difference = "the drain went otherwise"
		default:
			difference = c.compareVictims(plain, before, after)
		}
		return difference == "" || time.Since(since) > secondLook
	})
	c.t.Logf("devices %t, passes %t, %d to %d unplaced, %d preempted; really %s", c.hasDevices, strict.Passes, strict.Unplaced, strict.UnplacedWorst, len(plain.Preempted), actual)
	if difference != "" {
		c.t.Errorf("%s\nwhat-if -n %s %s\n%s\n%s\nbefore:\n%safter:\n%s", difference, c.name, strings.Join(c.args, " "), strict.Summary,
			strings.Join(c.created, "\n"), describePods(before), describePods(c.pods()))
	}
}

// compareVictims keeps to a single preemptor. Several race with each other's victims.
func (c *realChange) compareVictims(p prediction, before, after []corev1.Pod) string {
	if !c.hasPriorities || c.lost != nil || c.workloads[len(c.workloads)-1].replicas > 1 {
		return ""
	}
	var predicted, actual []string
	for _, victim := range p.Preempted {
		predicted = append(predicted, victim.Name)
	}
	for _, pod := range before {
		if !slices.ContainsFunc(after, func(other corev1.Pod) bool { return other.UID == pod.UID }) {
			actual = append(actual, pod.Name)
		}
	}
	if slices.Sort(predicted); !slices.Equal(predicted, actual) {
		return fmt.Sprintf("the victims are %v, not %v", actual, predicted)
	}
	return ""
}

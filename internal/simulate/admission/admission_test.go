package admission_test

import (
	"testing"

	"kubesnap/internal/simulate/admission"
	"kubesnap/internal/simulate/cluster"
	"kubesnap/internal/simulate/fact"
	"kubesnap/internal/testenv/minicluster"

	corev1 "k8s.io/api/core/v1"
)

func limitRange(item string) string {
	return `{kind: LimitRange, metadata: {namespace: ns, name: limits}, spec: {limits: [{` + item + `}]}}`
}

func TestNewPodsAreAdmittedAsTheAPIServerWould(t *testing.T) {
	const oneCore = `containers: [{name: app, resources: {requests: {cpu: "1"}}}]`
	const nothing = `containers: [{name: app}]`
	quota := minicluster.QuotaYAML
	for name, test := range map[string]struct {
		objects []string
		spec    string
		// Of five replicas, so many are admitted, each with so many millicores. The next is refused for that reason.
		admitted, milliCPU int64
		refused            fact.Kind
	}{
		"no policy": {nil, oneCore, 5, 1000, 0},
		"a limit without a request is the request": {nil, `containers: [{name: app, resources: {limits: {cpu: "2"}}}]`, 5, 2000, 0},
		"a quota counts the pods that run":         {[]string{quota(`hard: {requests.cpu: "4"}`), minicluster.PodYAML("old-1", "a1", "2")}, oneCore, 2, 1000, fact.QuotaExceeded},
		"a quota's own figure counts if higher":    {[]string{minicluster.With(quota(`hard: {cpu: "4"}`), `status: {used: {cpu: "3"}}`)}, oneCore, 1, 1000, fact.QuotaExceeded},
		"a quota on pods":                          {[]string{quota(`hard: {pods: "3"}`)}, nothing, 3, 0, fact.QuotaExceeded},
		"a quota on limits needs a limit":          {[]string{quota(`hard: {limits.cpu: "9"}`)}, oneCore, 0, 1000, fact.QuotaNeeds},
		"a quota out of scope":                     {[]string{quota(`hard: {pods: "1"}, scopes: [BestEffort]`)}, oneCore, 5, 1000, 0},
		"a LimitRange gives its default":           {[]string{limitRange(`type: Container, defaultRequest: {cpu: 300m}`), quota(`hard: {cpu: "1"}`)}, nothing, 3, 300, fact.QuotaExceeded},
		"a LimitRange has a minimum":               {[]string{limitRange(`type: Container, min: {cpu: "2"}`)}, oneCore, 0, 1000, fact.BelowLimitRange},
		"a LimitRange has a maximum":               {[]string{limitRange(`type: Container, max: {cpu: 500m}`)}, oneCore, 0, 1000, fact.AboveLimitRange},
		"a default limit is below the request":     {[]string{limitRange(`type: Container, default: {cpu: 500m}`)}, oneCore, 0, 1000, fact.RequestAboveLimit},
		"a LimitRange bounds the ratio":            {[]string{limitRange(`type: Container, default: {cpu: "3"}, maxLimitRequestRatio: {cpu: "2"}`)}, oneCore, 0, 1000, fact.AboveLimitRatio},
		"a RuntimeClass adds overhead":             {[]string{`{kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {cpu: 250m}}}`}, oneCore + ", runtimeClassName: kata", 5, 1250, 0},
		"a PriorityClass must exist":               {nil, oneCore + ", priorityClassName: gone", 0, 1000, fact.PriorityClassMissing},
	} {
		c := minicluster.ClusterOf(append(test.objects, minicluster.NodeYAML("a1", "64"))...)
		admitter := admission.New(c, "ns", &fact.Caveats{})
		template := minicluster.Decoded[corev1.Pod](minicluster.Must(minicluster.YAMLToJSON("{spec: {" + test.spec + "}}")))
		admitter.Mutate(template, nil)
		pod := &cluster.Pod{Lineage: &cluster.Lineage{Namespace: "ns"}, Situation: cluster.JustCreated, Spec: cluster.NewSpec(template)}
		var admitted int64
		var refusal cluster.Refusal
		for ; admitted < 5; admitted++ {
			refusal = admitter.Admit(pod)
			if refusal.Refused() {
				break
			}
		}
		var refused fact.Kind
		if refusal.Refused() {
			refused = c.RefusedGroup([]*cluster.Pod{pod}, refusal).Obstacles[0].Fact.Kind
		}
		if milliCPU := pod.Spec.Requests.Of(corev1.ResourceCPU); admitted != test.admitted || milliCPU != test.milliCPU || refused != test.refused {
			t.Errorf("%s: %d admitted with %dm, then refused for %d; want %+v", name, admitted, milliCPU, refused, test)
		}
	}
}

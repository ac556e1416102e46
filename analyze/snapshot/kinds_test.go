package snapshot

import (
	"strings"
	"testing"

	"kubesnap/internal/archive"
)

func TestFindKind(t *testing.T) {
	m := &archive.Manifest{Cluster: "c", Kinds: []archive.KindStatus{
		{Kind: "Pod", Outcome: archive.Collected},
		{Kind: "Event", Outcome: archive.Collected},
		{Kind: "Node", Outcome: archive.Forbidden, Detail: "no list right"},
		{Group: "apps", Kind: "Deployment", Outcome: archive.Collected},
		{Group: "batch", Kind: "Job", Outcome: archive.Collected},
		{Group: "batch.volcano.sh", Kind: "Job", Outcome: archive.Collected, Resource: "jobs", ShortNames: []string{"vcjob"}},
		{Group: "metrics.k8s.io", Kind: "PodMetrics", Outcome: archive.Collected},
		{Group: "cloud.google.com", Kind: "ComputeClass", Outcome: archive.NotServed},
		{Group: "kyverno.io", Kind: "Policy", Outcome: archive.Collected},
		{Group: "a.example", Kind: "Gateway", Outcome: archive.Collected},
		{Group: "b.example", Kind: "Gateway", Outcome: archive.Salvaged},
	}}
	for name, want := range map[string]string{
		"po": "Pod", "Pod": "Pod", "pods.v1.": "Pod", "events.events.k8s.io": "Event",
		"deploy": "Deployment.apps", "deployments.v1.apps": "Deployment.apps", "deployments.extensions": "Deployment.apps",
		"jobs": "Job.batch", "vcjob": "Job.batch.volcano.sh", "jobs.batch.volcano.sh": "Job.batch.volcano.sh",
		"podmetrics": "PodMetrics.metrics.k8s.io", "pods.metrics.k8s.io": "PodMetrics.metrics.k8s.io",
		"sc.storage": "StorageClass.storage.k8s.io", "policy.kyverno": "Policy.kyverno.io",
		"cc": "ComputeClass.cloud.google.com", "policies": "Policy.kyverno.io", "gateways.b.example": "Gateway.b.example",

		"gateways":  "gateways names several kinds",
		"nodes":     "Node",
		"ing":       "Ingress.networking.k8s.io",
		"polcies":   "polcies was not collected in the snapshot of c at 1970-01-01T00:00:00Z; did you mean policies?",
		"jobs.x.io": "jobs.x.io was not collected in the snapshot of c at 1970-01-01T00:00:00Z",
		"cm":        "cm: Secrets and ConfigMaps are never stored",
	} {
		found, err := FindKind(name, &archive.Manifest{Cluster: "older"}, m)
		got := found.Kind.String()
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), "\n")
		}
		if got != want {
			t.Errorf("%s\n got: %s\nwant: %s", name, got, want)
		}
	}
}

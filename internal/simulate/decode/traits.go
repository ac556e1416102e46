package decode

import (
	"slices"
	"strings"
	"time"

	"kubesnap/internal/jsonfield"
	"kubesnap/internal/simulate/cluster"
)

func seconds(value jsonfield.Value) int64 {
	at, err := time.Parse(time.RFC3339, value.Text())
	if err != nil {
		return 0
	}
	return at.Unix()
}

func traitsOf(pod jsonfield.Value) (traits cluster.Trait) {
	mark := func(has bool, trait cluster.Trait) {
		if has {
			traits |= trait
		}
	}
	annotations := pod.At("metadata", "annotations")
	safeToEvict, doNotDisrupt := annotations.At(cluster.SafeToEvictAnnotation).Text(), annotations.At(cluster.DoNotDisruptAnnotation).Text()
	mark(safeToEvict == "true", cluster.SafeToEvict)
	mark(safeToEvict == "false" || safeToEvict == "on-completion", cluster.NotSafeToEvict)
	mark(doNotDisrupt != "" && doNotDisrupt != "false", cluster.DoNotDisrupt)
	mark(annotations.At("vpaUpdates") != nil || annotations.At("autopilot.gke.io/resource-adjustment") != nil, cluster.RequestsAdjusted)
	mark(annotations.At("kubernetes.io/limit-ranger") != nil, cluster.LimitRangeDefaults)
	expendable := annotations.At(cluster.SafeToEvictAnnotation + "-local-volumes").Text()
	for _, volume := range pod.At("spec", "volumes").Items() {
		emptyDir := volume.At("emptyDir")
		mark(emptyDir != nil, cluster.HasEmptyDir)
		if emptyDir != nil && emptyDir.At("medium").Text() != "Memory" || volume.At("hostPath") != nil {
			mark(!slices.Contains(strings.Split(expendable, ","), volume.At("name").Text()), cluster.HasLocalDisk)
		}
	}
	return traits
}

func deviceClaimsOf(status jsonfield.Value) (claims map[string]string) {
	made := status.At("resourceClaimStatuses").Items()
	if extended := status.At("extendedResourceClaimStatus"); extended != nil {
		made = append(slices.Clip(made), extended) // It has no entry in the spec, and so no name.
	}
	for _, claim := range made {
		if claims == nil {
			claims = map[string]string{}
		}
		claims[claim.At("name").Text()] = claim.At("resourceClaimName").Text()
	}
	return claims
}

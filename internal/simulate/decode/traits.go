package decode

import (
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"kubesnap/internal/jsonfield"
	"kubesnap/internal/simulate/cluster"
)

func seconds(value *fastjson.Value) int64 {
	at, err := time.Parse(time.RFC3339, string(value.GetStringBytes()))
	if err != nil {
		return 0
	}
	return at.Unix()
}

func traitsOf(pod *fastjson.Value) (traits cluster.Trait) {
	mark := func(has bool, trait cluster.Trait) {
		if has {
			traits |= trait
		}
	}
	annotations := pod.Get("metadata", "annotations")
	safeToEvict, doNotDisrupt := jsonfield.Text(annotations.Get(cluster.SafeToEvictAnnotation)), jsonfield.Text(annotations.Get(cluster.DoNotDisruptAnnotation))
	mark(safeToEvict == "true", cluster.SafeToEvict)
	mark(safeToEvict == "false" || safeToEvict == "on-completion", cluster.NotSafeToEvict)
	mark(doNotDisrupt != "" && doNotDisrupt != "false", cluster.DoNotDisrupt)
	mark(annotations.Exists("vpaUpdates") || annotations.Exists("autopilot.gke.io/resource-adjustment"), cluster.RequestsAdjusted)
	mark(annotations.Exists("kubernetes.io/limit-ranger"), cluster.LimitRangeDefaults)
	expendable := jsonfield.Text(annotations.Get(cluster.SafeToEvictAnnotation + "-local-volumes"))
	for _, volume := range pod.GetArray("spec", "volumes") {
		emptyDir := volume.Get("emptyDir")
		mark(emptyDir != nil, cluster.HasEmptyDir)
		if emptyDir != nil && string(emptyDir.GetStringBytes("medium")) != "Memory" || volume.Exists("hostPath") {
			mark(!slices.Contains(strings.Split(expendable, ","), jsonfield.Text(volume.Get("name"))), cluster.HasLocalDisk)
		}
	}
	return traits
}

func deviceClaimsOf(status *fastjson.Value) (claims map[string]string) {
	made := status.GetArray("resourceClaimStatuses")
	if extended := status.Get("extendedResourceClaimStatus"); extended != nil {
		made = append(slices.Clip(made), extended) // It has no entry in the spec, and so no name.
	}
	for _, claim := range made {
		if claims == nil {
			claims = map[string]string{}
		}
		claims[jsonfield.Text(claim.Get("name"))] = jsonfield.Text(claim.Get("resourceClaimName"))
	}
	return claims
}

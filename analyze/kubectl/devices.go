package kubectl

import (
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
)

func attachmentCells(a *storagev1.VolumeAttachment, at clock) []any {
	return []any{a.Name, a.Spec.Attacher, ptr.Deref(a.Spec.Source.PersistentVolumeName, ""), a.Spec.NodeName, a.Status.Attached, at.age(a.CreationTimestamp)}
}

func csiDriverCells(driver *storagev1.CSIDriver, at clock) []any {
	spec, audiences, modes := driver.Spec, unset, []string{}
	for _, mode := range spec.VolumeLifecycleModes {
		modes = append(modes, string(mode))
	}
	if spec.TokenRequests != nil {
		var names []string
		for _, request := range spec.TokenRequests {
			names = append(names, request.Audience)
		}
		audiences = strings.Join(names, ",")
	}
	return []any{driver.Name, ptr.Deref(spec.AttachRequired, true), ptr.Deref(spec.PodInfoOnMount, false), ptr.Deref(spec.StorageCapacity, false),
		audiences, ptr.Deref(spec.RequiresRepublish, false), joinOrNone(modes), at.age(driver.CreationTimestamp)}
}

func sliceCells(slice *resourcev1.ResourceSlice, at clock) []any {
	return []any{slice.Name, ptr.Deref(slice.Spec.NodeName, ""), slice.Spec.Driver, slice.Spec.Pool.Name, at.age(slice.CreationTimestamp)}
}

func resourceClaimCells(claim *resourcev1.ResourceClaim, at clock) []any {
	var states []string
	if claim.DeletionTimestamp != nil {
		states = append(states, "deleted")
	}
	switch {
	case claim.Status.Allocation != nil && len(claim.Status.ReservedFor) > 0:
		states = append(states, "allocated", "reserved")
	case claim.Status.Allocation != nil:
		states = append(states, "allocated")
	case claim.DeletionTimestamp == nil:
		states = append(states, "pending")
	}
	return []any{claim.Name, strings.Join(states, ","), at.age(claim.CreationTimestamp)}
}

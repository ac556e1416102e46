package kubectl

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"kubesnap/internal/lists"

	corev1 "k8s.io/api/core/v1"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	resourcev1 "k8s.io/api/resource/v1"

	storagev1 "k8s.io/api/storage/v1"
)

func claimCells(claim *corev1.PersistentVolumeClaim, at clock) []any {
	var capacity, modes string
	if claim.Spec.VolumeName != "" {
		capacity, modes = claim.Status.Capacity.Storage().String(), accessModes(claim.Status.AccessModes)
	}
	return []any{claim.Name, phaseOf(claim.ObjectMeta, claim.Status.Phase), claim.Spec.VolumeName, capacity, modes,
		storageClassOf(claim.ObjectMeta, valueOr(claim.Spec.StorageClassName, "")), valueOr(claim.Spec.VolumeAttributesClassName, unset),
		at.age(claim.CreationTimestamp), valueOr(claim.Spec.VolumeMode, unset)}
}

func volumeCells(volume *corev1.PersistentVolume, at clock) []any {
	spec, claim := volume.Spec, ""
	if spec.ClaimRef != nil {
		claim = spec.ClaimRef.Namespace + "/" + spec.ClaimRef.Name
	}
	return []any{volume.Name, spec.Capacity.Storage(), accessModes(spec.AccessModes), spec.PersistentVolumeReclaimPolicy,
		phaseOf(volume.ObjectMeta, volume.Status.Phase), claim, storageClassOf(volume.ObjectMeta, spec.StorageClassName),
		valueOr(spec.VolumeAttributesClassName, unset), volume.Status.Reason, at.age(volume.CreationTimestamp), valueOr(spec.VolumeMode, unset)}
}

func phaseOf[Phase ~string](meta metav1.ObjectMeta, phase Phase) Phase {
	if meta.DeletionTimestamp != nil {
		return "Terminating"
	}
	return phase
}

func storageClassOf(meta metav1.ObjectMeta, field any) any {
	if class, annotated := meta.Annotations[corev1.BetaStorageClassAnnotation]; annotated {
		return class
	}
	return field
}

func accessModes(modes []corev1.PersistentVolumeAccessMode) string {
	var short []string
	for i, mode := range []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOncePod} {
		if slices.Contains(modes, mode) {
			short = append(short, []string{"RWO", "ROX", "RWX", "RWOP"}[i])
		}
	}
	return strings.Join(short, ",")
}

func storageClassCells(class *storagev1.StorageClass, at clock) []any {
	name := class.Name
	if class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" || class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true" {
		name += " (default)"
	}
	return []any{name, class.Provisioner, valueOr(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
		valueOr(class.VolumeBindingMode, storagev1.VolumeBindingImmediate), valueOr(class.AllowVolumeExpansion, false), at.age(class.CreationTimestamp)}
}

func csiNodeCells(node *storagev1.CSINode, at clock) []any {
	return []any{node.Name, len(node.Spec.Drivers), at.age(node.CreationTimestamp)}
}

func attachmentCells(a *storagev1.VolumeAttachment, at clock) []any {
	return []any{a.Name, a.Spec.Attacher, ptr.Deref(a.Spec.Source.PersistentVolumeName, ""), a.Spec.NodeName, a.Status.Attached, at.age(a.CreationTimestamp)}
}

func csiDriverCells(driver *storagev1.CSIDriver, at clock) []any {
	spec, audiences := driver.Spec, unset
	modes := lists.Map(spec.VolumeLifecycleModes, func(mode storagev1.VolumeLifecycleMode) string { return string(mode) })
	if spec.TokenRequests != nil {
		audiences = strings.Join(lists.Map(spec.TokenRequests, func(r storagev1.TokenRequest) string { return r.Audience }), ",")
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

package kubectl

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

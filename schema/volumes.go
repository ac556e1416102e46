package schema

var volumeClaimsTable = declare(Table{Name: "volume_claims", Doc: "One row per PersistentVolumeClaim.", Needs: []Kind{volumeClaimKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("claim")
		c.namespace()
		c.read("phase", asText, "status.phase", "Pending, Bound or Lost")
		c.add("storage_class", Text, "Name of its StorageClass", storageClass)
		c.read("volume_name", asText, "spec.volumeName", "Volume that it is bound to, as in volumes.name")
		c.read("storage_req", asQuantity, "spec.resources.requests.storage", "Bytes asked for")
		c.read("storage_cap", asQuantity, "status.capacity.storage", "Bytes given; NULL until it is bound")
		c.read("access_modes", asList, "spec.accessModes", "Access modes, such as ReadWriteOnce")
		c.creationTime()
		c.labels()
	})

var volumesTable = declare(Table{Name: "volumes", Doc: "One row per PersistentVolume.", Needs: []Kind{volumeKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("volume")
		c.read("phase", asText, "status.phase", "Available, Bound, Released or Failed")
		c.add("storage_class", Text, "Name of its StorageClass", storageClass)
		c.read("storage_cap", asQuantity, "spec.capacity.storage", "Size in bytes")
		c.read("claim_namespace", asText, "spec.claimRef.namespace", "Namespace of its claim")
		c.read("claim_name", asText, "spec.claimRef.name", "Name of its claim")
		c.read("claim_uid", asText, "spec.claimRef.uid", "Its claim, as in volume_claims.uid")
		c.read("reclaim_policy", asText, "spec.persistentVolumeReclaimPolicy", "Retain, Delete or Recycle")
		c.read("driver", asText, "spec.csi.driver", "CSI driver, if it has one")
		c.read("access_modes", asList, "spec.accessModes", "Access modes, such as ReadWriteOnce")
		c.read("node_affinity", asJSON, "spec.nodeAffinity.required", "Nodes that can reach it; NULL for all")
		c.creationTime()
		c.labels()
	})

// storageClass prefers the old annotation to the field, as Kubernetes does.
func storageClass(o *object) Value {
	return o.annotation("volume.beta.kubernetes.io/storage-class").or(o.at("spec", "storageClassName")).text()
}

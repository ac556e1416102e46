package schema

var volumeAttachmentsTable = declare(
	Table{Name: "volume_attachments", Doc: "One row per VolumeAttachment. Each counts against its node's limit, even once its pod has gone.", Needs: []Kind{volumeAttachmentKind}},
	wholeObject,
	func(c *columns[*object]) {
		c.identity("attachment")
		c.read("node_name", asText, "spec.nodeName", "Node that the volume is attached to")
		c.read("volume_name", asText, "spec.source.persistentVolumeName", "The volume, as in volumes.name; NULL for an inline one")
		c.read("driver", asText, "spec.attacher", "CSI driver that attaches it")
		c.read("is_attached", asFlag, "status.attached", "1 if it is attached")
		c.add("has_error", Integer, "1 if the last attempt to attach or detach it failed", func(o *object) Value {
			return flag(o.at("status", "attachError").or(o.at("status", "detachError")).present())
		})
		c.creationTime()
		c.read("deletion_ts", asTime, "metadata.deletionTimestamp", "When detaching began; NULL unless it is being deleted")
		c.labels()
	})

var csiDriversTable = declare(Table{Name: "csi_drivers", Doc: "One row per CSIDriver. It joins to volumes.driver by name.", Needs: []Kind{csiDriverKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("driver")
		c.add("requires_attach", Integer, "1 if its volumes must be attached to a node", func(o *object) Value {
			required := o.at("spec", "attachRequired")
			return flag(!required.present() || required.isTrue())
		})
		c.read("tracks_capacity", asFlag, "spec.storageCapacity", "1 if the scheduler heeds its rows of storage_capacities")
		c.read("lifecycle_modes", asList, "spec.volumeLifecycleModes", "Persistent, Ephemeral or both")
		c.creationTime()
		c.labels()
	})

var storageCapacitiesTable = declare(
	Table{Name: "storage_capacities", Doc: "One row per CSIStorageCapacity: room for new volumes of one class, on some nodes.", Needs: []Kind{storageCapacityKind}},
	wholeObject,
	func(c *columns[*object]) {
		c.identity("report")
		c.namespace()
		c.read("storage_class", asText, "storageClassName", "Name of the StorageClass")
		c.read("storage_free", asQuantity, "capacity", "Bytes that can still be provisioned; NULL if the driver does not say")
		c.read("max_volume_size", asQuantity, "maximumVolumeSize", "Largest volume that can be provisioned, in bytes; NULL if the driver does not say")
		c.read("node_topology", asJSON, "nodeTopology", "Label selector of the nodes that can reach it; NULL for none")
		c.creationTime()
		c.labels()
	})

// podVolume is the source of a volume: its one member beside its name.
type podVolume struct {
	field
	name       field
	sourceType string
}

var podVolumesTable = declare(Table{Name: "pod_volumes", Doc: "One row per volume of a pod.", Needs: needsPods, Parent: underPod, lenient: true},
	func(o *object, yield func(podVolume)) {
		for item := range o.at("spec", "volumes").items() {
			// The API server makes a volume without a source an emptyDir.
			volume := podVolume{field{in: o}, item.at("name"), "emptyDir"}
			item.eachEntry(func(key string, source field) {
				if key != "name" && source.present() {
					volume.field, volume.sourceType = source, key
				}
			})
			yield(volume)
		}
	},
	func(c *columns[podVolume]) {
		c.uid("pod_uid", "The pod, as in pods.uid")
		c.namespace()
		c.add("name", Text, "Name of the volume in the pod", func(v podVolume) Value { return v.name.text() })
		c.add("type", Text, "Its source, such as persistentVolumeClaim, ephemeral, emptyDir, hostPath or configMap", func(v podVolume) Value { return text(v.sourceType) })
		c.add("claim_name", Text, "Its claim, which joins to volume_claims by namespace and name; NULL if it has none", func(v podVolume) Value {
			if v.sourceType == "ephemeral" {
				return text(v.in.Name + "-" + v.name.string())
			}
			return v.at("claimName").text()
		})
		c.add("source", Text, "Name of its ConfigMap, Secret or CSI driver, or its path on the host", func(v podVolume) Value {
			if key, named := volumeSourceNames[v.sourceType]; named {
				return v.at(key).text()
			}
			return null
		})
		c.read("medium", asText, "medium", "Memory for an emptyDir that counts against the pod's memory; NULL for disk")
		c.read("size_limit", asQuantity, "sizeLimit", "Most bytes that an emptyDir may hold; NULL for no limit")
	})

var volumeSourceNames = map[string]string{"configMap": "name", "secret": "secretName", "csi": "driver", "hostPath": "path"}

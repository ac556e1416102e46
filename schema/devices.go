package schema

// Dynamic Resource Allocation, as resource.k8s.io serves it in v1, v1beta2 and v1beta1.

var deviceClassesTable = declare(Table{Name: "device_classes", Doc: "One row per DeviceClass.", Needs: []Kind{deviceClassKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("class")
		c.add("driver", Text, "Driver that its selectors require, as in devices.driver; NULL if they require none", func(o *object) Value {
			for _, expression := range celExpressions(o.at("spec", "selectors")).List {
				if driver := requiredDriver(expression); driver != "" {
					return text(driver)
				}
			}
			return null
		})
		c.read("extended_resource", asText, "spec.extendedResourceName", "Resource that it serves to pods without a claim, such as nvidia.com/gpu")
		c.add("selectors", TextList, "CEL expressions that its devices must all satisfy", func(o *object) Value { return celExpressions(o.at("spec", "selectors")) })
		c.creationTime()
		c.labels()
	})

func celExpressions(selectors field) Value { return selectors.textOfEach("cel", "expression") }

// device is the details of a device, which v1beta1 has under "basic".
type device struct {
	field
	name, slice field
}

var devicesTable = declare(
	Table{Name: "devices", Doc: "One row per device of a ResourceSlice. Only the highest generation of a pool is current.", Needs: []Kind{resourceSliceKind}},
	func(o *object, yield func(device)) {
		for item := range o.at("spec", "devices").items() {
			yield(device{item.at("basic").or(item), item.at("name"), o.at("spec")})
		}
	},
	func(c *columns[device]) {
		c.add("driver", Text, "Driver that offers it, such as gpu.nvidia.com", func(d device) Value { return d.slice.at("driver").text() })
		c.add("device_pool", Text, "Its pool, within the driver", func(d device) Value { return d.slice.at("pool", "name").text() })
		c.add("device", Text, "Its name, within the pool", func(d device) Value { return d.name.text() })
		c.add("pool_generation", BigInt, "Generation of the pool that the slice belongs to", func(d device) Value { return d.slice.at("pool", "generation").bigInt().or(bigInt(0)) })
		c.add("node_name", Text, "Node that has it; NULL unless it is local to one node", func(d device) Value {
			return d.slice.at("nodeName").text().or(d.at("nodeName").text())
		})
		c.name("slice_name", "Name of the ResourceSlice")
		c.add("pool_slices", BigInt, "Slices that this generation of the pool has when it is complete", func(d device) Value { return d.slice.at("pool", "resourceSliceCount").bigInt() })
		c.add("attributes", TextMap, "Attributes, as in attributes['productName']; a list is JSON", func(d device) Value {
			var pairs []string
			d.at("attributes").eachEntry(func(name string, attribute field) {
				// An attribute has one member, which is named for its type.
				attribute.eachEntry(func(_ string, value field) {
					if value.isList() {
						pairs = append(pairs, name, string(value.json()))
					} else if value.present() {
						pairs = append(pairs, name, value.string())
					}
				})
			})
			return textMap(pairs)
		})
		c.add("capacities", TextMap, "Capacities as quantities, as in capacities['memory']", func(d device) Value {
			var pairs []string
			d.at("capacity").eachEntry(func(name string, capacity field) { pairs = append(pairs, name, capacity.at("value").string()) })
			return textMap(pairs)
		})
		c.add("is_tainted", Integer, "1 if its slice gives it a NoSchedule or NoExecute taint", func(d device) Value {
			return flag(d.at("taints").find("effect", "NoSchedule").or(d.at("taints").find("effect", "NoExecute")).present())
		})
		c.read("is_shareable", asFlag, "allowMultipleAllocations", "1 if several claims can be allocated parts of it")
		c.add("is_partition", Integer, "1 if it draws on counters that other devices share, so that not all can be allocated at once",
			func(d device) Value { return flag(d.at("consumesCounters").length() > 0) })
	})

var (
	needsResourceClaims = []Kind{resourceClaimKind}
	underResourceClaim  = &Parent{"resource_claims", "claim_uid"}
)

var resourceClaimsTable = declare(Table{Name: "resource_claims", Doc: "One row per ResourceClaim.", Needs: needsResourceClaims}, wholeObject,
	func(c *columns[*object]) {
		c.identity("claim")
		c.namespace()
		c.add("is_allocated", Integer, "1 if devices have been allocated to it", func(o *object) Value { return flag(o.at("status", "allocation").present()) })
		c.add("reserved_for", TextList, "Uids of the pods, or other consumers, that may use it now", func(o *object) Value { return o.at("status", "reservedFor").textOfEach("uid") })
		c.creationTime()
		c.labels()
	})

func (c *columns[S]) resourceClaim() {
	c.uid("claim_uid", "The claim, as in resource_claims.uid")
	c.namespace()
	c.name("claim_name", "Name of the claim")
}

// deviceRequest is what a request asks for first. In v1beta1 that is the request itself.
type deviceRequest struct {
	field
	request field
}

func deviceRequestsAt(keys ...string) func(*object, func(deviceRequest)) {
	return func(o *object, yield func(deviceRequest)) {
		for request := range o.at(keys...).at("devices", "requests").items() {
			yield(deviceRequest{request.at("exactly").or(request.at("firstAvailable").first()).or(request), request})
		}
	}
}

func deviceRequestColumns(c *columns[deviceRequest]) {
	c.add("request", Text, "Name of the request", func(r deviceRequest) Value { return r.request.at("name").text() })
	c.read("device_class", asText, "deviceClassName", "Class of the devices, as in device_classes.name")
	c.add("device_count", BigInt, "Devices asked for; NULL for all that match", func(r deviceRequest) Value {
		if r.at("allocationMode").equals("All") {
			return null
		}
		return r.at("count").bigInt().or(bigInt(1))
	})
	c.read("is_admin_access", asFlag, "adminAccess", adminAccessDoc)
	c.add("selectors", TextList, "CEL expressions that the devices must satisfy, beside those of the class", func(r deviceRequest) Value { return celExpressions(r.at("selectors")) })
	c.add("alternatives", Integer, "Further alternatives that would do if this one cannot be had", func(r deviceRequest) Value {
		return integer(int64(max(0, r.request.at("firstAvailable").length()-1)))
	})
}

const adminAccessDoc = "1 for administrative access, which leaves a device free for others"

var deviceRequestsTable = declare(
	Table{Name: "device_requests", Doc: "One row per request of a ResourceClaim. Of several alternatives, it shows the first.", Needs: needsResourceClaims, Parent: underResourceClaim},
	deviceRequestsAt("spec"),
	func(c *columns[deviceRequest]) {
		c.resourceClaim()
		deviceRequestColumns(c)
	})

var deviceAllocationsTable = declare(
	Table{
		Name: "device_allocations", Doc: "One row per device allocated to a ResourceClaim. It joins to devices by driver, device_pool and device.",
		Needs: needsResourceClaims, Parent: underResourceClaim,
	},
	itemsAt("status", "allocation", "devices", "results"),
	func(c *columns[field]) {
		c.resourceClaim()
		c.read("request", asText, "request", "Request that it serves; REQUEST/ALTERNATIVE for one of several alternatives")
		c.read("driver", asText, "driver", "Driver of the device")
		c.read("device_pool", asText, "pool", "Its pool")
		c.read("device", asText, "device", "Its name")
		c.read("is_admin_access", asFlag, "adminAccess", adminAccessDoc)
		c.read("consumed_capacities", asMap, "consumedCapacity", "What it takes of a shareable device, as quantities")
	})

var resourceClaimTemplatesTable = declare(
	Table{
		Name: "resource_claim_templates", Doc: "One row per request of a ResourceClaimTemplate. Of several alternatives, it shows the first.",
		Needs: []Kind{resourceClaimTemplateKind},
	},
	deviceRequestsAt("spec", "spec"),
	func(c *columns[deviceRequest]) {
		c.identity("template")
		c.namespace()
		deviceRequestColumns(c)
	})

// podClaim is an item of spec.resourceClaims, or the claim that the scheduler made for extended resources.
type podClaim struct {
	field
	forExtendedResources bool
}

var podResourceClaimsTable = declare(
	Table{
		Name: "pod_resource_claims", Doc: "One row per ResourceClaim of a pod. It joins to device_requests and device_allocations by namespace and claim_name.",
		Needs: needsPods, Parent: underPod, lenient: true,
	},
	func(o *object, yield func(podClaim)) {
		for claim := range o.at("spec", "resourceClaims").items() {
			yield(podClaim{claim, false})
		}
		if claim := o.at("status", "extendedResourceClaimStatus"); claim.present() {
			yield(podClaim{claim, true})
		}
	},
	func(c *columns[podClaim]) {
		c.uid("pod_uid", "The pod, as in pods.uid")
		c.namespace()
		// Until Kubernetes 1.31, the names were under source.
		c.add("claim_name", Text, "Name of the claim; NULL until it has been made from the template", func(p podClaim) Value {
			made := p.in.at("status", "resourceClaimStatuses").find("name", p.at("name").string())
			return p.at("resourceClaimName").or(p.at("source", "resourceClaimName")).or(made.at("resourceClaimName")).text()
		})
		c.read("template_name", asText, "resourceClaimTemplateName|source.resourceClaimTemplateName", "Template that it is made from, as in resource_claim_templates.name")
		c.add("is_extended_resource", Integer, "1 if the scheduler made it for requests that pod_resources has too",
			func(p podClaim) Value { return flag(p.forExtendedResources) })
	})

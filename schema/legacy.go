package schema

// Until Kubernetes 1.6, these fields were JSON in annotations.
const (
	taintsAnnotation       = "scheduler.alpha.kubernetes.io/taints"
	tolerationsAnnotation  = "scheduler.alpha.kubernetes.io/tolerations"
	affinityAnnotation     = "scheduler.alpha.kubernetes.io/affinity"
	initAnnotation         = "pod.beta.kubernetes.io/init-containers"
	initStatusesAnnotation = "pod.beta.kubernetes.io/init-container-statuses"
	createdByAnnotation    = "kubernetes.io/created-by"
)

// orAnnotation falls back on the annotation that a field once was.
func (f field) orAnnotation(metadata field, key string) field {
	if f.present() {
		return f
	}
	annotation := metadata.at("annotations", key)
	if annotation.string() == "" {
		return f
	}
	embedded := parseDocument(annotation.bytes())
	if embedded == nil {
		annotation.reject("JSON")
		return f
	}
	return field{document: embedded, in: annotation.in}.child(root)
}

func (o *object) taints() field {
	return o.at("spec", "taints").orAnnotation(o.metadata, taintsAnnotation)
}

func (o *object) tolerations() field {
	return o.at("spec", "tolerations").orAnnotation(o.metadata, tolerationsAnnotation)
}

// initContainers takes a pod or a pod template.
func initContainers(pod field) field {
	return pod.at("spec", "initContainers").orAnnotation(pod.at("metadata"), initAnnotation)
}

func initStatuses(pod field) field {
	return pod.at("status", "initContainerStatuses").orAnnotation(pod.at("metadata"), initStatusesAnnotation)
}

// capacity was under spec in 2015.
func (o *object) capacity() field { return o.at("status", "capacity").or(o.at("spec", "capacity")) }

// allocatable defaults to capacity, as in the API server.
func (o *object) allocatable() field { return o.at("status", "allocatable").or(o.capacity()) }

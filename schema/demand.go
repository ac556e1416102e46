package schema

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	k8sresource "k8s.io/component-helpers/resource"
)

// demand is all that a pod or a pod template asks for.
type demand struct {
	// declared sums spec.containers as written; effective is what the scheduler reserves.
	declared, effective amounts
	// containers has the init containers, then the regular ones.
	containers []amounts
	resources  []resourceDemand
	qos        corev1.PodQOSClass
}

// amounts holds the requests, then the limits, of each of mainResources.
type amounts [6]Value

type resourceDemand struct {
	name           string
	request, limit Value
}

var mainResources = [3]struct {
	prefix string
	name   corev1.ResourceName
	unit   string
}{
	{"cpu", corev1.ResourceCPU, "cores"},
	{"gpu", gpuResource, "NVIDIA GPUs"},
	{"mem", corev1.ResourceMemory, "bytes of memory"},
}

func amountsOf(requests, limits corev1.ResourceList, absent Value) (a amounts) {
	for i, r := range mainResources {
		a[i] = amountOf(requests, r.name).or(absent)
		a[i+len(mainResources)] = amountOf(limits, r.name).or(absent)
	}
	return a
}

// amounts declares six columns, such as cpu_req to mem_lim.
func (c *columns[S]) amounts(requestSuffix, requestDoc, limitSuffix, limitDoc string, of func(S) *amounts) {
	for half, words := range [][2]string{{requestSuffix, requestDoc}, {limitSuffix, limitDoc}} {
		for i, r := range mainResources {
			c.add(r.prefix+words[0], Double, words[1]+", in "+r.unit, func(s S) Value { return of(s)[half*len(mainResources)+i] })
		}
	}
}

func (c *columns[S]) declaredAmounts(of func(S) *demand) {
	c.amounts("_req", "Sum of the regular containers' requests (NULL if none is set)",
		"_lim", "Sum of the regular containers' limits (NULL if none is set)",
		func(s S) *amounts { return &of(s).declared })
}

func (c *columns[S]) effectiveAmounts(per string, of func(S) *demand) {
	c.amounts("_eff", "What the scheduler reserves for "+per,
		"_eff_lim", "Effective limit of "+per+" (containers without one add 0)",
		func(s S) *amounts { return &of(s).effective })
}

// maxRememberedDemands bounds the memory of a dump in which no two pods are alike.
const maxRememberedDemands = 2048

// demandOf takes a pod or a pod template.
func demandOf(pod field) *demand {
	e := pod.in.extractor
	e.scratch = appendDemandKey(e.scratch[:0], pod)
	if known := e.demands[string(e.scratch)]; known != nil {
		return known
	}
	d := newDemand(resourceView(pod))
	if e.demands == nil || len(e.demands) == maxRememberedDemands {
		e.demands = map[string]*demand{}
	}
	if pod.in.fault == nil {
		e.demands[string(e.scratch)] = d
	}
	return d
}

// appendDemandKey must cover every field that resourceView reads.
func appendDemandKey(key []byte, pod field) []byte {
	add := func(f field, names ...string) {
		for _, name := range names {
			if member := f.at(name); member.present() {
				key = append(key, member.json()...)
			}
			key = append(key, ',')
		}
	}
	spec, status := pod.at("spec"), pod.at("status")
	for _, list := range [...]field{initContainers(pod), spec.at("containers"), initStatuses(pod), status.at("containerStatuses")} {
		for item := range list.items() {
			add(item, "name", "resources", "restartPolicy", "allocatedResources")
		}
		key = append(key, ';')
	}
	add(spec, "resources", "overhead")
	add(status, "resources", "allocatedResources")
	if len(spec.at("nodeName").bytes()) > 0 {
		key = append(key, "bound"...)
	}
	return append(key, resizeReason(status)...)
}

// resizeReason says why a resize waits. Before 1.33 it was status.resize.
func resizeReason(status field) []byte {
	return status.at("conditions").find("type", string(corev1.PodResizePending)).at("reason").or(status.at("resize")).bytes()
}

// resourceView holds just what Kubernetes' resource arithmetic reads. Decoding
// whole pods would take longer than all the rest of an import.
func resourceView(pod field) *corev1.Pod {
	spec, status := pod.at("spec"), pod.at("status")
	view := &corev1.Pod{Spec: corev1.PodSpec{
		InitContainers: containerViews(initContainers(pod)),
		Containers:     containerViews(spec.at("containers")),
		Resources:      spec.at("resources").requirements(),
		Overhead:       spec.at("overhead").resourceList(),
	}}
	// The scheduler heeds a resize only in pods that are bound.
	if spec.at("nodeName").string() != "" {
		view.Status = corev1.PodStatus{
			InitContainerStatuses: statusViews(initStatuses(pod)),
			ContainerStatuses:     statusViews(status.at("containerStatuses")),
			Resources:             status.at("resources").requirements(),
			AllocatedResources:    status.at("allocatedResources").resourceList(),
			Conditions:            []corev1.PodCondition{{Type: corev1.PodResizePending, Reason: string(resizeReason(status))}},
		}
	}
	return view
}

func (f field) requirements() *corev1.ResourceRequirements {
	if !f.present() {
		return nil
	}
	return &corev1.ResourceRequirements{Requests: f.at("requests").resourceList(), Limits: f.at("limits").resourceList()}
}

func containerViews(list field) (views []corev1.Container) {
	for item := range list.items() {
		view := corev1.Container{Name: item.at("name").string()}
		if asked := item.at("resources").requirements(); asked != nil {
			view.Resources = *asked
		}
		if isSidecar(item) {
			view.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		views = append(views, view)
	}
	return views
}

func isSidecar(initContainer field) bool { return initContainer.at("restartPolicy").equals("Always") }

func statusViews(list field) (views []corev1.ContainerStatus) {
	for item := range list.items() {
		views = append(views, corev1.ContainerStatus{
			Name:               item.at("name").string(),
			Resources:          item.at("resources").requirements(),
			AllocatedResources: item.at("allocatedResources").resourceList(),
		})
	}
	return views
}

func newDemand(pod *corev1.Pod) *demand {
	d := &demand{}
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		d.containers = append(d.containers, amountsOf(c.Resources.Requests, c.Resources.Limits, null))
		if i >= len(pod.Spec.InitContainers) {
			addTo(requests, c.Resources.Requests)
			addTo(limits, c.Resources.Limits)
		}
	}
	d.declared = amountsOf(requests, limits, null)

	DefaultResources(&pod.Spec)
	asScheduler := k8sresource.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	requests, limits = k8sresource.PodRequests(pod, asScheduler), k8sresource.PodLimits(pod, asScheduler)
	d.effective = amountsOf(requests, limits, double(0))
	for _, name := range resourceNames(requests, limits) {
		d.resources = append(d.resources, resourceDemand{string(name), amountOf(requests, name).or(double(0)), amountOf(limits, name).or(double(0))})
	}
	d.qos = qosClass(&pod.Spec)
	return d
}

func resourceNames(a, b corev1.ResourceList) []corev1.ResourceName {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

// qosClass is for pods whose status does not say. Kubernetes' own function is
// in a module that cannot be imported.
func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	var all []corev1.ResourceRequirements
	if k8sresource.IsPodLevelResourcesSet(&corev1.Pod{Spec: *spec}) {
		all = append(all, *spec.Resources)
	} else {
		for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			all = append(all, c.Resources)
		}
	}
	asksNothing, guaranteed := true, true
	for _, asked := range all {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := asked.Requests[name], asked.Limits[name]
			asksNothing = asksNothing && request.IsZero() && limit.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && request.Cmp(limit) == 0
		}
	}
	switch {
	case asksNothing:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	default:
		return corev1.PodQOSBurstable
	}
}

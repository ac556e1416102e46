package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"kubesnap/internal/simulate/fact"
)

const everyAddress = "0.0.0.0"

type hostPort struct {
	ip       string
	protocol corev1.Protocol
	port     int32
	taken    Refusal
}

func hostPortsOf(pod *corev1.PodSpec) []hostPort {
	var ports []hostPort
	sidecars := slices.DeleteFunc(slices.Clone(pod.InitContainers), func(c corev1.Container) bool { return !IsSidecar(c) })
	for _, container := range append(sidecars, pod.Containers...) {
		for _, declared := range container.Ports {
			port := hostPort{ip: cmp.Or(declared.HostIP, everyAddress), protocol: cmp.Or(declared.Protocol, corev1.ProtocolTCP), port: declared.HostPort}
			if pod.HostNetwork && port.port == 0 {
				port.port = declared.ContainerPort // The API server does this for pods, but not for templates.
			}
			if port.port > 0 {
				port.taken = Refuse(PortTaken, fact.PortTaken.Of(string(port.protocol)).Counting(int(port.port)))
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func checkPorts(wanted []hostPort, n *node) Refusal {
	for _, want := range wanted {
		for _, other := range n.pods {
			for _, used := range other.Spec.ports {
				if used.port == want.port && used.protocol == want.protocol && (used.ip == want.ip || used.ip == everyAddress || want.ip == everyAddress) {
					return want.taken
				}
			}
		}
	}
	return Refusal{}
}

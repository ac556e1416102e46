package schema

import "slices"

var servicesTable = declare(Table{Name: "services", Doc: "One row per Service.", Needs: []Kind{serviceKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("service")
		c.namespace()
		c.add("type", Text, "ClusterIP, NodePort, LoadBalancer or ExternalName", func(o *object) Value { return o.at("spec", "type").text().or(text("ClusterIP")) })
		c.read("cluster_ip", asText, "spec.clusterIP", "Address inside the cluster; None for a headless service")
		c.add("external_addresses", TextList, "Addresses and host names outside the cluster", func(o *object) Value {
			addresses := append(o.at("spec", "externalIPs").strings(), o.loadBalancerAddresses()...)
			if name := o.at("spec", "externalName").string(); name != "" {
				addresses = append(addresses, name)
			}
			return Value{Type: TextList, List: addresses}
		})
		c.add("ports", TextList, "Ports, such as 443/TCP", func(o *object) Value {
			ports := Value{Type: TextList}
			for port := range o.at("spec", "ports").items() {
				ports.List = append(ports.List, port.at("port").string()+"/"+port.at("protocol").text().or(text("TCP")).Text)
			}
			return ports
		})
		c.read("selector", asMap, "spec.selector", "Labels of the pods behind it; empty if it selects nothing")
		c.creationTime()
		c.labels()
	})

// servicePodsTable gets its rows while the pods are settled.
var servicePodsTable = &Table{
	Name: "service_pods", Doc: "One row per pod that a service's selector matches, ready or not. A service without a selector selects nothing.",
	Needs: []Kind{serviceKind, podKind}, Parent: &Parent{"services", "service_uid"},
	Columns: []Column{
		{"service_uid", Text, "The service, as in services.uid"},
		{"pod_uid", Text, "The pod, as in pods.uid"},
	},
}

var ingressesTable = declare(Table{Name: "ingresses", Doc: "One row per Ingress.", Needs: []Kind{ingressKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("ingress")
		c.namespace()
		c.add("ingress_class", Text, "Name of its IngressClass", func(o *object) Value {
			return o.at("spec", "ingressClassName").or(o.annotation("kubernetes.io/ingress.class")).text()
		})
		c.add("hosts", TextList, "Hosts that its rules name", func(o *object) Value { return o.at("spec", "rules").textOfEach("host") })
		c.add("service_names", TextList, "Services that it sends traffic to", ingressServices)
		c.add("external_addresses", TextList, "Addresses and host names of its load balancer", func(o *object) Value {
			return Value{Type: TextList, List: o.loadBalancerAddresses()}
		})
		c.add("has_tls", Integer, "1 if it terminates TLS", func(o *object) Value { return flag(o.at("spec", "tls").length() > 0) })
		c.creationTime()
		c.labels()
	})

func (o *object) loadBalancerAddresses() (addresses []string) {
	for ingress := range o.at("status", "loadBalancer", "ingress").items() {
		addresses = append(addresses, ingress.at("ip").or(ingress.at("hostname")).string())
	}
	return addresses
}

// ingressServices reads v1, and the backend and serviceName of v1beta1.
func ingressServices(o *object) Value {
	names := Value{Type: TextList}
	add := func(backend field) {
		if name := backend.at("service", "name").or(backend.at("serviceName")).string(); name != "" && !slices.Contains(names.List, name) {
			names.List = append(names.List, name)
		}
	}
	add(o.at("spec", "defaultBackend").or(o.at("spec", "backend")))
	for rule := range o.at("spec", "rules").items() {
		for path := range rule.at("http", "paths").items() {
			add(path.at("backend"))
		}
	}
	return names
}

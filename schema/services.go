package schema

var servicesTable = declare(Table{Name: "services", Doc: "One row per Service.", Needs: []Kind{serviceKind}}, wholeObject,
	func(c *columns[*object]) {
		c.identity("service")
		c.namespace()
		c.add("type", Text, "ClusterIP, NodePort, LoadBalancer or ExternalName", func(o *object) Value { return o.at("spec", "type").text().or(text("ClusterIP")) })
		c.read("cluster_ip", asText, "spec.clusterIP", "Address inside the cluster; None for a headless service")
		c.add("external_addresses", TextList, "Addresses and host names outside the cluster", func(o *object) Value {
			addresses := o.at("spec", "externalIPs").strings()
			for ingress := range o.at("status", "loadBalancer", "ingress").items() {
				addresses = append(addresses, ingress.at("ip").or(ingress.at("hostname")).string())
			}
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

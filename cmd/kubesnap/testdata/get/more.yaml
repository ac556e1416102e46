# What the incident lacks, so that every column of get has something to show.
anchors:
  - &meta {namespace: shop-x, creationTimestamp: "2026-01-01T00:00:00Z"}
  - &old {creationTimestamp: "2020-01-01T00:00:00Z"}
  - &template {metadata: {labels: {a: b}}, spec: {containers: [{name: one, image: i}, {name: two, image: j}]}}
  - &cpu {name: cpu, target: {type: AverageValue, averageValue: 500m}}
  - &deployment {apiVersion: apps/v1, kind: Deployment, name: d}
items:
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *meta, name: gated}
    spec: {containers: [{name: c, image: i}], readinessGates: [{conditionType: a.io/x}, {conditionType: a.io/y}]}
    status: {phase: Pending, podIP: 127.1.0.1, nominatedNodeName: general-a, conditions: [{type: a.io/x, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {<<: *old, name: master, labels: {node-role.kubernetes.io/control-plane: "", kubernetes.io/role: etcd}}
    status:
      conditions: [{type: Ready, status: Unknown}]
      addresses: [{type: ExternalIP, address: 127.2.0.1}, {type: InternalIP, address: 127.3.0.1}]
      nodeInfo: {osImage: Some Linux, kernelVersion: "6.1", containerRuntimeVersion: "containerd://2", kubeletVersion: v1.34.0}
  - {apiVersion: v1, kind: Node, metadata: {<<: *old, name: silent}}
  - apiVersion: v1
    kind: Service
    metadata: {<<: *meta, name: balanced}
    spec: {type: LoadBalancer, clusterIP: 127.96.1.1, externalIPs: [127.4.0.1], ports: [{port: 80, nodePort: 30080}, {port: 53, protocol: UDP}]}
    status: {loadBalancer: {ingress: [{hostname: lb.example}, {ip: 127.5.0.1}]}}
  - {apiVersion: v1, kind: Service, metadata: {<<: *meta, name: waiting}, spec: {type: LoadBalancer, clusterIP: 127.96.1.2, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Service, metadata: {<<: *meta, name: headless}, spec: {clusterIP: None, selector: {b: c, a: d}}}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {<<: *meta, name: many}
    spec: {ingressClassName: nginx, tls: [{}], rules: [{host: a}, {host: b}, {host: c}, {host: d}, {host: e}]}
    status: {loadBalancer: {ingress: [{ip: 127.5.0.2}]}}
  - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {<<: *meta, name: any}, spec: {}}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {<<: *meta, name: unbound}, spec: {storageClassName: fast}}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {<<: *old, name: leaving, deletionTimestamp: "2026-01-01T00:00:00Z"}
    spec: {capacity: {storage: 5G}, accessModes: [ReadWriteMany, ReadWriteOnce], volumeAttributesClassName: gold}
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {<<: *old, name: fast, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
    provisioner: example.com/disk
    allowVolumeExpansion: true
  - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {<<: *old, name: master}, spec: {drivers: [{name: d, nodeID: m}]}}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {<<: *old, name: sandbox}, handler: runsc}
  - {apiVersion: v1, kind: LimitRange, metadata: {<<: *meta, name: bounds}, spec: {}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {<<: *meta, name: q}, status: {hard: {limits.cpu: "2", pods: "5"}, used: {pods: "1"}}}
  - {apiVersion: v1, kind: ReplicationController, metadata: {<<: *meta, name: old}, spec: {replicas: 2, template: *template}, status: {replicas: 1}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {<<: *meta, name: queue, deletionTimestamp: "2026-01-01T00:00:00Z"}
    spec: {parallelism: 3, template: *template}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {<<: *meta, name: paused}
    spec: {schedule: "@daily", timeZone: Etc/UTC, suspend: true, jobTemplate: {spec: {template: *template}}}
    status: {lastScheduleTime: "2026-01-02T00:00:00Z", active: [{name: j}]}
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {<<: *meta, name: one}, spec: {maxUnavailable: 1}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {<<: *meta, name: three}
    spec:
      scaleTargetRef: *deployment
      maxReplicas: 5
      metrics:
        - {type: Resource, resource: *cpu}
        - {type: External, external: {metric: {name: q}, target: {type: AverageValue, averageValue: "30"}}}
        - {type: Resource, resource: *cpu}
    status: {currentMetrics: [{type: Resource, resource: {name: cpu, current: {averageValue: 120m}}}]}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {<<: *meta, name: two}
    spec:
      scaleTargetRef: *deployment
      maxReplicas: 5
      metrics:
        - {type: Pods, pods: {metric: {name: rps}, target: {type: AverageValue, averageValue: 1k}}}
        - {type: Object, object: {describedObject: *deployment, metric: {name: hits}, target: {type: Value, value: "9"}}}
  - apiVersion: example.com/v1
    kind: Widget
    metadata: {<<: *meta, name: full}
    spec: {size: 9007199254740993, hosts: [a, "<b>"], paused: false, ratio: 0.25, note: "yes"}
    status: {conditions: [{type: Other, status: "False"}, {type: Ready, status: "True"}]}
  - {apiVersion: example.com/v1, kind: Widget, metadata: {<<: *meta, name: bare}}

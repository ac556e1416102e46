# An object of each optional kind, and a few others, as an API server accepts them.
apiVersion: v1
kind: ReplicationController
metadata: {name: legacy, namespace: extra}
spec:
  template:
    metadata: {labels: {app: legacy}}
    spec: {containers: [{name: app, image: app}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: front, namespace: extra}
spec:
  rules: [{host: shop.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: csi-1}
spec: {attacher: disk.example.com, nodeName: made, source: {persistentVolumeName: pv-1}}
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {storageCapacity: true}}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: zone-a, namespace: extra}
storageClassName: fast
capacity: 2Gi
nodeTopology: {matchLabels: {zone: a}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.nvidia.com}
spec:
  selectors:
    - cel:
        expression: |
          device.driver == 'gpu.nvidia.com' &&
          device.attributes['gpu.nvidia.com'].type == 'gpu'
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: made-gpu}
spec:
  driver: gpu.nvidia.com
  nodeName: made
  pool: {name: made, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes: {type: {string: gpu}, uuid: {string: GPU-4cbf87f3-433a-6012-5588-4ab7d8b1f2aa}, driverVersion: {version: 550.54.15}}
      capacity: {memory: {value: 80Gi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu, namespace: extra, labels: {allocated: "true"}}
spec: {devices: {requests: [{name: one, exactly: {deviceClassName: gpu.nvidia.com}}]}}
status: {allocation: {devices: {results: [{request: one, driver: gpu.nvidia.com, pool: made, device: gpu-0}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpus, namespace: extra}
spec: {spec: {devices: {requests: [{name: two, exactly: {deviceClassName: gpu.nvidia.com, count: 2}}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: train, namespace: extra, labels: {app: train}}
spec:
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
  volumes:
    - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
    - {name: tls, secret: {secretName: train-tls}}
    - {name: share, nfs: {server: files.example.com, path: /}}
  containers: [{name: app, image: app}]
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: canary, namespace: extra}
spec: {targetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: canary}}
status: {recommendation: {containerRecommendations: [{containerName: app, target: {cpu: 350m, memory: 1Gi}}]}}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: canary, namespace: extra}
spec:
  replicas: 4
  template: {spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec: {limits: {cpu: "100"}, disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 30s}}
status: {resources: {cpu: "8", nodes: "1"}}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: general-x, labels: {karpenter.sh/nodepool: general, karpenter.sh/capacity-type: reserved}}
status: {nodeName: made}
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: extra}
spec: {limits: [{type: Container, defaultRequest: {memory: 1Ki}}]}

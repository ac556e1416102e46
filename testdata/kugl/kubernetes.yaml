# Every form that Kugl's users have in ~/.kugl/kubernetes.yaml.
resources:
  - name: computeclasses
    namespaced: false

extend:
  - table: pods
    columns:
      - name: owner
        path: metadata.labels."team"
        comment: Who pays for this pod
  - table: nodes
    columns:
      - name: instance_type
        label: [example.com/shape, node.kubernetes.io/instance-type]
      - {name: disk, type: size, path: 'status.allocatable."ephemeral-storage"'}

create:
  - table: class_rules
    resource: computeclasses
    row_source: [items, spec.priorities]
    columns:
      - {name: class, path: ^metadata.name}
      - {name: cores, type: integer, path: minCores}
  - table: selectors
    resource: services
    row_source: [items, "spec.selector; kv"]
    columns:
      - {name: service, path: ^metadata.name}
      - {name: key, path: key}
      - {name: value, path: value}
  - table: all_taints
    resource: nodes
    row_source: ["items[*].spec.taints[]"]
    columns:
      - {name: key, path: key}

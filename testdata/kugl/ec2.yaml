resources:
  - name: instances
    exec: touch ran-a-command
    cacheable: true
    cache_key: $AWS_PROFILE

create:
  - table: instances
    resource: instances
    row_source: [Reservations, Instances]
    columns:
      - {name: type, path: InstanceType}

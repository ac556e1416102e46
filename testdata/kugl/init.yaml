settings:
  cache_timeout: 5m

utils:
  everywhere: &everywhere "-a"

shortcuts:
  - name: owners
    comment: Requests by owner
    args: [*everywhere, "SELECT owner, sum(cpu_req) FROM pods GROUP BY 1 ORDER BY 2 DESC"]

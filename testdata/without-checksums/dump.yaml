# The archive beside this dump was imported from it, and is frozen. Never make it again.
kind: Pod
apiVersion: v1
metadata:
  name: p
  annotations:
    leaked: "auth:\n  password: |\n    CANARY\n"
    json: '{"port": 1, "password": 1234}'
    indented: "{\n  \"env\": [{\"name\": \"A\", \"value\": \"x\"}]\n}"
spec:
  containers: [{name: c, image: "app:1", args: [--password=x, --workers=4]}]
---
kind: LimitRange
apiVersion: v1
metadata: {name: l}
spec: {limits: [{type: Container, max: {example.com/hsm-token: "2"}}]}
---
kind: Gadget
apiVersion: example.com/v1
metadata: {name: g}
spec: {jwtSecret: CANARY, password: 1234, manifests: [{kind: Secret, data: {a: x}}]}

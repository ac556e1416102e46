package collect

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

// The pods are on no node, so that asking for their logs reaches for no kubelet.
const kubectlPod = `---
apiVersion: v1
kind: Pod
metadata:
  name: %s
  namespace: %s
  labels: {version: "1.10", answer: "no", id: "007"}
  annotations: {script: "a {\n\t\"é\" \\\n---\n}\n", long: "%s"}
spec:
  containers: [{name: c, image: i, args: ["8080", "y"], resources: {requests: {cpu: "0.5", memory: "1e9"}}}]
`

func TestWhatTheRealKubectlWrites(t *testing.T) {
	plane := testenv.NewControlPlane(t)
	i := newImporter(t)
	kubectl := func(stdin, args string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := plane.KubectlCommand(strings.Fields(args)...)
		cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(stdin), &stderr, append(cmd.Environ(), "KUBECTL_KYAML=true")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("kubectl %s: %v\n%s", args, err, &stderr)
		}
		return string(out)
	}
	for _, path := range []string{"kube-system", "kube-public", "default/services/kubernetes"} {
		if err := plane.Await("/api/v1/namespaces/" + path); err != nil {
			t.Fatal(err)
		}
	}
	objects := "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n"
	for n, namespace := range []string{"default", "kube-system", "shop"} {
		objects += fmt.Sprintf(kubectlPod, fmt.Sprint("p", n), namespace, strings.Repeat("a long: text, ", 20))
	}
	kubectl(objects, "create -f -")

	want := i.ok(ImportOptions{}, i.write("clean", kubectl("", "get pods -A -o json --show-managed-fields"))).Manifest
	for _, args := range []string{"get pods -A -o yaml --show-managed-fields", "get pods -A -o kyaml --show-managed-fields", "get --raw /api/v1/pods"} {
		if got := i.ok(ImportOptions{}, i.write("saved", kubectl("", args))); got.Manifest.Digest != want.Digest || len(got.Warnings) > 0 {
			t.Errorf("%s: other objects than -o json gives; warnings %q", args, got.Warnings)
		}
	}

	var pages []string
	for token := ""; token != "" || len(pages) == 0; {
		page := kubectl("", "get --raw /api/v1/pods?limit=1&continue="+token)
		var list struct{ Metadata struct{ Continue string } }
		if err := json.Unmarshal([]byte(page), &list); err != nil {
			t.Fatal(err)
		}
		pages, token = append(pages, i.write(fmt.Sprint("page", len(pages)), page)), list.Metadata.Continue
	}
	if got := i.ok(ImportOptions{}, pages...).Manifest; got.Digest != want.Digest {
		t.Error("the pages hold other objects than the list")
	}
	if _, err := i.try(ImportOptions{}, pages[0], pages[2]); err == nil || !strings.Contains(err.Error(), "page0, line 1: this is one page") {
		t.Errorf("without the middle page: error %v", err)
	}

	for n, c := range []struct{ flags, want string }{
		{"", "2 [default kube-system]"}, {"-A", "3 []"}, {"-A -o yaml", "3 []"}, {"-o yaml --namespaces shop", "1 [shop]"},
	} {
		folder := fmt.Sprint("folder", n)
		kubectl("", "cluster-info dump "+c.flags+" --output-directory "+must(filepath.Abs(folder)))
		for _, path := range []string{folder, i.write("saved", kubectl("", "cluster-info dump "+c.flags))} {
			m := i.ok(ImportOptions{}, path).Manifest
			if pods, _ := m.Kind("", "Pod"); fmt.Sprint(pods.Objects, m.Namespaces) != c.want {
				t.Errorf("cluster-info dump %s, as %s: pods and scope %d %v, want %s", c.flags, path, pods.Objects, m.Namespaces, c.want)
			}
		}
	}
}

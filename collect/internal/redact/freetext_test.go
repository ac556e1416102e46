package redact

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"

	"kubesnap/internal/config"
	"kubesnap/internal/testenv"
)

func quoted(text string) string { return string(appendQuoted(nil, text)) }

func TestWordsAreJudgedByTheirShape(t *testing.T) {
	for _, marked := range []string{
		"kube-apiserver --admission-control=NamespaceLifecycle,DefaultTolerationSeconds --logtostderr -v=2 --timeout=1m50s",
		"--cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 --default-fstype=ext4 --server=/ip6.arpa/127.0.0.1#10053",
		"java -Xmx2048m -XX:+UseG1GC -Dlog4j2.formatMsgNoLookups=true -jar /opt/app-1.2.3.jar --s3ForcePathStyle",
		"sha256sum $FILE ${RETRIES:-300} $(POD_NAME) 2>&1 | rabbitmqctl; cloudsqlproxy pgbouncer mysqldump",
		"16393220Ki 500m 0.25vCPU 0.5GB 2026-03-03T02:00:00.753066541Z 20260303T020000Z v1beta1 m7i-flex.24xlarge mig-1g.5gb",
		"fd69::/112 2620:52:9:163c:d0d2:916c:329:bcc1 24:6e:96:c2:aa:9e team@example.com 日本語のメッセージ",
		"checkout-7956dfd6b7-9fxln gke-prod-default-pool-3f8a9c2d-x7k2 aks-nodepool1-12345678-vmss00000a i-0abc123def4567890",
		"pvc-16d9f8e0-2faf-97a4-0d3b-c3fc7efb0e83 app@sha256:" + strings.Repeat("3f8a9c2d", 8),
		"--sidecar-image=registry.example/proxy:3f8a9c2d1e4b5c6d7e8f --node=runner-a8f3k2m9z1x7",
		"unseal ‹9f86d081884c7d659a2feaa0c55ad015› ‹b2mc3nd4pf5q› ‹Harbor1234x› ‹Welcome1› ‹qZxTbWkLpRvNmYcJhGfD›",
		"-k ‹Xk9#mP2$vL8q› ‹P@ssw0rd› ‹X7K2P-9QW4M-B3N8R-T6V1C› ‹key-3ax6xnjp29jd6fds4gc373sgvjxteol0›",
		"curl https://hc-ping.com/‹16d9f8e0-2faf-97a4-0d3b-c3fc7efb0e83›/start?code=‹b2mc3nd4pf5q›&page=2",
		"https://‹9F86D081884C7D659A2FEAA0C55AD015›.gr7.us-east-1.eks.amazonaws.com /import/‹b2mc3nd4pf5q_c-1›.yaml",
		`printf "a\n‹b2mc3nd4pf5q›\tb\u003c"`,
		"pod ‹b2mc3nd4pf5q› image ‹b2mc3nd4pf5q›",
		"clone https://‹deploy›@git.example/a and pull ‹me:word›@registry.example/app:1",
	} {
		input, want := split(marked)
		for _, shape := range []string{`{"args":["-c",%s]}`, `{"message":%s}`, `{"metadata":{"annotations":{"a":%s}}}`, `{"apiVersion":"a.io/v1","spec":{"a":%s}}`} {
			if got := redacted(t, config.Redaction{}, fmt.Sprintf(shape, quoted(input))); got != fmt.Sprintf(shape, quoted(want)) {
				t.Errorf("\n got: %s\nwant: %s", got, want)
			}
		}
	}
}

// The messages are in the forms that Kubernetes, the cluster autoscaler and Karpenter write.
func TestEventMessagesStayReadable(t *testing.T) {
	const pod, uid = "runner-a8f3k2m9z1x7", "192aa0a3-9281-49a6-85fe-ca6d2ae974ba"
	for _, message := range []string{
		"Successfully assigned ci/" + pod + " to lke12345-67890-5f3a9b2c0000",
		"Back-off restarting failed container build in pod " + pod + "_ci(" + uid + ")",
		"Created pod: backup-29540280-q9w8e7r6t5y4-x2x4z",
		"Scaled up replica set checkout-66d85bdcdb from 0 to 6",
		"Preempted by pod 16d9f8e0-2faf-97a4-0d3b-c3fc7efb0e83 on node ip-10-0-1-5.ec2.internal",
		`Successfully pulled image "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:9f86d081884c7d659a2f" in 1.204s (1.204s including waiting)`,
		`AttachVolume.Attach succeeded for volume "pvc-16d9f8e0-2faf-97a4-0d3b-c3fc7efb0e83"`,
		"pod triggered scale-up: [{eks-general-a2c4e6f8-1b3d-5f7a-9c0e-2b4d6f8a0c1e 3->4 (max: 10)}]",
		"pod triggered scale-up: [{eksctl-prod-nodegroup-ng-1-NodeGroup-1X2Y3Z4ABCDEF 3->4 (max: 10)}]",
		"Scale-up: setting group https://www.googleapis.com/compute/v1/projects/shop-382910/zones/us-central1-a/instanceGroups/gke-prod-general-3f8a9c2d-grp size to 4",
		"Pod should schedule on: nodeclaim/default-x7k2m",
		"0/3 nodes are available: 3 node(s) had untolerated taint {tenant: b2mc3nd4pf5q}.",
		"The node was low on resource: memory. Threshold quantity: 100Mi, available: 91524Ki.",
	} {
		event := fmt.Sprintf(`{"apiVersion":"v1","involvedObject":{"name":%q,"uid":%q},"kind":"Event","message":%s}`, pod, uid, quoted(message))
		if got := redacted(t, config.Redaction{}, event); got != event {
			t.Errorf("\n got: %s\nwant: %s", got, message)
		}
	}
}

func TestFieldsThatAreNotFreeText(t *testing.T) {
	for _, marked := range []string{
		`{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":{"CapacityProvisioned":"0.25vCPU 0.5GB","build":"‹§›","checksum/config":"9f86d081884c7d659a2feaa0c55ad015",` +
			`"sidecar.istio.io/proxyMemory":"128Mi"},"labels":{"a":"§"},"name":"n"},"spec":{"containers":[{"envFrom":[{"secretRef":{"name":"§"}}],"image":"app:§","workingDir":"/‹§›"}],` +
			`"serviceAccountName":"§"},"status":{"containerStatuses":[{"containerID":"containerd://§"}]}}`,
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"job-§"},"spec":{"containers":[{"args":["--id=job-§","--other=‹job-c2mc3nd4pf5q›"]}]}}`,
		`{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":{"pod.beta.kubernetes.io/init-containers":"[{\"args\":[\"‹§›\"],\"name\":\"§\"}]"}}}`,
		`{"apiVersion":"v1","kind":"Node","spec":{"providerID":"azure:///subscriptions/§/virtualMachines/0"}}`,
		`{"apiVersion":"v1","kind":"PersistentVolume","spec":{"csi":{"volumeAttributes":{"accountName":"‹§›"},"volumeHandle":"§"},"nfs":{"path":"/§"}}}`,
		`{"apiVersion":"karpenter.sh/v1","kind":"NodePool","spec":{"template":{"spec":{"nodeClassRef":{"name":"§"},"requirements":[{"key":"a","values":["§"]}]}}}}`,
		`{"apiVersion":"keda.sh/v1alpha1","kind":"ScaledObject","spec":{"scaleTargetRef":{"name":"§"},"triggers":[{"metadata":{"key":"‹§›","name":"‹§›","queueName":"jobs-§"}}]}}`,
		`{"apiVersion":"a.io/v1","kind":"A","spec":{"env":[{"default":"‹§›","name":"A"}],"image":"a/b:§","nodeSelector":{"a":"§"},"requests":[{"a":"‹§›"}]}}`,
	} {
		input, want := split(strings.ReplaceAll(marked, "§", "b2mc3nd4pf5q"))
		if got := redacted(t, config.Redaction{}, input); got != want {
			t.Errorf("\n got: %s\nwant: %s", got, want)
		}
	}
}

func TestTheUserPartOfAnImageIsMasked(t *testing.T) {
	for _, marked := range []string{"‹deploy:word›@registry.example/app:1", "‹word›@registry.example:5000/app@sha256:abc", "https://‹me›@registry.example/app", "app:1@sha256:abc"} {
		for _, settings := range []config.Redaction{{}, {Strict: true}, {Keep: []string{"spec"}}} {
			input, want := split(`{"apiVersion":"v1","kind":"Pod","spec":{"containers":[{"image":"` + marked + `"}]}}`)
			if got := redacted(t, settings, input); got != want {
				t.Errorf("%+v:\n got: %s\nwant: %s", settings, got, want)
			}
		}
	}
}

func TestKeptPaths(t *testing.T) {
	redactor := New(config.Redaction{Keep: []string{`metadata.annotations."a.io/build"`, "policies:spec.rules[*].id", "Pod:spec.containers.args", "spec.*.commitID"}})
	for _, marked := range []string{
		`{"apiVersion":"a.io/v1","kind":"Policy","metadata":{"annotations":{"a.io/build":"§","b":"‹§›"}},"spec":{"git":{"commitID":"§"},"rules":[{"id":"§","other":"‹§›"}]}}`,
		`{"apiVersion":"a.io/v1","kind":"Other","metadata":{"annotations":{"a.io/build":"§","b":"‹§›"}},"spec":{"git":{"commitID":"§"},"rules":[{"id":"‹§›","other":"‹§›"}]}}`,
		`{"apiVersion":"v1","kind":"Pod","spec":{"containers":[{"args":["§","--token=‹§›"],"command":["‹§›"]}]}}`,
	} {
		input, want := split(strings.ReplaceAll(marked, "§", "b2mc3nd4pf5q"))
		if got, err := redactor.Stored([]byte(input)); err != nil || string(got) != want {
			t.Errorf("%v\n got: %s\nwant: %s", err, got, want)
		}
	}
}

// freeTextOfKubernetes has the fields of its API types in which people or programs write what they like.
var freeTextOfKubernetes = regexp.MustCompile(`\.(command|args|message|note|description|workingDir|mountOptions|repository|subPathExpr|gmsaCredentialSpec|` +
	`httpGet\.(path|host)|grpc\.service|(env|httpHeaders)\.value|(annotations|parameters|volumeAttributes|options)\.CANARY)$`)

func TestNoFreeTextFieldStoresACredential(t *testing.T) {
	random, redactor, planted := rand.New(rand.NewPCG(22, 1)), New(config.Redaction{}), 0
	forms := []string{"%s", "run %s now", "--flag=%s", "https://host.example/v1/%s/x?a=1", "first line\nid: %s\n", `{"a":["%s"]}`, "a=1,b=%s;c", "-x%s"}
	var credentials []string
	var replant func(value any, path string) any
	replant = func(value any, path string) any {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range sortedKeys(value) {
				value[key] = replant(value[key], path+"."+key)
			}
		case []any:
			for i := range value {
				value[i] = replant(value[i], path)
			}
		case string:
			if !freeTextOfKubernetes.MatchString(path) && !strings.HasPrefix(path, "custom.spec") {
				return "name"
			}
			credentials = append(credentials, testenv.Credential(random, len(credentials)))
			return fmt.Sprintf(forms[random.IntN(len(forms))], credentials[len(credentials)-1])
		}
		return value
	}
	check := func(object any, path string, of TypeMeta) {
		credentials = nil
		input, _ := json.Marshal(replant(object, path))
		result, err := redactor.Object(input, func(TypeMeta) TypeMeta { return of })
		for _, credential := range credentials {
			if at := strings.Index(string(result.JSON), credential); err != nil || at >= 0 {
				t.Fatalf("%v: %v: stored after %s", of, err, result.JSON[max(0, at-200):at+len(credential)])
			}
		}
		planted += len(credentials)
	}
	types := scheme.Scheme.AllKnownTypes()
	for _, gvk := range sortedKeys(types) {
		typed := reflect.New(types[gvk])
		plant(typed.Elem(), random, 0)
		var object map[string]any
		if text, err := json.Marshal(typed.Interface()); err == nil && json.Unmarshal(text, &object) == nil && object["metadata"] != nil && object["items"] == nil {
			check(object, gvk.Kind, TypeMeta{gvk.GroupVersion().String(), gvk.Kind})
		}
	}
	keys := strings.Fields("name id key value uid host url path type config image server clientID userName selector data status")
	for range 500 {
		pick := func() string { return keys[random.IntN(len(keys))] }
		check(map[string]any{"spec": map[string]any{pick(): "", "a": []any{"", map[string]any{pick(): ""}}}}, "custom", TypeMeta{"a.io/v1", "Widget"})
	}
	if planted < 3000 {
		t.Errorf("only %d credentials were planted", planted)
	}
}

func sortedKeys[K comparable, V any](m map[K]V) []K {
	return slices.SortedFunc(maps.Keys(m), func(a, b K) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

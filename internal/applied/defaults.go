package applied

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"kubesnap/internal/jsonfield"
	"kubesnap/schema"

	"k8s.io/apimachinery/pkg/api/resource"
)

// serverDefaults has what the API server fills in, by the last names of each field's path.
// Its own functions for that are in k8s.io/kubernetes, which is not made to be imported.
var serverDefaults = map[string]string{
	"spec.dnsPolicy": "ClusterFirst", "spec.restartPolicy": "Always", "spec.schedulerName": "default-scheduler", "spec.terminationGracePeriodSeconds": "30",
	"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "ports.protocol": "TCP",
	"timeoutSeconds": "1", "periodSeconds": "10", "successThreshold": "1", "failureThreshold": "3", "httpGet.scheme": "HTTP", "httpGet.path": "/", "grpc.service": "",
	"fieldRef.apiVersion": "v1", "resourceFieldRef.divisor": "0", "fileKeyRef.optional": "false",
	"defaultMode": "420", "hostPath.type": "", "spec.volumeMode": "Filesystem", "serviceAccountToken.expirationSeconds": "3600",
	"iscsi.iscsiInterface": "default", "rbd.pool": "rbd", "rbd.user": "admin", "rbd.keyring": "/etc/ceph/keyring",
	"azureDisk.cachingMode": "ReadWrite", "azureDisk.kind": "Shared", "azureDisk.fsType": "ext4", "azureDisk.readOnly": "false",

	"spec.revisionHistoryLimit": "10", "spec.progressDeadlineSeconds": "600",
	"strategy.type": "RollingUpdate", "strategy.rollingUpdate.maxSurge": "25%", "strategy.rollingUpdate.maxUnavailable": "25%",
	"updateStrategy.type": "RollingUpdate", "updateStrategy.rollingUpdate.maxSurge": "0", "updateStrategy.rollingUpdate.maxUnavailable": "1", "rollingUpdate.partition": "0",
	"spec.podManagementPolicy": "OrderedReady", "spec.serviceName": "", "whenDeleted": "Retain", "whenScaled": "Retain",
	"volumeClaimTemplates.apiVersion": "v1", "volumeClaimTemplates.kind": "PersistentVolumeClaim", "status.phase": "Pending",

	"spec.parallelism": "1", "spec.completions": "1", "spec.backoffLimit": "6", "spec.completionMode": "NonIndexed", "spec.suspend": "false",
	"spec.manualSelector": "false", "spec.podReplacementPolicy": "TerminatingOrFailed", "onPodConditions.status": "True",
	"spec.concurrencyPolicy": "Allow", "spec.successfulJobsHistoryLimit": "3", "spec.failedJobsHistoryLimit": "1",
}

// jobFields are those that the API server makes up for each Job.
var jobFields = []Path{
	"/spec/selector", "/spec/template/metadata/labels/controller-uid", "/spec/template/metadata/labels/job-name",
	pathOf("spec", "template", "metadata", "labels", batchv1.ControllerUidLabel), pathOf("spec", "template", "metadata", "labels", batchv1.JobNameLabel),
}

// canonical returns an object with nothing but a workload's spec, in one spelling and without defaults,
// so that it is the same for a manifest and for what the API server made of that.
func canonical(kind string, spec jsonfield.Value) (tree, error) {
	typed := NewObject(kind)
	if err := Decode(withSpec(spec), typed); err != nil {
		return nil, err
	}
	text, err := json.Marshal(typed)
	if err != nil {
		return nil, err
	}
	object := decodeTree(withSpec(jsonfield.Value(text).At("spec")))
	dropDefaults(nil, object)
	if kind == "Job" {
		object = without(object, func(path Path, _ any) bool { return slices.Contains(jobFields, path) })
	}
	return object, nil
}

func withSpec(spec jsonfield.Value) []byte {
	return fmt.Appendf(nil, `{"spec":%s}`, cmp.Or(string(spec), "{}"))
}

// decodeTree is empty for anything but an object.
func decodeTree(text []byte) tree {
	object := tree{}
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	_ = decoder.Decode(&object)
	return object
}

// dropDefaults changes a value in place, and reports whether anything is left of it. Names are the fields above it.
func dropDefaults(names []string, value any) bool {
	switch value := value.(type) {
	case nil:
		return false
	case []any:
		for _, item := range value {
			dropDefaults(names, item)
		}
		return len(value) > 0
	case tree:
		if len(names) == 0 {
			names = []string{""}
		}
		name := names[len(names)-1]
		if slices.Contains([]string{"labels", "annotations", "matchLabels", "nodeSelector", "volumeAttributes"}, name) { // Their keys are the user's.
			return len(value) > 0
		}
		respell(name, value)
		for key, member := range value {
			if !dropDefaults(append(names, key), member) {
				delete(value, key)
			}
		}
		return len(value) > 0 || strings.HasSuffix(name, "Selector") // An empty selector selects all, and none selects nothing.
	}
	for first := max(1, len(names)-3); first < len(names); first++ {
		if usual, known := serverDefaults[strings.Join(names[first:], ".")]; known {
			return fmt.Sprint(value) != usual
		}
	}
	return true
}

// respell deals with the members of an object whose spelling or default depends on more than their name.
func respell(name string, members tree) {
	if name == "requests" || name == "limits" {
		for key, amount := range members {
			if quantity, valid := schema.ParseQuantity(fmt.Sprint(amount)); valid {
				quantity.RoundUp(resource.Milli)
				members[key] = resource.NewDecimalQuantity(*quantity.AsDec(), resource.DecimalSI).String()
			}
		}
	}
	if account := members["serviceAccount"]; name == "spec" && account != nil {
		members["serviceAccountName"] = cmp.Or(members["serviceAccountName"], account)
		delete(members, "serviceAccount")
	}
	dropDefaultPolicy := func(imageKey, policyKey string) {
		if image, isText := members[imageKey].(string); isText && members[policyKey] == defaultPullPolicy(image) {
			delete(members, policyKey)
		}
	}
	dropDefaultPolicy("image", "imagePullPolicy")
	dropDefaultPolicy("reference", "pullPolicy")
}

func defaultPullPolicy(image string) string {
	name, _, hasDigest := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], "@")
	if _, tag, hasTag := strings.Cut(name, ":"); tag == "latest" || !hasTag && !hasDigest {
		return "Always"
	}
	return "IfNotPresent"
}

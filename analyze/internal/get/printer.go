package get

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"kubesnap/analyze/internal/engine"
	"kubesnap/schema"
)

const (
	none    = "<none>"
	unset   = "<unset>"
	unknown = "<unknown>"
)

// printer gives an object's cells as the API server's table for its kind does.
type printer struct {
	// A title that starts with + is only for -o wide.
	titles []string
	cells  func(o engine.Object, at clock) ([]any, error)
}

// clock is the time of the capture, from which ages count.
type clock struct{ now time.Time }

func (c clock) age(since metav1.Time) string {
	if since.IsZero() {
		return unknown
	}
	return duration.HumanDuration(c.now.Sub(since.Time))
}

func decodeAs[T any](json []byte) (*T, error) {
	object := new(T)
	if kjson.Unmarshal(json, object) == nil {
		return object, nil
	}
	parsed, err := fastjson.ParseBytes(json)
	if err != nil {
		return object, err
	}
	quoteText(parsed, "")
	object = new(T)
	return object, kjson.Unmarshal(parsed.MarshalTo(nil), object)
}

// quoteText mends what hand-written YAML leaves as a number or a flag where the API has text.
func quoteText(value *fastjson.Value, key string) {
	holdsText := slices.Contains([]string{"labels", "annotations", "matchLabels", "nodeSelector", "selector", "args", "command", "values"}, key)
	mend := func(item *fastjson.Value, name, position string) {
		kind := item.Type()
		if holdsText && (kind == fastjson.TypeNumber || kind == fastjson.TypeTrue || kind == fastjson.TypeFalse) {
			value.Set(position, new(fastjson.Arena).NewString(item.String()))
		}
		quoteText(item, name)
	}
	value.GetObject().Visit(func(name []byte, item *fastjson.Value) { mend(item, string(name), string(name)) })
	for i, item := range value.GetArray() {
		mend(item, "", strconv.Itoa(i))
	}
}

func printerOf[T any](header string, cells func(*T, clock) []any) printer {
	return printerWith(decodeAs[T], header, cells)
}

func printerWith[T any](decode func([]byte) (*T, error), header string, cells func(*T, clock) []any) printer {
	return printer{strings.Split(header, ","), func(o engine.Object, at clock) ([]any, error) {
		object, err := decode(o.JSON)
		if err != nil {
			return nil, err
		}
		return cells(object, at), nil
	}}
}

const templateTitles = ",+CONTAINERS,+IMAGES,+SELECTOR"

func builtInPrinter(kind schema.Kind) (printer, bool) {
	var p printer
	switch kind.String() {
	case "Node":
		p = printerWith(schema.DecodeNode, "NAME,STATUS,ROLES,AGE,VERSION,+INTERNAL-IP,+EXTERNAL-IP,+OS-IMAGE,+KERNEL-VERSION,+CONTAINER-RUNTIME", nodeCells)
	case "Namespace":
		p = printerOf("NAME,STATUS,AGE", namespaceCells)
	case "Event":
		p = printerWith(decodeEvent, "LAST SEEN,TYPE,REASON,OBJECT,+SUBOBJECT,+SOURCE,MESSAGE,+FIRST SEEN,+COUNT,+NAME", eventCells)
	case "Service":
		p = printerOf("NAME,TYPE,CLUSTER-IP,EXTERNAL-IP,PORT(S),AGE,+SELECTOR", serviceCells)
	case "Ingress.networking.k8s.io":
		p = printerOf("NAME,CLASS,HOSTS,ADDRESS,PORTS,AGE", ingressCells)
	case "PersistentVolumeClaim":
		p = printerOf("NAME,STATUS,VOLUME,CAPACITY,ACCESS MODES,STORAGECLASS,VOLUMEATTRIBUTESCLASS,AGE,+VOLUMEMODE", claimCells)
	case "PersistentVolume":
		p = printerOf("NAME,CAPACITY,ACCESS MODES,RECLAIM POLICY,STATUS,CLAIM,STORAGECLASS,VOLUMEATTRIBUTESCLASS,REASON,AGE,+VOLUMEMODE", volumeCells)
	case "StorageClass.storage.k8s.io":
		p = printerOf("NAME,PROVISIONER,RECLAIMPOLICY,VOLUMEBINDINGMODE,ALLOWVOLUMEEXPANSION,AGE", storageClassCells)
	case "CSINode.storage.k8s.io":
		p = printerOf("NAME,DRIVERS,AGE", csiNodeCells)
	case "Deployment.apps":
		p = printerOf("NAME,READY,UP-TO-DATE,AVAILABLE,AGE"+templateTitles, deploymentCells)
	case "StatefulSet.apps":
		p = printerOf("NAME,READY,AGE,+CONTAINERS,+IMAGES", statefulSetCells)
	case "DaemonSet.apps":
		p = printerOf("NAME,DESIRED,CURRENT,READY,UP-TO-DATE,AVAILABLE,NODE SELECTOR,AGE"+templateTitles, daemonSetCells)
	case "ReplicaSet.apps":
		p = printerOf("NAME,DESIRED,CURRENT,READY,AGE"+templateTitles, replicaSetCells)
	case "ReplicationController":
		p = printerOf("NAME,DESIRED,CURRENT,READY,AGE"+templateTitles, controllerCells)
	case "Job.batch":
		p = printerOf("NAME,STATUS,COMPLETIONS,DURATION,AGE"+templateTitles, jobCells)
	case "CronJob.batch":
		p = printerOf("NAME,SCHEDULE,TIMEZONE,SUSPEND,ACTIVE,LAST SCHEDULE,AGE"+templateTitles, cronJobCells)
	case "HorizontalPodAutoscaler.autoscaling":
		p = printerWith(decodeAutoscaler, "NAME,REFERENCE,TARGETS,MINPODS,MAXPODS,REPLICAS,AGE", autoscalerCells)
	case "PodDisruptionBudget.policy":
		p = printerOf("NAME,MIN AVAILABLE,MAX UNAVAILABLE,ALLOWED DISRUPTIONS,AGE", budgetCells)
	case "ResourceQuota":
		p = printerOf("NAME,REQUEST,LIMIT,AGE", quotaCells)
	case "PriorityClass.scheduling.k8s.io":
		p = printerOf("NAME,VALUE,GLOBAL-DEFAULT,AGE,PREEMPTIONPOLICY", priorityClassCells)
	case "RuntimeClass.node.k8s.io":
		p = printerOf("NAME,HANDLER,AGE", runtimeClassCells)
	case "LimitRange", "CustomResourceDefinition.apiextensions.k8s.io":
		p = printerOf("NAME,CREATED AT", func(o *metav1.PartialObjectMetadata, _ clock) []any {
			return []any{o.Name, o.CreationTimestamp.UTC().Format(time.RFC3339)}
		})
	default:
		return printerOf("NAME,AGE", func(o *metav1.PartialObjectMetadata, at clock) []any {
			return []any{o.Name, at.age(o.CreationTimestamp)}
		}), false
	}
	return p, true
}

func joinOrNone(items []string) string { return cmp.Or(strings.Join(items, ","), none) }

// valueOr returns what pointer points to, or the word for its absence.
func valueOr[T any](pointer *T, absent any) any {
	if pointer == nil {
		return absent
	}
	return *pointer
}

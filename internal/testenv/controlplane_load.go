package testenv

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// Load stores the objects of files that `kubectl get -o json` wrote, and any
// namespace that they lack. It writes straight into etcd, which is far faster
// than the API and keeps each object's uid, times and status; but nothing is
// validated or admitted. A custom resource's definition must be there first.
func (p *ControlPlane) Load(files ...string) error {
	l := &loader{plane: p, coreTypes: runtime.NewScheme(), namespaces: map[string]bool{}, lists: map[string]bool{}}
	if err := corev1.AddToScheme(l.coreTypes); err != nil {
		return err
	}
	for _, file := range files {
		if err := l.loadFile(file); err != nil {
			return fmt.Errorf("loading %s: %w", file, err)
		}
	}
	if err := l.store(); err != nil {
		return err
	}
	for namespace := range l.namespaces {
		answer, err := p.Do(http.MethodPost, "/api/v1/namespaces", fmt.Appendf(nil, `{"metadata":{"name":%q}}`, namespace))
		if err != nil && !bytes.Contains(answer, []byte("AlreadyExists")) {
			return err
		}
	}
	// A consistent list is answered only once the API server has caught up with etcd.
	for list := range l.lists {
		if err := p.Await(list + "?limit=1"); err != nil {
			return err
		}
	}
	return nil
}

// etcdBatch is the most operations that etcd allows in a transaction.
const etcdBatch = 128

type etcdOperation struct {
	Put etcdPair `json:"requestPut"`
}

type etcdPair struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

type loader struct {
	plane      *ControlPlane
	coreTypes  *runtime.Scheme
	pending    []etcdOperation
	namespaces map[string]bool
	lists      map[string]bool
}

func (l *loader) loadFile(name string) error {
	var list struct{ Items []json.RawMessage }
	text, err := os.ReadFile(name)
	if err := cmp.Or(err, json.Unmarshal(text, &list)); err != nil {
		return err
	}
	for _, object := range list.Items {
		if err := l.add(object); err != nil {
			return err
		}
	}
	return nil
}

// etcdFolders holds the resources that are not stored under their own name.
var etcdFolders = map[string]string{
	"nodes": "minions", "services": "services/specs", "endpoints": "services/endpoints",
	"replicationcontrollers": "controllers", "ingresses": "ingress",
}

func (l *loader) add(object []byte) error {
	var head struct {
		APIVersion, Kind string
		Metadata         struct{ Namespace, Name string }
	}
	if err := json.Unmarshal(object, &head); err != nil {
		return err
	}
	kind := schema.FromAPIVersionAndKind(head.APIVersion, head.Kind)
	stored, err := l.storedForm(kind, object)
	if err != nil {
		return err
	}
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	folder, root := resource.Resource, "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	if strings.Contains(resource.Group, ".") && !strings.HasSuffix(resource.Group, ".k8s.io") {
		folder = path.Join(resource.Group, folder)
	} else if other, ok := etcdFolders[folder]; ok {
		folder = other
	}
	l.lists[path.Join(root, head.APIVersion, resource.Resource)] = true
	if head.Metadata.Namespace != "" {
		l.namespaces[head.Metadata.Namespace] = true
	}
	key := path.Join("/registry", folder, head.Metadata.Namespace, head.Metadata.Name)
	l.pending = append(l.pending, etcdOperation{etcdPair{[]byte(key), stored}})
	return nil
}

// storedForm encodes core kinds as the API server does. It would read JSON too,
// but so slowly that any client would look fast beside it.
func (l *loader) storedForm(kind schema.GroupVersionKind, object []byte) ([]byte, error) {
	if !l.coreTypes.Recognizes(kind) {
		return object, nil
	}
	typed, err := l.coreTypes.New(kind)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(object, typed); err != nil {
		return nil, err
	}
	return runtime.Encode(protobuf.NewSerializer(l.coreTypes, l.coreTypes), typed)
}

func (l *loader) store() error {
	for batch := range slices.Chunk(l.pending, etcdBatch) {
		transaction, err := json.Marshal(map[string][]etcdOperation{"success": batch})
		if err != nil {
			return err
		}
		if _, err := l.plane.send(http.MethodPost, l.plane.etcdURL+"/v3/kv/txn", transaction); err != nil {
			return err
		}
	}
	return nil
}

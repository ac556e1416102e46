package decode

import (
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"kubesnap/schema"
)

// nodeFields leaves out the images, which are most of a node's bulk.
type nodeFields struct {
	Metadata struct {
		Name        jsontext.Value `json:"name"`
		Labels      jsontext.Value `json:"labels"`
		Annotations struct {
			Taints            jsontext.Value `json:"scheduler.alpha.kubernetes.io/taints"`
			ScaleDownDisabled jsontext.Value `json:"cluster-autoscaler.kubernetes.io/scale-down-disabled"`
			DoNotDisrupt      jsontext.Value `json:"karpenter.sh/do-not-disrupt"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec   jsontext.Value `json:"spec"`
	Status struct {
		Capacity    jsontext.Value `json:"capacity"`
		Allocatable jsontext.Value `json:"allocatable"`
		Conditions  []struct {
			Type   jsontext.Value `json:"type"`
			Status jsontext.Value `json:"status"`
		} `json:"conditions"`
	} `json:"status"`
}

var asStored = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsonv2.OmitZeroStructFields(true))

// Node decodes a stored node.
func Node(object []byte) (*corev1.Node, error) {
	var fields nodeFields
	if err := jsonv2.Unmarshal(object, &fields, asStored); err != nil {
		return nil, err
	}
	picked, err := jsonv2.Marshal(&fields, asStored)
	if err != nil {
		return nil, err
	}
	return schema.DecodeNode(picked)
}

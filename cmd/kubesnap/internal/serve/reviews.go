package serve

import (
	"errors"
	"io"
	"net/http"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

// review tells a client what it may do: read what the snapshot holds.
func (c *call) review() error {
	body, err := io.ReadAll(c.r.Body)
	scheme := runtime.NewScheme()
	if err = errors.Join(err, authorizationv1.AddToScheme(scheme), authenticationv1.AddToScheme(scheme)); err != nil {
		return failure(http.StatusBadRequest, "%v", err)
	}
	asked, kind, err := serializer.NewCodecFactory(scheme).UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return failure(http.StatusBadRequest, "%v", err)
	}
	switch review := asked.(type) {
	case *authorizationv1.SelfSubjectAccessReview:
		review.Status = c.judge(review.Spec.ResourceAttributes)
	case *authorizationv1.SelfSubjectRulesReview:
		for _, r := range c.resources {
			if r.held {
				review.Status.ResourceRules = append(review.Status.ResourceRules, authorizationv1.ResourceRule{Verbs: readVerbs, APIGroups: []string{r.Kind.Group}, Resources: []string{r.Plural}})
			}
		}
	case *authenticationv1.SelfSubjectReview:
		review.Status.UserInfo.Username = userName
	default:
		return failure(http.StatusMethodNotAllowed, "a snapshot holds no users or rights, so only a client's reviews of itself are answered")
	}
	asked.GetObjectKind().SetGroupVersionKind(*kind)
	return writeJSON(c.w, http.StatusCreated, asked)
}

func (c *call) judge(asked *authorizationv1.ResourceAttributes) authorizationv1.SubjectAccessReviewStatus {
	if asked == nil || !slices.Contains(readVerbs, asked.Verb) || asked.Subresource != "" && asked.Subresource != "status" {
		return authorizationv1.SubjectAccessReviewStatus{Reason: "a snapshot can only be read"}
	}
	if r, known := c.find(asked.Group, asked.Resource); asked.Resource != "*" && (!known || !r.held) {
		return authorizationv1.SubjectAccessReviewStatus{Reason: asked.Resource + " was not collected in this snapshot"}
	}
	return authorizationv1.SubjectAccessReviewStatus{Allowed: true}
}

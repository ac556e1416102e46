package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"kubesnap/internal/human"
)

var reasons = map[int]metav1.StatusReason{
	http.StatusBadRequest: metav1.StatusReasonBadRequest, http.StatusForbidden: metav1.StatusReasonForbidden, http.StatusNotFound: metav1.StatusReasonNotFound,
	http.StatusMethodNotAllowed: metav1.StatusReasonMethodNotAllowed, http.StatusServiceUnavailable: metav1.StatusReasonServiceUnavailable,
	http.StatusInternalServerError: metav1.StatusReasonInternalError,
}

func failure(code int, format string, args ...any) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Reason: reasons[code], Message: oneLine(fmt.Sprintf(format, args...))}}
}

func oneLine(text string) string { return human.Printable(strings.ReplaceAll(text, "\n", ". ")) }

func statusOf(err error) metav1.Status {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus {
		status = failure(http.StatusInternalServerError, "%v", err)
	}
	status.ErrStatus.TypeMeta = typeOf("v1", "Status")
	return status.ErrStatus
}

func writeError(w http.ResponseWriter, err error) {
	status := statusOf(err)
	_ = writeJSON(w, int(status.Code), status)
}

// writeJSON returns nil: once the header is out, nobody can be told of a failure.
func writeJSON(w http.ResponseWriter, code int, reply any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(reply)
	return nil
}

func typeOf(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

// warn has kubectl print a line, even if it goes on to ignore an error.
func (c *call) warn(format string, args ...any) {
	if header, err := utilnet.NewWarningHeader(299, "-", oneLine(fmt.Sprintf(format, args...))); err == nil {
		c.w.Header().Add("Warning", header)
	}
}

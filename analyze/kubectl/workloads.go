package kubectl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// withTemplate adds the wide cells CONTAINERS and IMAGES, and then selector if given.
func withTemplate(cells []any, template corev1.PodTemplateSpec, selector ...any) []any {
	var names, images []string
	for _, container := range template.Spec.Containers {
		names, images = append(names, container.Name), append(images, container.Image)
	}
	return append(append(cells, strings.Join(names, ","), strings.Join(images, ",")), selector...)
}

func readyOf(ready int32, desired *int32) string {
	return fmt.Sprintf("%d/%d", ready, valueOr(desired, 1))
}

func deploymentCells(d *appsv1.Deployment, at clock) []any {
	return withTemplate([]any{d.Name, readyOf(d.Status.ReadyReplicas, d.Spec.Replicas), d.Status.UpdatedReplicas, d.Status.AvailableReplicas,
		at.age(d.CreationTimestamp)}, d.Spec.Template, metav1.FormatLabelSelector(d.Spec.Selector))
}

func statefulSetCells(s *appsv1.StatefulSet, at clock) []any {
	return withTemplate([]any{s.Name, readyOf(s.Status.ReadyReplicas, s.Spec.Replicas), at.age(s.CreationTimestamp)}, s.Spec.Template)
}

func daemonSetCells(d *appsv1.DaemonSet, at clock) []any {
	s := d.Status
	return withTemplate([]any{d.Name, s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.NumberReady, s.UpdatedNumberScheduled, s.NumberAvailable,
		labels.FormatLabels(d.Spec.Template.Spec.NodeSelector), at.age(d.CreationTimestamp)}, d.Spec.Template, metav1.FormatLabelSelector(d.Spec.Selector))
}

func replicaSetCells(r *appsv1.ReplicaSet, at clock) []any {
	return withTemplate([]any{r.Name, valueOr(r.Spec.Replicas, 1), r.Status.Replicas, r.Status.ReadyReplicas, at.age(r.CreationTimestamp)},
		r.Spec.Template, metav1.FormatLabelSelector(r.Spec.Selector))
}

func controllerCells(r *corev1.ReplicationController, at clock) []any {
	return withTemplate([]any{r.Name, valueOr(r.Spec.Replicas, 1), r.Status.Replicas, r.Status.ReadyReplicas, at.age(r.CreationTimestamp)},
		*cmp.Or(r.Spec.Template, &corev1.PodTemplateSpec{}), labels.FormatLabels(r.Spec.Selector))
}

func jobCells(job *batchv1.Job, at clock) []any {
	completions := readyOf(job.Status.Succeeded, job.Spec.Completions)
	if parallel := job.Spec.Parallelism; job.Spec.Completions == nil && parallel != nil && *parallel > 1 {
		completions += fmt.Sprint(" of ", *parallel)
	}
	took, end := "", at
	if job.Status.CompletionTime != nil {
		end = clock{job.Status.CompletionTime.Time}
	}
	if job.Status.StartTime != nil {
		took = end.age(*job.Status.StartTime)
	}
	return withTemplate([]any{job.Name, jobStatus(job), completions, took, at.age(job.CreationTimestamp)},
		job.Spec.Template, metav1.FormatLabelSelector(job.Spec.Selector))
}

// jobStatus is kubectl's. The status column of the jobs table is Kugl's, and differs.
func jobStatus(job *batchv1.Job) batchv1.JobConditionType {
	const terminating = "Terminating"
	for _, status := range []batchv1.JobConditionType{
		batchv1.JobComplete, batchv1.JobFailed, terminating, batchv1.JobSuspended, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet,
	} {
		holds := func(c batchv1.JobCondition) bool { return c.Type == status && c.Status == corev1.ConditionTrue }
		if status == terminating && job.DeletionTimestamp != nil || slices.ContainsFunc(job.Status.Conditions, holds) {
			return status
		}
	}
	return "Running"
}

func cronJobCells(c *batchv1.CronJob, at clock) []any {
	last, suspended := none, "False"
	if c.Status.LastScheduleTime != nil {
		last = at.age(*c.Status.LastScheduleTime)
	}
	if c.Spec.Suspend != nil && *c.Spec.Suspend {
		suspended = "True"
	}
	job := c.Spec.JobTemplate.Spec
	return withTemplate([]any{c.Name, c.Spec.Schedule, valueOr(c.Spec.TimeZone, none), suspended, len(c.Status.Active), last, at.age(c.CreationTimestamp)},
		job.Template, metav1.FormatLabelSelector(job.Selector))
}

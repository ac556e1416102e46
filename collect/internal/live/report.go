package live

import (
	"slices"
	"strings"

	"kubesnap/collect/internal/pipeline"
	"kubesnap/internal/archive"
	"kubesnap/internal/human"
	"kubesnap/schema"
)

// Report says what became of each kind.
type Report struct {
	Kinds    []archive.KindStatus
	Warnings []string
}

// Count records how many objects of each kind were stored, and which kinds lost some.
func (r *Report) Count(seen *pipeline.Seen) {
	for i := range r.Kinds {
		status := &r.Kinds[i]
		kind := schema.Kind{Group: status.Group, Name: status.Kind}
		status.Objects = seen.Counts[kind]
		lost := seen.LostCounts[kind]
		if lost == 0 {
			continue
		}
		loss := human.Count(lost, "object") + " could not be stored"
		if first := slices.IndexFunc(seen.Lost, func(f *pipeline.Fault) bool { return f.Kind == kind }); first >= 0 {
			loss += ": " + seen.Lost[first].Error()
		}
		status.Outcome, status.Detail = archive.Salvaged, strings.TrimPrefix(status.Detail+"; "+loss, "; ")
	}
}

const permissionLead = "needs permission to list "

func missingPermission(resourceName string, namespaces []string) string {
	if namespaces[0] == "" {
		return permissionLead + resourceName + " cluster-wide"
	}
	return permissionLead + resourceName + " in namespace " + strings.Join(namespaces, ", ")
}

// Gaps says what the snapshot lacks, in one sentence for each cause.
func (r *Report) Gaps() []string {
	type cause struct{ before, after string }
	var causes []cause
	names := map[cause][]string{}
	for _, kind := range r.Kinds {
		name := qualify(kind.Resource, kind.Group)
		var why cause
		switch where, denied := strings.CutPrefix(kind.Detail, permissionLead+name); {
		case denied && !strings.Contains(where, ";"):
			why = cause{"no permission to list ", where + "; 'kubesnap cronjob' prints a role that has it"}
		case kind.Outcome == archive.Salvaged:
			why = cause{"some ", " are missing: " + kind.Detail}
		case kind.Incomplete():
			why = cause{"could not collect ", ": " + kind.Detail}
		case kind.Outcome == archive.NotServed && kind.Group == metricsGroup:
			why = cause{"the cluster does not serve ", ", so the snapshot holds no usage; metrics-server provides it"}
		default:
			continue
		}
		if names[why] == nil {
			causes = append(causes, why)
		}
		names[why] = append(names[why], name)
	}
	var gaps []string
	for _, why := range causes {
		gaps = append(gaps, why.before+strings.Join(names[why], ", ")+why.after)
	}
	return gaps
}

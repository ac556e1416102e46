package schema

import "slices"

const secondsPerDay = 24 * 60 * 60

// pastEvents returns the newest time on each day at which something happened
// to the object. Deadlines, such as deletionTimestamp or anything in spec, lie
// in the future and would misdate a dump.
func pastEvents(o *object) []int64 {
	// Optional kinds stay out, so that a dump gets the date under which it may already be stored.
	if len(tablesByKind[o.Kind]) > 0 && !o.optional {
		return appendPastEvents(nil, o.document, root)
	}
	// In a kind that we do not know, a status.startTime may be a plan.
	return appendPastEvents(nil, o.document, o.metadata.node)
}

func appendPastEvents(times []int64, d *document, under int32) []int64 {
	for at := range d.children(under) {
		if d.opener(under) == '[' {
			times = appendPastEvents(times, d, at)
			continue
		}
		switch string(d.key(at)) {
		case "creationTimestamp", "lastHeartbeatTime", "lastTransitionTime", "lastUpdateTime", "lastProbeTime",
			"startTime", "completionTime", "startedAt", "finishedAt", "lastScheduleTime", "lastScaleTime",
			"firstTimestamp", "lastTimestamp", "deprecatedLastTimestamp", "eventTime", "lastObservedTime", "time", "timestamp":
			if d.opener(at) != '"' {
				continue
			}
			if moment, ok := parseTime(field{document: d, node: at}.bytes()); ok && moment.Unix() > 0 {
				times = keepNewestOfDay(times, moment.Unix())
			}
		case "metadata", "managedFields", "status", "conditions", "series",
			"containerStatuses", "initContainerStatuses", "state", "running", "terminated":
			times = appendPastEvents(times, d, at)
		}
	}
	return times
}

func keepNewestOfDay(times []int64, moment int64) []int64 {
	i := slices.IndexFunc(times, func(t int64) bool { return t/secondsPerDay == moment/secondsPerDay })
	if i < 0 {
		return append(times, moment)
	}
	times[i] = max(times[i], moment)
	return times
}

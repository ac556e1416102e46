package schema

import (
	"slices"

	"github.com/valyala/fastjson"
)

const secondsPerDay = 24 * 60 * 60

// pastEvents returns the newest time on each day at which something happened
// to the object. Deadlines, such as deletionTimestamp or anything in spec, lie
// in the future and would misdate a dump.
func pastEvents(o *object) []int64 {
	var times []int64
	var search func(*fastjson.Value)
	visit := func(key []byte, value *fastjson.Value) {
		switch string(key) {
		case "creationTimestamp", "lastHeartbeatTime", "lastTransitionTime", "lastUpdateTime", "lastProbeTime",
			"startTime", "completionTime", "startedAt", "finishedAt", "lastScheduleTime", "lastScaleTime",
			"firstTimestamp", "lastTimestamp", "deprecatedLastTimestamp", "eventTime", "lastObservedTime", "time", "timestamp":
			if moment, ok := parseTime(value.GetStringBytes()); ok && moment.Unix() > 0 {
				times = keepNewestOfDay(times, moment.Unix())
			}
		case "metadata", "managedFields", "status", "conditions", "series",
			"containerStatuses", "initContainerStatuses", "state", "running", "terminated":
			search(value)
		}
	}
	search = func(value *fastjson.Value) {
		value.GetObject().Visit(visit)
		for _, item := range value.GetArray() {
			item.GetObject().Visit(visit)
		}
	}
	if len(tablesByKind[o.Kind]) > 0 {
		search(o.json)
	} else {
		// In a kind that we do not know, a status.startTime may be a plan.
		search(o.json.Get("metadata"))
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

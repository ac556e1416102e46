package fit

import (
	"strconv"
	"strings"
)

// phrases maps parts of the scheduler's wording, of any release, to reasons.
// The first that is found decides.
var phrases = [...]struct {
	text   string
	reason reason
}{
	{"were unschedulable", cordoned},
	{"taint", tainted},
	{"PersistentVolume's node affinity", volumeElsewhere},
	{"volume node affinity", volumeElsewhere},
	{"node affinity", wrongNode},
	{"node selector", wrongNode},
	{"[NodeAffinity]", notNamed},
	{"filtered out by the prefilter", notNamed},
	{"free ports", portTaken},
	{"no available disk", diskConflict},
	{"ReadWriteOncePod", claimInUse},
	{"max volume count", tooManyVolumes},
	{"persistent volumes to bind", noVolume},
	{"volume zone", wrongVolumeZone},
	{"topology spread", skewed},
	{"existing pods anti-affinity", othersAntiAffinity},
	{"pod anti-affinity rules", antiAffinity},
	{"pod affinity rules", noAffinity},
	{"unbound immediate", claimUnbound},
	{"persistentvolume", claimUnusable},
}

// parseMessage reads the scheduler's "0/5 nodes are available: ..." into the
// keys of Explanation.Reasons. It returns nil for a message that it does not
// understand in full.
func parseMessage(message string) map[string]int {
	head, list, found := strings.Cut(message, " nodes are available: ")
	nodes, err := strconv.Atoi(strings.TrimPrefix(head, "0/"))
	if !found || err != nil {
		return nil
	}
	list, _, _ = strings.Cut(list+" ", ". ")
	counts := map[string]int{}
	for i, part := range strings.Split(list, ", ") {
		number, phrase, _ := strings.Cut(part, " ")
		count, err := strconv.Atoi(number)
		if err != nil && i > 0 {
			continue // The rest of a phrase that has a comma.
		} else if err != nil {
			count, phrase = nodes, part // The pod was refused before the filters.
		}
		key := keyOfPhrase(phrase)
		if key == "" {
			return nil
		}
		counts[key] += count
	}
	return counts
}

func keyOfPhrase(phrase string) string {
	if phrase == "Too many pods" || phrase == "Insufficient pods" {
		return keyTooManyPods
	}
	if name, found := strings.CutPrefix(phrase, "Insufficient "); found {
		return keyInsufficient + name
	}
	for _, known := range phrases {
		if strings.Contains(phrase, known.text) {
			return reasons[known.reason].key
		}
	}
	return ""
}

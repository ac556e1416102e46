package engine

import (
	"fmt"
	"strings"

	"kubesnap/internal/config"
	"kubesnap/internal/sqltext"
)

// withSiteLabels has a site's own labels decide the pool, zone and capacity type of
// the nodes that carry them. So they hold for every answer, and for old snapshots.
func withSiteLabels(labels config.NodeLabels, nodes string) string {
	var replaced []string
	for i, keys := range [][]string{labels.Pool, labels.Zone} {
		column := []string{"pool", "zone"}[i]
		values := ""
		for _, key := range keys {
			values += fmt.Sprintf("nullif(labels[%s], ''), ", sqltext.Quote(key))
		}
		if len(keys) > 0 {
			replaced = append(replaced, fmt.Sprintf("coalesce(%s%s) AS %[2]s", values, column))
		}
	}
	var spot []string
	for _, label := range labels.Spot {
		if key, value, hasValue := strings.Cut(label, "="); hasValue {
			spot = append(spot, fmt.Sprintf("labels[%s] = %s", sqltext.Quote(key), sqltext.Quote(value)))
		} else {
			spot = append(spot, fmt.Sprintf("lower(labels[%s]) <> 'false'", sqltext.Quote(key)))
		}
	}
	if isSpot := strings.Join(spot, " OR "); isSpot != "" {
		replaced = append(replaced, fmt.Sprintf("if(%s, 1, is_spot) AS is_spot, if(%[1]s, 'spot', capacity_type) AS capacity_type", isSpot))
	}
	if replaced == nil {
		return nodes
	}
	return fmt.Sprintf("SELECT * REPLACE (%s) FROM (%s)", strings.Join(replaced, ", "), nodes)
}

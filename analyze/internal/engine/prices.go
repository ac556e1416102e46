package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"kubesnap/analyze/price"
	"kubesnap/internal/sqltext"
	"kubesnap/sql"
)

// pricesInput defines the relation prices for the view costs: a rate for each kind of node and volume in its other inputs.
func (r *run) pricesInput(ctx context.Context, inputs []string) (string, error) {
	list, err := r.Prices()
	if err != nil {
		return "", err
	}
	type datedRate struct {
		price.Rate
		Item         string
		Since, Until int64
	}
	rates, dates := []datedRate{}, append(list.Dates(), math.MaxInt64)
	err = r.conn.Query(ctx, fmt.Sprintf("WITH %s FROM (%s)", strings.Join(inputs, ", "), sql.CostItems()), func(rows *Rows) error {
		return Scan(rows, func(seen datedRate) error {
			var item price.Item
			err := json.Unmarshal([]byte(seen.Item), &item)
			next, _ := slices.BinarySearch(dates, seen.Since+1)
			for since := seen.Since; since < seen.Until; since, next = dates[next], next+1 {
				rates = append(rates, datedRate{list.Rate(item, since), seen.Item, since, dates[next]})
			}
			return err
		})
	})
	if err != nil {
		return "", r.blameFiles(ctx, err)
	}
	const types = `[{"Item": "VARCHAR", "Since": "BIGINT", "Until": "BIGINT", "CPU": "DOUBLE", "Memory": "DOUBLE", "GPU": "DOUBLE", "Volume": "DOUBLE", "IsEstimated": "BOOLEAN"}]`
	text, err := json.Marshal(rates)
	return fmt.Sprintf("prices AS (SELECT unnest(from_json(%s, '%s'), max_depth := 2))", sqltext.Quote(string(text)), types), err
}

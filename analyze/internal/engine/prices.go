package engine

import (
	"fmt"
	"strings"

	"kubesnap/internal/sqltext"
)

// Prices is what the templates in costs.sql go by.
type Prices struct {
	Defaults Rates
	Listed   []Price
}

// Rates are those for an hour of what has no price.
type Rates struct{ Core, GiB, GPU, SpotCore, SpotGiB, VolumeGiB float64 }

// Price is that of a node, or of a GiB of a storage class, from one time until another.
// A storage class has no CapacityType. Without a Region, it holds for those that have no price of their own.
type Price struct {
	Item, CapacityType, Region string
	From, Until                int64
	Hourly                     float64
}

// SQL is the one row of default_rates.
func (r Rates) SQL() string {
	return fmt.Sprintf("SELECT %e AS core, %e AS gib, %e AS gpu, %e AS spot_core, %e AS spot_gib, %e AS volume_gib", r.Core, r.GiB, r.GPU, r.SpotCore, r.SpotGiB, r.VolumeGiB)
}

// SQL is the rows of listed_prices. The first matches nothing, and gives the columns their types.
func (p Prices) SQL() string {
	rows := []string{"('', '', '', 0::BIGINT, 0::BIGINT, 0::DOUBLE)"}
	for _, price := range p.Listed {
		rows = append(rows, fmt.Sprintf("(%s, %d, %d, %.17e)", sqltext.QuoteAll([]string{price.Item, price.CapacityType, price.Region}), price.From, price.Until, price.Hourly))
	}
	return "FROM (VALUES " + strings.Join(rows, ", ") + ") prices (item, capacity_type, region, from_ts, until_ts, hourly)"
}

// pricesInputs defines the two relations that a view of costs reads besides tables.
func (e *Engine) pricesInputs() (string, error) {
	prices, err := e.Prices()
	return fmt.Sprintf("default_rates AS (%s), listed_prices AS (%s)", prices.Defaults.SQL(), prices.SQL()), err
}

package html

import (
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/internal/answer/capacity"
	"kubesnap/analyze/internal/answer/measure"
	"kubesnap/analyze/internal/answer/trend"
	"kubesnap/analyze/internal/present/layout"
	"kubesnap/analyze/internal/present/words"
	"kubesnap/internal/human"
)

const (
	mostRows = 500
	// rowsPrinted is how many rows the style sheet lets onto paper.
	rowsPrinted = 25
)

// table is one that the page's script can sort and filter.
type table struct {
	// Noun is the plural of what a row is.
	Noun     string
	Headings []heading
	Rows     [][]cell
	// Note says what was left out, and PrintNote what paper leaves out.
	Note, PrintNote string
}

type heading struct {
	Name    string
	Numeric bool
}

type cell struct {
	Text string
	// Value is what a numeric column sorts by; "" if it is unknown.
	Value string
	Meter *meter
	Tone  tone
}

type column = layout.Column[capacity.Row, heading, cell]

func newColumn(h heading, of func(capacity.Row) cell) column { return column{Heading: h, Cell: of} }

func number(text string, value measure.Amount) cell {
	if !value.Known() {
		return cell{Text: text}
	}
	return cell{Text: text, Value: human.Number(float64(value))}
}

// newTable leaves out the columns that say nothing in any row. It is nil without rows.
func newTable(noun, command string, rows []capacity.Row, columns []column) *table {
	if len(rows) == 0 {
		return nil
	}
	shown, hidden := layout.Top(rows, mostRows)
	t := &table{Noun: noun + "s"}
	t.Headings, t.Rows = layout.Table(columns, shown, func(c cell) bool { return c.Text == "" || c.Text == "?" })
	if hidden > 0 {
		t.Note = fmt.Sprintf("The largest %d of %s. For all of them: kubesnap capacity --by %s --top 0", mostRows, count(len(rows), noun), command)
	}
	if len(shown) > rowsPrinted {
		t.PrintNote = fmt.Sprintf("At most %d of %s are printed.", rowsPrinted, count(len(rows), noun))
	}
	return t
}

func textColumn(name string, text func(capacity.Row) string) column {
	return newColumn(heading{Name: name}, func(row capacity.Row) cell { return cell{Text: text(row)} })
}

// amountColumn is blank where the amount is zero, unless that is worth saying.
func amountColumn(name string, resource measure.Resource, sayZero bool, of func(capacity.Figures) measure.Amount) column {
	return newColumn(heading{name, true}, func(row capacity.Row) cell {
		figures := row.Of[resource]
		value := of(figures)
		if value == 0 && (!sayZero || isAccelerator(resource) && figures.Alloc == 0) {
			return number("", 0)
		}
		return number(amount(resource, value), value)
	})
}

func shareColumn(name string, of func(capacity.Row) measure.Amount) column {
	return newColumn(heading{name, true}, func(row capacity.Row) cell {
		c := number(percentage(of(row)), of(row))
		c.Meter = newMeter(of(row))
		return c
	})
}

func pendingColumn() column {
	plain := amountColumn("Pending pods", measure.Pods, false, func(f capacity.Figures) measure.Amount { return f.Pending })
	return newColumn(plain.Heading, func(row capacity.Row) cell {
		c := plain.Cell(row)
		if row.Of[measure.Pods].Pending > 0 {
			c.Tone = alert
		}
		return c
	})
}

func group(row capacity.Row) string               { return row.Group }
func requested(f capacity.Figures) measure.Amount { return f.Eff }
func free(f capacity.Figures) measure.Amount      { return f.Free }

func (f figures) poolTable() *table {
	if len(f.Nodes) == 0 {
		return nil
	}
	columns := []column{textColumn("Pool", group), newColumn(heading{"Nodes", true}, func(row capacity.Row) cell {
		if row.Schedulable < row.Nodes {
			return number(amount(measure.Pods, row.Schedulable)+" of "+amount(measure.Pods, row.Nodes)+" open", row.Nodes)
		}
		return number(amount(measure.Pods, row.Nodes), row.Nodes)
	})}
	for _, resource := range f.Resources() {
		columns = append(columns, amountColumn(title(resource), resource, false, func(f capacity.Figures) measure.Amount { return f.Alloc }))
		if !isAccelerator(resource) {
			columns = append(columns, shareColumn("Requested", func(row capacity.Row) measure.Amount { return row.Of[resource].Fullness() }))
		}
		columns = append(columns, amountColumn("Free "+words.Title(resource), resource, true, free))
	}
	columns = append(columns, shareColumn("Pod slots taken", func(row capacity.Row) measure.Amount { return row.Of[measure.Pods].Fullness() }))
	ends := map[string]cell{}
	for _, p := range f.Pools {
		if p.Soonest != nil {
			when, tone := outlook(p.Soonest)
			what := words.Supply(p.Soonest.Resource)
			if forecast := p.Soonest.Forecast(); forecast.PendingFirst() {
				what, when, tone = "pods pending", words.Date(forecast.Pending.Time, words.Day), watch
			} else if forecast.Outlook == trend.RunsOut {
				when = words.Date(forecast.After(forecast.Days), words.Day)
			}
			c := number(what+", "+when, measure.Amount(p.DaysLeft()))
			c.Tone = tone
			ends[p.Name] = c
		}
	}
	columns = append(columns, pendingColumn(), newColumn(heading{"Runs out", true}, func(row capacity.Row) cell { return ends[row.Group] }))
	return newTable("pool", "pool", f.ByPool.Rows, columns)
}

// demandTable lists groups of pods.
func demandTable(r *capacity.Report, names ...column) *table {
	columns := append(slices.Clone(names), amountColumn("Pods", measure.Pods, true, requested))
	for _, resource := range (measure.Resources{measure.CPU, measure.Memory}) {
		columns = append(columns,
			amountColumn(title(resource), resource, true, requested),
			shareColumn("Of cluster", func(row capacity.Row) measure.Amount {
				offered := r.Total.Of[resource].Alloc
				return (row.Of[resource].Eff / offered).If(offered > 0)
			}),
			amountColumn(title(resource)+" limits", resource, false, func(f capacity.Figures) measure.Amount { return f.Lim }),
			usedColumn(resource))
	}
	for _, accelerator := range r.Accelerators {
		columns = append(columns, amountColumn(title(accelerator), accelerator, false, requested))
	}
	return newTable(r.By.Name, r.By.Name, r.Rows, append(columns, pendingColumn()))
}

func usedColumn(resource measure.Resource) column {
	plain := amountColumn(title(resource)+" used", resource, true, func(f capacity.Figures) measure.Amount { return f.Used })
	return newColumn(plain.Heading, func(row capacity.Row) cell {
		c := plain.Cell(row)
		if c.Value != "" && row.Unmeasured > 0 {
			c.Text = "≥" + c.Text
		}
		return c
	})
}

func (f figures) workloadTable() *table {
	half := func(at int) func(capacity.Row) string {
		return func(row capacity.Row) string { return append(strings.SplitN(row.Group, "/", 2), "")[at] }
	}
	return demandTable(f.ByWorkload, textColumn("Workload", half(1)), textColumn("Namespace", half(0)))
}

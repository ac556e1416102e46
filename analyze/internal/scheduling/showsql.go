package scheduling

import (
	"context"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/measure"
	"kubesnap/analyze/internal/render"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/internal/archive"
	"kubesnap/sql"
)

// ShowPendingSQL prints the SQL that finds pending pods, and a start on the room for those named.
func ShowPendingSQL(ctx context.Context, e *engine.Engine, name string, out render.Output) error {
	return showSQL(ctx, e, name, out, "unstarted_pods", "scheduling_room")
}

// ShowWhatIfSQL prints the SQL that groups nodes, and a start on the room for the workload named.
func ShowWhatIfSQL(ctx context.Context, e *engine.Engine, name string, out render.Output) error {
	return showSQL(ctx, e, name, out, "scheduling_nodes", "scheduling_room")
}

func showSQL(ctx context.Context, e *engine.Engine, name string, out render.Output, queries ...string) error {
	m, err := current(ctx, e)
	if err != nil {
		return err
	}
	var statements []measure.Statement
	for _, query := range queries {
		text, err := sqltext.Expand(sql.Query(query), engine.Params{"name": name})
		if err != nil {
			return err
		}
		statements = append(statements, measure.Statement{Scope: measure.Scope{Current: []*archive.Manifest{m}}, SQL: strings.TrimSpace(text)})
	}
	return measure.Show(out, statements...)
}

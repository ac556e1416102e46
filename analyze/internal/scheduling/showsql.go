package scheduling

import (
	"fmt"
	"io"
	"strings"

	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/internal/sqltext"
	"kubesnap/sql"
)

// WritePendingSQL prints the SQL that finds pending pods, and a start on the room for them.
func WritePendingSQL(w io.Writer, name string) error {
	return writeSQL(w, name, "unstarted_pods", "scheduling_room")
}

// WriteWhatIfSQL prints the SQL that groups nodes, and a start on the room for a workload.
func WriteWhatIfSQL(w io.Writer, name string) error {
	return writeSQL(w, name, "scheduling_nodes", "scheduling_room")
}

func writeSQL(w io.Writer, name string, queries ...string) error {
	var statements []string
	for _, query := range queries {
		text, err := sqltext.Expand(sql.Query(query), engine.Params{"name": name})
		if err != nil {
			return err
		}
		statements = append(statements, strings.TrimSpace(text))
	}
	_, err := fmt.Fprintf(w, "%s;\n", strings.Join(statements, ";\n\n"))
	return err
}

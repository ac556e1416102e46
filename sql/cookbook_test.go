package sql

import (
	"fmt"
	"strings"
	"testing"

	"kubesnap/internal/testenv"
)

const cookbookOpening = `# Cookbook

Each of these queries is built in: run it by name, in ` + "`kubesnap query`" + ` or in the shell, with any
flag that chooses snapshots, namespaces or a format. To change one, copy it into a
[shortcut of your own](extending.md#shortcuts).

` + "```console" + `
$ kubesnap query unready-workloads --at 2026-03-03
namespace  kind        name            ready  desired
shop       Deployment  checkout            3        6
ml         Deployment  feature-worker      2        4
shop       Deployment  catalog             3        4
` + "```" + `

The joins include ` + "`cluster`" + ` so that they also hold under ` + "`--all-clusters`" + `.

| Shortcut | Question |
|---|---|
`

func TestCookbookPageIsCurrent(t *testing.T) {
	var index, sections strings.Builder
	for _, recipe := range Cookbook() {
		fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s |\n", recipe.Name, recipe.Question)
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n```sql\n%s\n```\n", recipe.Name, strings.TrimSpace(recipe.Question+" "+recipe.Note), recipe.Query)
	}
	testenv.WantGenerated(t, "docs/cookbook.md", cookbookOpening+index.String()+sections.String())
}

package main

import "testing"

func TestCollectUnderStrictRedaction(t *testing.T) {
	lab := newLab(t)
	usual, strict := lab.admin(), lab.admin()
	usual.ok("collect")
	strict.ok("collect", "--config", strict.write("strict.yaml", "redaction: {strict: true}"))
	if m := strict.wantOutcomes(nil); m.Redaction.AllowList == 0 {
		t.Errorf("the manifest records %+v", m.Redaction)
	}
	strict.wantRows("SELECT uid FROM pods ORDER BY 1", lab.uids("pods", "-A"))
	const dropped = `SELECT (SELECT count(command) > 0 FROM pods), count(*) > 0 FROM objects WHERE regexp_matches(object, 'CANARY|redacted|"command"|"env"')`
	usual.wantRows(dropped, "true,true")
	strict.wantRows(dropped, "false,false")
	const requests = "SELECT name, node_name, cpu_eff, mem_eff FROM pods ORDER BY ALL"
	strict.wantRows(requests, usual.rows(requests))
}

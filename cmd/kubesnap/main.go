// Kubesnap is a time machine for Kubernetes capacity: it archives a cluster as
// Parquet and answers questions about it with DuckDB.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	delayFirstCollection()
	// Commands clean up after the first signal; a second one ends the process at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	app := newApp(programName(os.Args[0]))
	err := run(ctx, app, os.Args[1:])
	os.Exit(reportFailure(ctx, app, err))
}

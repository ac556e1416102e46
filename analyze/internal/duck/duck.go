// Package duck runs SQL in an embedded DuckDB. It uses duckdb-go's bindings
// rather than its database/sql driver, which holds a whole result in memory,
// rounds large integers in JSON, and runs statements before their type can be
// checked.
package duck

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// DB is a database in memory. It runs one statement at a time, and their errors are of type *Error.
type DB struct {
	database   bindings.Database
	connection bindings.Connection
}

// Open starts a database with the given settings. One that is returned with an error must be closed too.
func Open(settings map[string]string) (*DB, error) {
	var config bindings.Config
	if bindings.CreateConfig(&config) == bindings.StateError {
		return nil, errors.New("cannot configure DuckDB")
	}
	defer bindings.DestroyConfig(&config)
	for name, value := range settings {
		if bindings.SetConfig(config, name, value) == bindings.StateError {
			return nil, fmt.Errorf("DuckDB refuses the setting %s=%s", name, value)
		}
	}
	db, message := &DB{}, ""
	if bindings.OpenExt("", &db.database, config, &message) == bindings.StateError {
		return nil, fmt.Errorf("cannot start DuckDB: %s", message)
	}
	if bindings.Connect(db.database, &db.connection) == bindings.StateError {
		return db, errors.New("cannot connect to DuckDB")
	}
	return db, db.Exec(context.Background(), "SET errors_as_json = true; SET GLOBAL TimeZone = 'UTC'")
}

// Close ends the database.
func (db *DB) Close() {
	bindings.Disconnect(&db.connection)
	bindings.Close(&db.database)
}

// Exec runs trusted statements and discards their rows.
func (db *DB) Exec(ctx context.Context, statements string) error {
	return db.interruptible(ctx, func() error {
		var result bindings.Result
		defer bindings.DestroyResult(&result)
		if bindings.Query(db.connection, statements, &result) == bindings.StateError {
			return parseError(bindings.ResultError(&result))
		}
		return nil
	})
}

// ErrNotAllowed is returned for a statement that could write a file or change a setting.
var ErrNotAllowed = errors.New("the statement is not a query")

// Query runs one statement, and calls read if it has rows to give. DuckDB may
// make several steps of it, as it does of PIVOT; each is checked before it runs.
func (db *DB) Query(ctx context.Context, statement string, read func(*Rows) error) error {
	return db.interruptible(ctx, func() error {
		var steps bindings.ExtractedStatements
		defer bindings.DestroyExtracted(&steps)
		count := bindings.ExtractStatements(db.connection, statement, &steps)
		if message := bindings.ExtractStatementsError(steps); message != "" {
			return parseError(message)
		}
		// The type of an EXPLAIN does not show what it runs, so the caller must have seen it coming.
		explains := strings.EqualFold(statement[:min(len(statement), len("EXPLAIN"))], "EXPLAIN")
		for step := range count {
			if err := db.runStep(ctx, steps, step, explains, read); err != nil {
				if count > 1 {
					_ = db.Exec(context.WithoutCancel(ctx), "ROLLBACK") // The steps may have begun a transaction.
				}
				return err
			}
		}
		return nil
	})
}

func (db *DB) runStep(ctx context.Context, steps bindings.ExtractedStatements, step bindings.IdxT, explains bool, read func(*Rows) error) error {
	var prepared bindings.PreparedStatement
	defer bindings.DestroyPrepare(&prepared)
	if bindings.PrepareExtractedStatement(db.connection, steps, step, &prepared) == bindings.StateError {
		return parseError(bindings.PrepareError(prepared))
	}
	kind := bindings.PreparedStatementType(prepared)
	hasRows := kind == bindings.StatementTypeSelect || kind == bindings.StatementTypeExplain && explains
	if !hasRows && kind != bindings.StatementTypeCreate && kind != bindings.StatementTypeDrop && kind != bindings.StatementTypeTransaction {
		return ErrNotAllowed
	}
	var result bindings.Result
	defer bindings.DestroyResult(&result)
	if bindings.ExecutePreparedStreaming(prepared, &result) == bindings.StateError {
		return parseError(bindings.ResultError(&result))
	}
	if !hasRows {
		return nil
	}
	return read(&Rows{ctx: ctx, result: &result})
}

// interruptible stops work when ctx ends. DuckDB forgets an interrupt when it
// starts a step, so one is not enough.
func (db *DB) interruptible(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	finished, stopped := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			bindings.Interrupt(db.connection)
			select {
			case <-finished:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	err := work()
	close(finished)
	if !stop() {
		<-stopped
		return ctx.Err()
	}
	// When one of DuckDB's threads fails it interrupts the others, and now and then a stream reports only that.
	if failure, _ := errors.AsType[*Error](err); failure != nil && failure.Class == "INTERRUPT" {
		failure.Message = "the statement failed late in its result, and DuckDB lost the reason\nRun it again to see it."
	}
	return err
}

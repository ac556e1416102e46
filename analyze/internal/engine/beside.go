package engine

import (
	"context"
	"sync"
)

// Beside starts work with an engine on a second connection, since a statement about one snapshot keeps only one core busy.
// That engine is for Statements that call no function of ours. Wait returns the work's error, and must be called before Close.
func (e *Engine) Beside(ctx context.Context, work func(*Engine) error) (wait func() error) {
	if err := e.ready(); err != nil {
		return func() error { return err }
	}
	second, database := *e, *e.database
	second.database, second.notices, database.undefined = &database, nil, nil
	wait = sync.OnceValue(func() (err error) {
		if database.conn, err = database.db.Connect(ctx); err != nil {
			return err
		}
		defer database.conn.Close()
		return work(&second)
	})
	go func() { _ = wait() }() // The caller asks again, and gets the error.
	return wait
}

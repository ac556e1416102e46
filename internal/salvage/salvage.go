// Package salvage lets the command line tell which failures of an import
// salvaging would get past.
package salvage

import "errors"

// ErrAdvised matches an error whose next step is to salvage the dump.
var ErrAdvised = errors.New("the dump can be salvaged")

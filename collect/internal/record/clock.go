package record

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// clock dates what is recorded. It is set from the machine's clock and then runs on the
// monotonic one, so that a step of the machine's clock cannot move a change to another second.
type clock struct {
	machine func() time.Time
	started time.Time
	offset  atomic.Int64
}

func newClock(machine func() time.Time) *clock {
	c := &clock{machine: machine, started: time.Now()}
	c.correct(c.machineLead())
	return c
}

func (c *clock) now() time.Time {
	return c.started.Round(0).Add(time.Since(c.started) + time.Duration(c.offset.Load()))
}

func (c *clock) second() int64 { return c.now().Unix() }

func (c *clock) until(second int64) time.Duration { return time.Unix(second, 0).Sub(c.now()) }

// machineLead is how far the machine's clock has stepped forward since this one was set.
func (c *clock) machineLead() time.Duration { return c.machine().Round(0).Sub(c.now()) }

// correct moves the clock. No recording may be under way.
func (c *clock) correct(by time.Duration) { c.offset.Add(int64(by)) }

// serverClockError bounds how wrongly the server's clock is read: its Date has whole seconds, and takes time to come.
const serverClockError = 2 * time.Second

var errClockStepped = errors.New("this machine's clock was set to another time, or the machine was suspended")

// checkClock returns nil if the recorder's clock is still right, and errClockStepped if it is known to be wrong.
func (r *recorder) checkClock(ctx context.Context) error {
	correction, err := r.clockCorrection(ctx)
	if correction != 0 {
		return errClockStepped
	}
	return err
}

// clockCorrection is how far the recorder's clock is behind. It asks the API server
// only after a step of the machine's clock, which may have set that right or wrong.
func (r *recorder) clockCorrection(ctx context.Context) (time.Duration, error) {
	if r.clock.machineLead().Abs() < time.Second {
		r.ignoresMachineClock.Store(false)
		return 0, nil
	}
	serverLead, err := r.serverLead(ctx)
	if err != nil {
		return 0, fmt.Errorf("this machine's clock was set to another time, and the API server's could not be read: %w", err)
	}
	machineLead := r.clock.machineLead()
	switch {
	case (serverLead - machineLead).Abs() < min(serverLead.Abs(), serverClockError):
		return machineLead, nil
	case serverLead.Abs() > serverClockError:
		return serverLead, nil
	case !r.ignoresMachineClock.Swap(true):
		r.Warn(fmt.Sprintf("this machine's clock has moved %s away from the API server's\nThe recording keeps to the API server's time.", machineLead.Abs().Round(time.Second)))
	}
	return 0, nil
}

// serverLead is how far the API server's clock is ahead of the recorder's.
func (r *recorder) serverLead(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, serverClockError)
	defer cancel()
	asked := r.clock.now()
	server, err := r.Client.ServerTime(ctx)
	return server.Sub(asked) - r.clock.now().Sub(asked)/2, err
}

// warnOfWrongClock can only warn: with two clocks and no step, nothing tells which is right.
func (r *recorder) warnOfWrongClock(ctx context.Context) {
	if lead, err := r.serverLead(ctx); err == nil && lead.Abs() > serverClockError {
		r.Warn(fmt.Sprintf("this machine's clock and the API server's are %s apart, and changes are dated by this machine's\n"+
			"Synchronize both, for example with NTP.", lead.Abs().Round(time.Second)))
	}
}

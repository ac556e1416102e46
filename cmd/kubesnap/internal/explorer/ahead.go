package explorer

import (
	"context"
	"net/url"
	"strings"
	"sync"
)

// lookahead works out the pages that a reader is likely to step to, while nobody waits for another.
type lookahead struct {
	mutex sync.Mutex
	// work is what is to be done, or nil, and stop ends the attempt at it.
	work func(context.Context)
	stop context.CancelFunc
	// waiting counts the readers who wait for a page.
	waiting int
	// lastTime is that of the last page shown, which tells which way the reader is going.
	lastTime int64
}

// change stops the work, alters something, and starts over unless a reader waits. What was finished
// is kept, and an answer that a reader has joined goes on.
func (l *lookahead) change(ctx context.Context, alter func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.stop != nil {
		l.stop()
	}
	alter()
	if l.waiting == 0 && l.work != nil {
		ctx, l.stop = context.WithCancel(ctx)
		go l.work(ctx)
	}
}

// giveWay pauses the work until resume is called.
func (l *lookahead) giveWay(ctx context.Context) (resume func()) {
	l.change(ctx, func() { l.waiting++ })
	return func() { l.change(ctx, func() { l.waiting-- }) }
}

// lookAhead takes the addresses of the page one step earlier and later, either of which may be "".
func (s *Server) lookAhead(p page, time int64, earlier, later string) {
	s.ahead.change(s.ctx, func() {
		steps := []string{earlier, later}
		if s.ahead.lastTime != 0 && time > s.ahead.lastTime {
			steps = []string{later, earlier}
		}
		s.ahead.lastTime = time
		s.ahead.work = func(ctx context.Context) {
			for _, step := range steps {
				s.workOut(ctx, p, step)
			}
		}
	})
}

// workOut ignores errors, since a reader who gets there is told.
func (s *Server) workOut(ctx context.Context, p page, step string) {
	address, err := url.Parse(step)
	if step == "" || err != nil {
		return
	}
	if r := s.newRequest(ctx, strings.TrimPrefix(address.Path, s.Root), address.Query()); r.locate(p.ofFleet) == nil && ctx.Err() == nil {
		_, _ = s.views.wait(ctx, r.key(), r.weight, r.compute(p))
	}
}

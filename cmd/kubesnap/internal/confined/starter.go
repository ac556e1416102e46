package confined

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// starter keeps one worker waiting for its job, because starting the program takes as long as a small query does.
type starter struct {
	arguments []string
	mutex     sync.Mutex
	waiting   *process
}

// process is a worker, which does one job. If this program ends first, the worker's input ends, and so does the worker.
type process struct {
	*exec.Cmd
	in              io.WriteCloser
	out, complaints bytes.Buffer
	stop            context.CancelFunc
}

func (s *starter) start() (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &process{Cmd: exec.CommandContext(ctx, program, s.arguments...), stop: stop}
	p.Stdout, p.Stderr = &p.out, &p.complaints
	p.Cancel, p.WaitDelay = func() error { return p.Process.Signal(syscall.SIGTERM) }, time.Second
	if p.in, err = p.StdinPipe(); err != nil {
		return nil, err
	}
	return p, p.Start()
}

// prepare ignores a failure, which take then meets again.
func (s *starter) prepare() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.waiting == nil {
		if p, err := s.start(); err == nil {
			s.waiting = p
		}
	}
}

func (s *starter) take() (*process, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p := s.waiting
	if p == nil {
		return s.start()
	}
	s.waiting = nil
	return p, nil
}

func (s *starter) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.waiting != nil {
		_ = cmp.Or(s.waiting.in.Close(), s.waiting.Wait())
	}
}

// do ends the worker if the context ends first.
func (p *process) do(ctx context.Context, j job) error {
	defer context.AfterFunc(ctx, p.stop)()
	sendErr := cmp.Or(gob.NewEncoder(p.in).Encode(j), p.in.Close())
	return cmp.Or(p.Wait(), sendErr)
}

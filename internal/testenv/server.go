package testenv

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// A test that panics, times out or is killed runs no clean-up. So each server
// runs under a copy of this program that outlives the test just long enough to
// end it. This variable selects that role, and names the folder to remove.
const superviseVariable = "KUBESNAP_TEST_SUPERVISE"

func init() {
	if dir := os.Getenv(superviseVariable); dir != "" {
		if err := supervise(dir, os.Args[1], os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// supervise runs a program until standard input closes. For each byte there, it kills the program and runs it again.
func supervise(dir, program string, args []string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	for restart := true; restart; {
		cmd := exec.Command(program, args...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Start(); err != nil {
			return err
		}
		exited, gotByte := make(chan error, 1), make(chan bool, 1)
		go func() { exited <- cmd.Wait() }()
		go func() {
			_, err := io.ReadFull(os.Stdin, make([]byte, 1))
			gotByte <- err == nil
		}()
		select {
		case err := <-exited:
			return err
		case restart = <-gotByte:
			_ = cmd.Process.Kill()
			<-exited
		}
	}
	return os.RemoveAll(dir)
}

// server is a program that runs until stop is called or this process ends.
type server struct {
	name   string
	log    string
	stdin  io.WriteCloser
	exited chan struct{}
}

// startServer runs a program with only the given environment. The server logs
// into dir, which is removed when it is stopped.
func startServer(dir, program string, env []string, args ...string) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	name := filepath.Base(program)
	s := &server{name: name, log: filepath.Join(dir, name+".log"), exited: make(chan struct{})}
	log, err := os.Create(s.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(self, append([]string{program}, args...)...)
	cmd.Env = append([]string{superviseVariable + "=" + dir, "HOME=" + dir}, env...)
	cmd.Stdout, cmd.Stderr = log, log
	s.stdin, err = cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	return s, nil
}

func (s *server) stop() {
	_ = s.stdin.Close()
	<-s.exited
}

var errServerExited = errors.New("it exited")

// await polls until ready returns nil.
func (s *server) await(ready func() error) error {
	deadline := time.After(3 * time.Minute)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-s.exited:
			err = errServerExited
		case <-deadline:
		}
		log, _ := os.ReadFile(s.log)
		return fmt.Errorf("waiting for %s: %w\n%s", s.name, err, log[max(0, len(log)-3000):])
	}
}

// answersOK returns a check for await: that a plain GET of a URL succeeds.
func answersOK(url string) func() error {
	return func() error {
		reply, err := http.Get(url)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", url, reply.Status)
		}
		return nil
	}
}

// retryIfPortTaken starts a server up to three times, since another process may take a port after it was found free.
func retryIfPortTaken[T any](start func() (T, error)) (started T, err error) {
	for range 3 {
		started, err = start()
		if !errors.Is(err, errServerExited) {
			break
		}
	}
	return started, err
}

// freeAddresses returns n different loopback addresses that nothing listens on.
func freeAddresses(n int) ([]string, error) {
	var addresses []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

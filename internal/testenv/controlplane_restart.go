package testenv

import "time"

// RestartAPIServer kills the API server, and returns once a new one is ready at the same address.
func (p *ControlPlane) RestartAPIServer() error {
	if _, err := p.apiServer.leash.Write([]byte{0}); err != nil {
		return err
	}
	for ready := p.answers(p.URL + "/readyz"); ready() == nil; {
		time.Sleep(10 * time.Millisecond)
	}
	return p.Await("/readyz")
}

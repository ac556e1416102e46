package testenv

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// DebianPackage is a Toolset from Debian. It is unpacked and not installed, so that no service starts.
type DebianPackage string

// Prometheus has prometheus and promtool. The builds of conda-forge lack promtool.
const Prometheus DebianPackage = "prometheus"

// Program returns the path of one of the package's programs, which may be on PATH already.
func (p DebianPackage) Program(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("needs %s, and -short was given", name)
	}
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	path := filepath.Join(p.prefix(), "usr", "bin", name)
	if _, err := os.Stat(path); err != nil {
		if err := p.unpack(); err != nil {
			Unavailable(t, fmt.Sprintf("needs %s on PATH, or Debian's package %s (run apt-get update): %v", name, p, err))
		}
	}
	return path
}

func (p DebianPackage) prefix() string { return filepath.Join(toolsDir, "debian-"+string(p)) }

func (p DebianPackage) unpack() error {
	if err := os.MkdirAll(toolsDir, 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(toolsDir, "unpacking-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command("sh", "-c", `apt-get download "$0" && dpkg-deb -x ./*.deb files`, string(p))
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	// Packages are tested in parallel, and another may have been quicker.
	if err := os.Rename(filepath.Join(dir, "files"), p.prefix()); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// StartPrometheus returns the URL of a server that scrapes nothing, and holds the
// samples of an OpenMetrics text. It ends with the test.
func StartPrometheus(t testing.TB, openMetrics string, flags ...string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, dir := Prometheus.Program(t, "prometheus"), t.TempDir()
	samples, data := filepath.Join(dir, "samples.txt"), filepath.Join(dir, "data")
	check(os.WriteFile(samples, []byte(openMetrics+"# EOF\n"), 0o600))
	fill := exec.Command(Prometheus.Program(t, "promtool"), "tsdb", "create-blocks-from", "openmetrics", "--quiet", "--max-block-duration=500h", samples, data)
	if out, err := fill.CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
	addresses, err := freeAddresses(1)
	check(err)
	flags = append(flags, "--config.file="+os.DevNull, "--storage.tsdb.path="+data, "--storage.tsdb.retention.time=100y", "--web.listen-address="+addresses[0])
	server, err := startServer(dir, program, nil, flags...)
	check(err)
	t.Cleanup(server.stop)
	url := "http://" + addresses[0]
	check(server.await(func() error {
		reply, err := http.Get(url + "/-/ready")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return fmt.Errorf("its readiness is %s", reply.Status)
		}
		return nil
	}))
	return url
}

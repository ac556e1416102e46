package testenv

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestControlPlaneSchedulesAmongLoadedObjects(t *testing.T) {
	plane := NewControlPlane(t)
	night := "incident/dumps/2026-03-02T0200Z/"
	if err := errors.Join(plane.Load(Fixture(night+"nodes.json"), Fixture(night+"pods.json")), plane.StartScheduler(), plane.StartControllers()); err != nil {
		t.Fatal(err)
	}
	for _, args := range []string{
		"create deployment probe --image=probe",
		"wait --for=create pod -l app=probe --timeout=2m",
		"wait --for=condition=PodScheduled pod -l app=probe --timeout=2m",
	} {
		if _, err := plane.Kubectl("", strings.Fields(args)...); err != nil {
			t.Fatal(err)
		}
	}

	token, err := plane.Token("default", "default")
	if err != nil {
		t.Fatal(err)
	}
	plane.AdminToken = token
	if _, err := plane.Do(http.MethodGet, "/api/v1/pods", nil); err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("a service account without rights listed pods: %v", err)
	}
}

func TestServersEndWithAKilledTest(t *testing.T) {
	if dir := os.Getenv("KUBESNAP_TEST_VICTIM_DIR"); dir != "" {
		if _, err := startServer(dir, "/bin/sleep", nil, "600"); err != nil {
			t.Fatal(err)
		}
		fmt.Println("started")
		time.Sleep(time.Minute)
		return
	}
	dir := t.TempDir()
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "KUBESNAP_TEST_VICTIM_DIR="+dir)
	out, err := victim.StdoutPipe()
	if err := errors.Join(err, victim.Start()); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "started\n" {
		t.Errorf("the victim said %q", line)
	}
	_ = victim.Process.Kill()
	_ = victim.Wait()
	// The folder is removed only after the server has ended.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
	t.Error("the server outlived its test")
}

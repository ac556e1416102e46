package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"kubesnap/internal/testenv"
)

func TestCollectWithPruneFreesAFullDisk(t *testing.T) {
	testenv.Kubernetes.Program(t, "kube-apiserver")
	if !inMountNamespace(t) {
		return
	}
	const diskBytes = 8 << 20
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("size=", diskBytes)); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, 0) })
	u := newLab(t).admin()
	u.archive = filepath.Join(disk, "archive")
	for range 4 {
		u.ok("collect")
	}
	if err := os.WriteFile(filepath.Join(disk, "filler"), make([]byte, diskBytes), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	args := []string{"collect", "--prune", "--cluster", "lab", "--config", u.write("config.yaml", "retention: {last: 1}")}
	wantContains(t, u.exits(exitFailed, args...).stderr, "no space left on device")
	u.ok(args...)
	u.wantRows(snapshotsByCluster, "lab,1")
}

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"

	"kubesnap/internal/testenv"
)

// It compares what is packed, since another version of zstd may pack it otherwise.
func TestDemoIsCurrent(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	for _, night := range incidentNights {
		files, _ := filepath.Glob(testenv.Fixture("incident/dumps/" + night + "/*.json"))
		var want []byte
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want = append(want, content...)
		}
		name := "demo/" + night + ".json.zst"
		packed, _ := demoNights.ReadFile(name)
		if got, _ := decoder.DecodeAll(packed, nil); len(want) == 0 || !bytes.Equal(got, want) {
			testenv.WantGenerated(t, "cmd/kubesnap/"+name, string(encoder.EncodeAll(want, nil)))
		}
	}
}

.PHONY: build test
build:
	go build -o bin/kubesnap ./cmd/kubesnap

test:
	go test ./...

# DuckDB is linked in through cgo, so build on the architecture that will run it.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

# The binary needs glibc and libstdc++. This base also has the tar that kubectl cp needs.
FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/kubesnap /usr/local/bin/
USER 65532:65532
ENV HOME=/tmp
ENTRYPOINT ["kubesnap"]

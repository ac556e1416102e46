package testenv

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Trino is a one-node Trino server on loopback, with a Hive catalog named hive.
type Trino struct {
	url string
	// schema is the session's, which USE sets.
	schema string
}

// NewTrino starts a server for one test. For s3:// it knows only the bucket's server.
func NewTrino(t testing.TB, bucket *Bucket) *Trino {
	t.Helper()
	java := Toolset{"trino", []string{"trino-server=434"}}.Program(t, "java")
	home := filepath.Join(filepath.Dir(java), "..", "opt", "trino-server")
	addresses, err := freeAddresses(1)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	trino := &Trino{url: "http://" + addresses[0]}
	host, port, _ := net.SplitHostPort(addresses[0])
	write := func(name string, lines ...string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(lines, "\n")), 0o600)
	}
	if err := errors.Join(
		os.Mkdir(filepath.Join(dir, "plugin"), 0o700), os.Mkdir(filepath.Join(dir, "catalog"), 0o700),
		os.Symlink(filepath.Join(home, "plugin", "hive"), filepath.Join(dir, "plugin", "hive")),
		write("config.properties", "node.environment=test", "node.bind-ip="+host, "node.internal-address="+host,
			"http-server.http.port="+port, "http-server.log.enabled=false", "discovery.uri="+trino.url, "web-ui.enabled=false",
			"plugin.dir="+dir+"/plugin", "catalog.config-dir="+dir+"/catalog", "sql.path=hive.kubesnap"),
		write("catalog/hive.properties", "connector.name=hive", "hive.metastore=file", "hive.metastore.catalog.dir=file://"+dir+"/metastore",
			"hive.security=allow-all", "hive.ignore-absent-partitions=true", "hive.dynamic-filtering.wait-timeout=1m",
			"hive.s3.endpoint="+bucket.Endpoint, "hive.s3.path-style-access=true", "hive.s3.region="+minioRegion,
			"hive.s3.aws-access-key="+minioUser, "hive.s3.aws-secret-key="+minioPassword),
	); err != nil {
		t.Fatal(err)
	}
	s, err := startServer(dir, java, append(bucket.Env(), "LANG=C.UTF-8"), "-Xmx3G", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256M",
		"-Duser.timezone=Asia/Kathmandu", "-Djdk.attach.allowAttachSelf=true", "-Djava.io.tmpdir="+dir, "-Dconfig="+dir+"/config.properties",
		"-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	// On a busy machine it takes longer to start than one wait allows.
	for range 3 {
		err = s.await(trino.started)
		if err == nil {
			return trino
		}
	}
	t.Fatal(err)
	return nil
}

func (t *Trino) started() error {
	info, err := t.page(http.MethodGet, t.url+"/v1/info", "")
	if err == nil && info.Starting {
		return errors.New("it is starting")
	} else if err == nil {
		_, err = t.Query("SELECT count(*) FROM system.runtime.nodes")
	}
	return err
}

// Query runs one statement, and returns its rows with a tab between the cells.
func (t *Trino) Query(statement string) ([]string, error) {
	var rows []string
	for method, url := http.MethodPost, t.url+"/v1/statement"; url != ""; method, statement = http.MethodGet, "" {
		page, err := t.page(method, url, statement)
		if err != nil {
			return nil, err
		}
		if page.Error != nil {
			return nil, errors.New(page.Error.Message)
		}
		for _, row := range page.Data {
			cells := make([]string, len(row))
			for i, cell := range row {
				if cell != nil {
					cells[i] = fmt.Sprint(cell)
				}
			}
			rows = append(rows, strings.Join(cells, "\t"))
		}
		url = page.NextURI
	}
	return rows, nil
}

type trinoPage struct {
	Starting bool
	NextURI  string
	Data     [][]any
	Error    *struct{ Message string }
}

func (t *Trino) page(method, url, body string) (page trinoPage, err error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return page, err
	}
	request.Header = http.Header{"X-Trino-User": {"test"}, "X-Trino-Catalog": {"hive"}, "X-Trino-Schema": {t.schema}}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return page, err
	}
	defer reply.Body.Close()
	if schema := reply.Header.Get("X-Trino-Set-Schema"); schema != "" {
		t.schema = schema
	}
	decoder := json.NewDecoder(reply.Body)
	decoder.UseNumber()
	err = decoder.Decode(&page)
	return page, err
}

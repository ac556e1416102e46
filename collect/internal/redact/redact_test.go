package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"kubesnap/internal/config"
)

func asDeclared(declared TypeMeta) TypeMeta { return declared }

func redacted(t *testing.T, keep config.Redaction, object string) string {
	t.Helper()
	result, err := New(keep).Object([]byte(object), asDeclared)
	if err != nil {
		t.Fatalf("%s: %v", object, err)
	}
	return string(result.JSON)
}

// In these cases ‹› mark what must become the mask. Everything else must stay.
func split(marked string) (input, want string) {
	for _, piece := range strings.Split(marked, "›") {
		before, secret, found := strings.Cut(piece, "‹")
		input, want = input+before+secret, want+before
		if found {
			want += Mask
		}
	}
	return input, want
}

var texts = []string{
	"run --password=‹x› --workers=4",
	"run --api-token ‹x› --workers 4",
	"run --db-password\t‹x›; echo done",
	"run --secret \\\n  ‹x› \\\n  --verbose",
	`run --password='‹a b c›' --user=me`,
	`run --password "‹a \" b›" go`,
	`sh -c "run --token=‹x›" && go`,
	"run --token ‹$(cat /run/token)› go",
	"run --token ‹-x9f3› go",
	"run -password=‹x› -Djavax.net.ssl.trustStorePassword=‹y› --clientSecret=‹z›",
	"run --aws-secret-access-key=‹a/b+c=› --key=‹k› --basic-auth=‹me:x› --requirepass ‹y›",
	"PGPASSWORD=‹x› psql -h db",
	"export API_KEY=‹x›; export MODE=fast; PWD=/tmp",
	"host=db password=‹x› sslmode=require",
	"Server=db;Password=‹x›;Database=shop",
	"GET https://api.example/v1?access_token=‹x›&page=2&sig=‹y›",
	"amqp://shop:‹x›@queue:5672",
	"redis://:‹x›@cache,redis://me:‹y›@other",
	"postgres://me:‹p@ss›@db/shop?mail=a@b",
	"postgres://me:‹a/b›@db/shop",
	`dial "postgres://me:‹x›@db": refused`,
	"https://‹ghp_0123456789abcdefghij›@git.example/repo",
	"me:‹x›@tcp(db:3306)/shop",
	`curl -H "Authorization: ‹Bearer x›" -H 'X-Api-Key: ‹y›' -u ‹me:z› https://api.example`,
	"sent Bearer ‹abc› twice",
	"mysql -uroot -p‹x› -e select",
	"redis-cli -a ‹x› ping",
	"user: me\npassword: ‹a b›\nport: 1",
	"env:\n- name: DB_PASSWORD\n  value: ‹x›\n- name: MODE\n  value: fast",
	"args:\n- --token\n- ‹x›\n- --verbose",
	`failed: ['--token', '‹x›', '--verbose']`,
	`sent {"user":"me","password":"‹x›","port":1} in vain`,
	`{"password":"‹x›","port":1}`,
	`[{"env":[{"name":"A","value":"‹x›"}],"name":"init"}]`,
	"key ‹-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----› end",

	"--max-tokens=4096 --tokenizer=bpe --token-file=/run/token --secret-name=tls --enable-token-auth=true",
	"--topology-key=zone --token --verbose --bypass=yes --author=me",
	"failed to fetch anonymous token: unexpected status 401",
	`secret "db" not found; invalid bearer token; couldn't find key password in Secret a/b`,
	"0/5 nodes are available: 1 node(s) had untolerated taint {key=value: present}",
	"docker-pullable://registry.example:5000/app@sha256:abc",
	"http://web:8080/subscribe?mail=a@b.example ssh://git@git.example/repo",
	"mysql -p --port=3306",
	`{ "b": 1, "a": "as it was" }`,
}

func TestText(t *testing.T) {
	for _, marked := range texts {
		input, want := split(marked)
		for _, shape := range []string{`{"message":%}`, `{"args":["-c",%]}`} {
			if shape != `{"message":%}` && input[0] == '-' {
				continue
			}
			in := func(text string) string { return strings.Replace(shape, "%", string(appendQuoted(nil, text)), 1) }
			if got := redacted(t, config.Redaction{}, in(input)); got != in(want) {
				t.Errorf("\n got: %s\nwant: %s", got, in(want))
			}
		}
	}
}

var structures = []string{
	`{"args":["--api-token","‹x›","--password=‹a b c›","--workers=4","--token","--verbose"]}`,
	`{"args":["‹x›","go"],"command":["run","--token"]}`,
	`{"command":["/usr/bin/redis-cli","-a","‹x›","ping"]}`,
	`{"command":["mysqladmin","-p‹x›","ping"]}`,
	`{"env":[{"name":"A","value":"‹x›"},{"name":"B","valueFrom":{"secretKeyRef":{"key":"password","name":"db"}}}]}`,
	`{"spec":{"driver":{"envVars":{"A":"‹x›"}},"env":["A=‹x›"],"extraEnv":[{"name":"A","value":"‹x›"}]}}`,
	`{"httpGet":{"httpHeaders":[{"name":"Accept","value":"‹x›"}],"path":"/?token=‹y›"}}`,
	`{"lastState":{"terminated":{"message":"‹log tail›","reason":"Error"}},"state":{"waiting":{"message":"back-off"}}}`,
	`{"csi":{"volumeAttributes":{"accessKey":"‹x›","share":"a"}},"params":[{"name":"api-token","value":"‹y›"},{"name":"n","value":"1"}]}`,
	`{"manifests":[{"data":"‹x›","kind":"Secret"}]}`,
	`{"labels":{"env":"prod","token":"blue"},"requests":{"example.com/token":"1"},"tolerations":[{"key":"token","value":"a"}]}`,
	`{"automountServiceAccountToken":false,"secret":{"secretName":"tls"}}`,
}

func TestStructure(t *testing.T) {
	for _, marked := range structures {
		input, want := split(marked)
		if got := redacted(t, config.Redaction{}, input); got != want {
			t.Errorf("\n got: %s\nwant: %s", got, want)
		}
	}
}

func TestEarlierObjectsDoNotChangeTheResult(t *testing.T) {
	shared, random := New(config.Redaction{}), rand.New(rand.NewPCG(1, 2))
	keys := []string{"env", "labels", "headers", "spec", "args", "terminated", "managedFields"}
	for range 20000 {
		object, _ := split(structures[random.IntN(len(structures))])
		for range random.IntN(4) {
			object = fmt.Sprintf([]string{`{%q:%s}`, `{%q:[%s]}`}[random.IntN(2)], keys[random.IntN(len(keys))], object)
		}
		want, _ := (&Redactor{}).Object([]byte(object), asDeclared)
		if got, err := shared.Object([]byte(object), asDeclared); err != nil || !bytes.Equal(got.JSON, want.JSON) {
			t.Fatalf("%s, %v; without memos it is %s", got.JSON, err, want.JSON)
		}
	}
}

func TestRewrites(t *testing.T) {
	for input, want := range map[string]string{
		`{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"x","a":"apiVersion: v1\nkind: Pod\nspec: {}","b":"c"}}`: `{"annotations":{"b":"c"}}`,
		`{"managedFields":[{"manager":"m","operation":"Update","apiVersion":"v1","time":"t","fieldsV1":{"k:{\"x\"}":{}}}]}`:          `{"managedFields":[{"manager":"m","operation":"Update","time":"t"}]}`,
		`{"env":[{"value":1234,"name":"PIN"}],"args":["--password",1234]}`:                                                           `{"args":["--password","[redacted]"],"env":[{"name":"PIN","value":"[redacted]"}]}`,
		`{"\u0065nv":[{"name":"A","v\u0061lue":"x"}]}`:                                                                               `{"env":[{"name":"A","value":"[redacted]"}]}`,
		"{ \"b\" : [ 1.50 , -0e+1 , true , null , [ ] , { } ] ,\r\n \"a\" : 1 , \"a\" : 12345678901234567890 }":                      `{"a":12345678901234567890,"b":[1.50,-0e+1,true,null,[],{}]}`,
		`{"a":"\u003c\/\u00e9\ud83d\ude00\ud800\u0000` + "\xff" + `"}`:                                                               `{"a":"</é😀` + "\ufffd" + `\u0000` + "\ufffd" + `"}`,
	} {
		if got := redacted(t, config.Redaction{}, input); got != want {
			t.Errorf("\n got: %s\nwant: %s", got, want)
		}
	}
}

func TestWhatTheConfigKeepsIsStillScrubbed(t *testing.T) {
	keep := config.Redaction{KeepEnv: []string{"GOMAXPROCS", "JAVA_*"}, KeepTerminationMessages: true}
	input, want := split(`{"env":[{"name":"GOMAXPROCS","value":"4"},{"name":"JAVA_OPTS","value":"-Xmx1g -Dpassword=‹x›"},{"name":"B","value":"‹x›"}],` +
		`"terminated":{"message":"cannot reach db://me:‹x›@db"}}`)
	if got := redacted(t, keep, input); got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
}

func TestErrorsDoNotQuoteTheInput(t *testing.T) {
	deep := strings.Repeat(`{"hunter2":`, MaxDepth+1) + "1" + strings.Repeat("}", MaxDepth+1)
	for _, input := range []string{`{"a":hunter2}`, `{"a":"hunter2`, `{"a":"hunter2\q"}`, `{hunter2}`, `{"a":1}hunter2`, `["hunter2"]`, deep} {
		if _, err := New(config.Redaction{}).Object([]byte(input), asDeclared); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40s: error %v", input, err)
		}
	}
}

// FuzzObject holds the rewriter to the standard library's reading of JSON.
func FuzzObject(f *testing.F) {
	for _, marked := range structures {
		input, _ := split(marked)
		f.Add([]byte(input))
	}
	for _, marked := range texts {
		input, _ := split(marked)
		f.Add(append(appendQuoted([]byte(`{"z":[1e3,-0.5],"a":`), input), '}'))
	}
	decode := func(t *testing.T, data []byte) (tree map[string]any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&tree); err != nil {
			t.Fatalf("%q: %v", data, err)
		}
		return tree
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		r := New(config.Redaction{})
		result, err := r.Object(input, asDeclared)
		isObject := json.Valid(input) && bytes.TrimSpace(input)[0] == '{'
		if (err == nil) != isObject && len(input) < MaxDepth {
			t.Fatalf("error %v, but the standard library says valid = %v", err, isObject)
		}
		if err != nil {
			return
		}
		got, first := decode(t, result.JSON), string(result.JSON)
		if again, err := r.Object(input, asDeclared); err != nil || string(again.JSON) != first || again.Repaired != result.Repaired {
			t.Fatalf("from memory it is %s, %v; at first it was %s", again.JSON, err, first)
		}
		if r.edits == 0 && !bytes.Contains(input, []byte("managedFields")) && !reflect.DeepEqual(got, decode(t, input)) {
			t.Fatalf("nothing was redacted, yet the value changed to %s", result.JSON)
		}
	})
}

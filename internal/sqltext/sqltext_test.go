package sqltext

import (
	"slices"
	"testing"
)

var scripts = map[string][]string{
	"":                               nil,
	" ; -- a;\n;":                    nil,
	"a;b ; c":                        {"a", "b", "c"},
	`a ';''' "x;""";b`:               {`a ';''' "x;"""`, "b"},
	`a '\';b`:                        {`a '\'`, "b"},
	`a E'\';';b`:                     {`a E'\';'`, "b"},
	"a $$;$$ $t$ $$; $t$;b$c$;d":     {"a $$;$$ $t$ $$; $t$", "b$c$", "d"},
	"/* ; /* ; */ ; */ a /*;*/ b --": {"a /*;*/ b"},
	"a -- x\rb":                      {"a -- x\rb"},
	"\ufeffé\u00a0;\u2003b":          {"é", "b"},
	"a 'open;":                       {"a 'open;"},
	"a $$open;":                      {"a $$open;"},
}

func TestStatements(t *testing.T) {
	for script, want := range scripts {
		var got []string
		for _, statement := range Statements(script) {
			got = append(got, statement.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, token := range Tokens(text) {
			if token.Start < end || token.End <= token.Start || token.End > len(text) {
				t.Fatalf("%+v after offset %d", token, end)
			}
			end = token.End
		}
		if tokens := Tokens(Name(text)); len(tokens) != 1 || tokens[0].Text != text {
			t.Fatalf("the name came back as %+v", tokens)
		}
		if statements := Statements(Quote(text) + ";x"); len(statements) != 2 || statements[1].Text != "x" {
			t.Fatalf("the text left its quotes: %+v", statements)
		}
	})
}

package shell

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"kubesnap/internal/sqltext"
)

// Names is what Tab completes.
type Names struct {
	// Tables holds the columns of each table.
	Tables    map[string][]string
	Functions []string
	Shortcuts []string
}

const (
	openingKeywords = "SELECT WITH FROM DESCRIBE SUMMARIZE EXPLAIN PIVOT"
	keywords        = "SELECT DISTINCT FROM WHERE GROUP ORDER HAVING LIMIT JOIN LEFT USING UNION EXCEPT BETWEEN NULL DESC FILTER QUALIFY"
)

// complete has the form that the line editor calls. cursor counts runes.
func (s *Shell) complete(line string, cursor int) (head string, words []string, tail string) {
	runes := []rune(line)
	before, tail := string(runes[:cursor]), string(runes[cursor:])
	opening := s.pending.Len() == 0 && !strings.ContainsAny(strings.TrimSpace(before), " (")
	if opening && before == strings.TrimSpace(before) && before != "" {
		return "", matching(before, s.commandNames(), s.Names.Shortcuts, inCaseOf(before, openingKeywords)), tail
	}
	if strings.TrimSpace(before) == "" { // Pasted SQL is often indented with tabs.
		return before, []string{"  "}, tail
	}
	head = strings.TrimRightFunc(before, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	word := before[len(head):]
	earlier := sqltext.Tokens(s.pending.String() + head)
	return head, matching(word, s.candidates(word, earlier, sqltext.Tokens(s.pending.String()+line))), tail
}

// candidates returns the names that could follow earlier, in a statement made of all.
func (s *Shell) candidates(word string, earlier, all []sqltext.Token) []string {
	tables := slices.Collect(maps.Keys(s.Names.Tables))
	earlier = append(make([]sqltext.Token, 2), earlier...)
	previous, beforeThat := earlier[len(earlier)-1], earlier[len(earlier)-2]
	named := s.tablesIn(all)
	switch {
	case previous.Is(".") && beforeThat.Is("baseline", "history", "kubernetes"), previous.Is("schema") && beforeThat.Is("."):
		return tables
	case previous.Is("FROM", "JOIN", "DESCRIBE", "SUMMARIZE", "PIVOT"):
		return append(tables, "baseline.", "history.")
	case previous.Is("."):
		if table, known := named[strings.ToLower(beforeThat.Text)]; known {
			return s.Names.Tables[table]
		}
		return s.columnsOf(tables)
	case len(named) > 0:
		tables = slices.Collect(maps.Values(named))
	}
	return slices.Concat(s.columnsOf(tables), s.Names.Functions, inCaseOf(word, keywords))
}

// tablesIn returns the tables of a statement, under their names and aliases.
func (s *Shell) tablesIn(tokens []sqltext.Token) map[string]string {
	named := map[string]string{}
	for table := range s.Names.Tables {
		for i, token := range tokens {
			if !token.IsName() || !strings.EqualFold(token.Text, table) {
				continue
			}
			named[strings.ToLower(table)] = table
			if after := tokens[i+1:]; len(after) > 1 && after[0].Is("AS") {
				named[strings.ToLower(after[1].Text)] = table
			} else if len(after) > 0 && after[0].IsName() {
				named[strings.ToLower(after[0].Text)] = table
			}
		}
	}
	return named
}

func (s *Shell) columnsOf(tables []string) []string {
	var columns []string
	for _, table := range tables {
		columns = append(columns, s.Names.Tables[table]...)
	}
	return columns
}

// inCaseOf spells keywords as the user has begun to.
func inCaseOf(word, keywords string) []string {
	if word == strings.ToLower(word) {
		keywords = strings.ToLower(keywords)
	}
	return strings.Fields(keywords)
}

func matching(word string, lists ...[]string) []string {
	matches := slices.DeleteFunc(slices.Concat(lists...), func(name string) bool {
		return !strings.HasPrefix(strings.ToLower(name), strings.ToLower(word))
	})
	// The editor replaces the word by what the matches have in common, so they must agree in case.
	if exact := slices.DeleteFunc(slices.Clone(matches), func(name string) bool { return !strings.HasPrefix(name, word) }); len(exact) > 0 {
		matches = exact
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}

package html

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"kubesnap/analyze"
	"kubesnap/internal/human"
)

// Place is where a reader of the explorer is. All of it comes from the URL and the flags of kubesnap ui.
type Place struct {
	// Root stands before Path in every address.
	Root, Path string
	Query      url.Values
	// Cluster is the one that the page is about, named in the URL or not. It is "" for the fleet.
	Cluster string
	// Time is that of the snapshot or recorded moment that the page shows, or in a fleet, of the newest of them.
	Time  int64
	Flags Flags
}

// Link is the address of a page, for the same cluster and time unless the pairs of
// parameter and value give others. An empty value leaves its parameter out.
func (p Place) Link(path string, pairs ...string) string {
	return address(p.Root+path, url.Values{"cluster": {p.Cluster}, "at": {p.Query.Get("at")}}, pairs)
}

// With is the address of this page, with some of its parameters changed.
func (p Place) With(pairs ...string) string {
	query := url.Values{}
	maps.Copy(query, p.Query)
	return address(p.Root+p.Path, query, pairs)
}

// WithTime is this page at another moment. A period follows the time, and a baseline stays while it is earlier.
func (p Place) WithTime(at int64) string {
	baseline := p.Query.Get("baseline")
	if p.timeOf("baseline") >= at {
		baseline = ""
	}
	return p.leavingTime().With("at", human.UTC(at), "baseline", baseline)
}

// leavingTime takes out the parameters that a move in time replaces. In SQL, the history does not follow the time.
func (p Place) leavingTime() Place {
	p.Query = maps.Clone(p.Query)
	p.Query.Del("at")
	if p.Path != "/sql" {
		p.Query.Del("since")
		p.Query.Del("until")
	}
	return p
}

// timeOf is the first second of the time in a parameter, or 0.
func (p Place) timeOf(name string) int64 {
	moment, _ := analyze.ParseTime(p.Query.Get(name)) // The page explains one that is wrong.
	start, _, _ := moment.Span()
	return start
}

// readable undoes the escapes that a query does not need, so that a time reads as one in the address bar.
var readable = strings.NewReplacer("%3A", ":", "%2F", "/").Replace

func address(path string, query url.Values, pairs []string) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return strings.Join(values, "") == "" })
	return strings.TrimSuffix(path+"?"+readable(query.Encode()), "?")
}

// Command is a subcommand with its arguments, for the page's cluster at the page's moment.
func (p Place) Command(args ...string) string {
	if len(p.Flags.From) > 0 && p.Query.Get("at") == "" { // A dump that does not say when it was taken is dated when it is read.
		return p.TimelessCommand(args...)
	}
	return p.TimelessCommand(append(args[:len(args):len(args)], "--at", human.UTC(p.Time))...)
}

// TimelessCommand is Command without --at. For the fleet, the caller adds --all-clusters.
func (p Place) TimelessCommand(args ...string) string {
	if p.Cluster != "" {
		args = append(args[:len(args):len(args)], "--cluster", p.Cluster)
	}
	return p.Flags.command(nil, args...)
}

// field is a hidden one in a form.
type field struct{ Name, Value string }

// fieldsBut has a form keep the page's parameters, but for some.
func (p Place) fieldsBut(dropped ...string) (fields []field) {
	for _, name := range slices.Sorted(maps.Keys(p.Query)) {
		for _, value := range p.Query[name] {
			if !slices.Contains(dropped, name) {
				fields = append(fields, field{name, value})
			}
		}
	}
	return fields
}

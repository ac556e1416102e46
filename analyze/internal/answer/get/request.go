// Package get finds the archived objects that kubectl get would have shown.
package get

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubesnap/analyze/internal/kubectl"
	"kubesnap/analyze/internal/snapshot"
	"kubesnap/internal/hint"
	"kubesnap/internal/human"
)

// Options are the arguments and flags of kubectl get.
type Options struct {
	// Words are KIND[,KIND...] [NAME...], or KIND/NAME...
	Words []string
	// Format is table (or empty), wide, name, json or yaml.
	Format string
	// Labels and Fields are selectors.
	Labels, Fields       string
	NoHeader, ShowLabels bool
}

// Request is Options, checked.
type Request struct {
	options  Options
	targets  []target
	selector kubectl.Selector
}

// target is a kind, with the names asked for. None means every object.
type target struct {
	kind  string
	names []string
	// optional is set for a kind that "all" stands for.
	optional bool
}

// Parse checks what can be checked without a snapshot.
func Parse(options Options) (*Request, error) {
	options.Format = cmp.Or(options.Format, "table")
	if formats := []string{"table", "wide", "name", "json", "yaml"}; !slices.Contains(formats, options.Format) {
		return nil, fmt.Errorf("get has no output format %q%s\nIts formats are %s. For columns of your choice, use 'kubesnap query'.",
			options.Format, human.DidYouMean(options.Format, formats), strings.Join(formats, ", "))
	}
	r := &Request{options: options}
	var err error
	if r.selector.Labels, err = labels.Parse(options.Labels); err != nil {
		return nil, hint.BadOption("Labels", options.Labels, fmt.Errorf("%w\nWrite it as for kubectl: app=web,tier!=db or 'app in (web, api)'.", err))
	}
	if r.selector.Fields, err = fields.ParseSelector(options.Fields); err != nil {
		return nil, hint.BadOption("Fields", options.Fields, fmt.Errorf("%w\nWrite it as for kubectl: status.phase!=Running.", err))
	}
	if r.targets, err = parseTargets(options.Words); err != nil {
		return nil, err
	}
	if len(r.targets[0].names) > 0 && options.Labels+options.Fields != "" {
		return nil, errors.New("a name and a selector cannot be combined")
	}
	return r, nil
}

func parseTargets(words []string) ([]target, error) {
	if len(words) == 0 {
		return nil, errors.New("get needs a kind\nTry 'kubesnap get pods'.")
	}
	var targets []target
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "/") }) {
		for _, word := range words {
			kind, name, _ := strings.Cut(word, "/")
			if kind == "" || name == "" {
				return nil, fmt.Errorf("%s is not KIND/NAME\nWrite either 'get pods a b' or 'get pod/a pod/b', without the namespace.", word)
			}
			targets = append(targets, target{kind: kind, names: []string{name}})
		}
		return targets, nil
	}
	for kind := range strings.SplitSeq(words[0], ",") {
		switch kind {
		case "":
			return nil, fmt.Errorf("%q has an empty kind\nPut no space after a comma: pods,services.", words[0])
		case "all":
			if len(words) > 1 {
				return nil, errors.New("all takes no name\nName the kind, or select by label.")
			}
			for _, member := range snapshot.CategoryAll {
				targets = append(targets, target{kind: member, optional: true})
			}
		default:
			targets = append(targets, target{kind: kind, names: words[1:]})
		}
	}
	return targets, nil
}

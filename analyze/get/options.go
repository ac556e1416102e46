// Package get finds the archived objects that kubectl get would have shown.
package get

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubesnap/analyze/kubectl"
	"kubesnap/analyze/snapshot"
)

// Options says which objects to find.
type Options struct {
	Targets  []Target
	Selector kubectl.Selector
	// Rows has each object summed up in the cells that kubectl prints for it, and Labels adds its labels to them.
	Rows, Labels bool
}

// Target is a kind, by any name that kubectl takes, with the names of the objects asked for. None means every object.
type Target struct {
	Kind  string
	Names []string
	// Optional is set for a kind that "all" stands for.
	Optional bool
}

// ParseTargets reads KIND[,KIND...] [NAME...], or KIND/NAME...
func ParseTargets(words []string) ([]Target, error) {
	if len(words) == 0 {
		return nil, errors.New("get needs a kind\nTry 'kubesnap get pods'.")
	}
	var targets []Target
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "/") }) {
		for _, word := range words {
			kind, name, _ := strings.Cut(word, "/")
			if kind == "" || name == "" {
				return nil, fmt.Errorf("%s is not KIND/NAME\nWrite either 'get pods a b' or 'get pod/a pod/b', without the namespace.", word)
			}
			targets = append(targets, Target{Kind: kind, Names: []string{name}})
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
				targets = append(targets, Target{Kind: member, Optional: true})
			}
		default:
			targets = append(targets, Target{Kind: kind, Names: words[1:]})
		}
	}
	return targets, nil
}

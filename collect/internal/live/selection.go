package live

import (
	"slices"
	"strings"

	"kubesnap/internal/config"
	"kubesnap/schema"
)

// name is a resource's name in any form that kubectl takes: deploy, Deployment,
// deployments.apps, deployments.v1.apps, or a category such as all.
type name struct {
	text string
	// word is the lower-case text up to its first dot, and qualifier the rest.
	word, qualifier string
}

func parseName(text string) name {
	word, qualifier, _ := strings.Cut(strings.ToLower(text), ".")
	return name{text: text, word: word, qualifier: qualifier}
}

// couldBeIn allows, as kubectl does, the start of a group: sc.storage.
func (n name) couldBeIn(group string) bool {
	_, afterVersion, hasVersion := strings.Cut(n.qualifier, ".")
	return strings.HasPrefix(group, n.qualifier) || hasVersion && afterVersion == group
}

// means also takes a custom resource's own singular, which need not be its kind in lower case.
func (n name) means(r resource) bool {
	return r.IsNamed(n.text) || n.word == r.singular && n.couldBeIn(r.Kind.Group)
}

func (n name) isCategoryOf(r resource) bool {
	return n.qualifier == "" && slices.Contains(r.categories, n.word)
}

// known returns the default kind that the name means. The first one wins, as in
// kubectl: pods are the core group's, not the metrics of that name.
func (n name) known() (schema.Kind, bool) {
	for _, known := range defaultResources() {
		// Other projects have NodePools and Rollouts too, so only the cluster can explain a bare name.
		isAddOn := known.Kind.Optional() && known.Kind.Group != "" && !strings.HasSuffix(known.Kind.Group, ".k8s.io")
		if n.means(known) && (!isAddOn || n.qualifier != "") {
			return known.Kind, true
		}
	}
	return schema.Kind{}, false
}

func (n name) sameAs(other name) bool {
	kind, isKnown := n.known()
	otherKind, _ := other.known()
	return isKnown && kind == otherKind || n.word == other.word && n.qualifier == other.qualifier
}

// among returns the resource that the name means, or all of its category.
func (n name) among(served []resource) []resource {
	// A whole group, in the version named, comes before the start of a longer one,
	// and a real name before another resource's short name.
	rank := func(r resource) (rank int) {
		if n.qualifier != "" && n.qualifier != r.Kind.Group && n.qualifier != r.Version+"."+r.Kind.Group {
			rank += 2
		}
		if slices.Contains(r.ShortNames, n.word) {
			rank++
		}
		return rank
	}
	meant := slices.DeleteFunc(slices.Clone(served), func(r resource) bool { return !n.means(r) })
	if len(meant) > 0 {
		return []resource{slices.MinFunc(meant, func(a, b resource) int { return rank(a) - rank(b) })}
	}
	return slices.DeleteFunc(slices.Clone(served), func(r resource) bool { return !n.isCategoryOf(r) })
}

// Selection says which kinds are listed: the default ones and those included,
// less those excluded.
type Selection struct {
	include, exclude []name
}

// Select joins the config file's choices with the command line's, which win.
// A name may be several, joined by commas.
func Select(settings *config.Config, include, exclude []string) Selection {
	included := parseNames(include)
	excluded := slices.DeleteFunc(parseNames(settings.Kinds.Exclude), func(n name) bool {
		return slices.ContainsFunc(included, n.sameAs)
	})
	return Selection{
		include: append(included, parseNames(settings.Resources())...),
		exclude: append(parseNames(exclude), excluded...),
	}
}

func parseNames(lists []string) []name {
	var names []name
	for _, list := range lists {
		for text := range strings.SplitSeq(list, ",") {
			if n := parseName(strings.TrimSpace(text)); n.word != "" {
				names = append(names, n)
			}
		}
	}
	return names
}

// Names returns the names that give the same selection without a config file.
func (s Selection) Names() (include, exclude []string) {
	texts := func(names []name) (texts []string) {
		for _, n := range names {
			if !slices.Contains(texts, n.text) {
				texts = append(texts, n.text)
			}
		}
		return texts
	}
	return texts(s.include), texts(s.exclude)
}

func (s Selection) excludes(r resource) bool {
	return slices.ContainsFunc(s.exclude, func(n name) bool { return n.covers(r) })
}

func (n name) covers(r resource) bool {
	if kind, ok := n.known(); ok {
		return kind == r.filedAs()
	}
	return n.means(r) || n.isCategoryOf(r)
}

// filedAs returns the kind that the resource's objects are stored as.
func (r resource) filedAs() schema.Kind {
	return schema.KindOf(r.APIVersion(), r.Kind.Name)
}

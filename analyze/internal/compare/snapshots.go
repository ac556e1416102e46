package compare

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"kubesnap/analyze/change"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/schema"
)

// mustList reports whether a snapshot says more about a kind than the journal before it has.
func (c *comparer) mustList(kind schema.Kind, m *archive.Manifest) bool {
	return slices.Contains(c.kinds, kind) && !c.period.isRecordedUpTo(kind, m) && tellsOf(m, kind)
}

// applySnapshot compares each object of a snapshot with its last known state.
func (c *comparer) applySnapshot(ctx context.Context, m *archive.Manifest, rows *tables) error {
	kinds := slices.DeleteFunc(slices.Clone(c.kinds), func(kind schema.Kind) bool { return !c.mustList(kind, m) })
	if c.breaksWatch(m) {
		c.stopWatch(m.Time)
	}
	startsWatch := c.watch == nil && c.isRecordedFrom(m)
	listed, err := c.listObjects(ctx, m, kinds, rows)
	if err != nil {
		return err
	}
	pods, err := c.listPods(ctx, m, rows, startsWatch && c.Name == "")
	if err != nil {
		return err
	}
	// All are stored before any is compared, so that each finds its owner and its siblings as they are now.
	type pair struct{ was, now *State }
	var pairs []pair
	for _, now := range append(listed, pods...) {
		now.Seen, now.base, now.isListed = m.Time, m, true
		if now.content != quietPod {
			pairs = append(pairs, pair{c.Objects[now.Key], now})
		}
		c.store(now)
	}

	c.previous, c.base, c.reported = c.base, m, map[change.Subject][]change.Type{}
	sinceLastKnown := c.boundsAt(m)
	for _, was := range c.missingFrom(m, kinds) {
		c.remove(was, sinceLastKnown(was.Key, was))
	}
	slices.SortFunc(pairs, func(a, b pair) int { return c.inOrder(a.now, b.now) })
	for _, p := range pairs {
		c.compare(p.was, p.now, sinceLastKnown(p.now.Key, p.was))
	}
	c.comparePodSums(m, rows.workloads)
	for _, kind := range c.kinds {
		if snapshot.Listed(m, kind) && tellsOf(m, kind) {
			c.listedIn[kind] = m
		}
	}
	c.previous, c.reported = nil, nil
	if startsWatch {
		c.startWatch(m)
	}
	c.view.OnSnapshot(m, c.Cluster)
	c.forget(m.Time - CloseBy)
	return nil
}

// boundsAt returns the function that dates a change which a snapshot is the first to show.
func (c *comparer) boundsAt(m *archive.Manifest) func(key change.Subject, was *State) change.When {
	watched := map[schema.Kind]int64{}
	for _, kind := range c.kinds {
		if last := c.period.recording.lastWatched(kind, m.Time-1); c.period.recordsAllOf(kind, m, last) {
			watched[kind] = last
		}
	}
	return func(key change.Subject, was *State) change.When {
		kind := c.kindNamed(key.Kind)
		when := change.When{Time: m.Time, After: watched[kind], Bounded: true, Source: change.FromComparison}
		switch before := c.listedIn[kind]; {
		case was != nil:
			when.After = max(when.After, was.Seen)
		case before != nil && covers(before, key.Namespace):
			when.After = max(when.After, before.Time)
		default:
			when.IsFirstSight = true
		}
		return when
	}
}

func covers(m *archive.Manifest, namespace string) bool {
	return namespace == "" || snapshot.Among(m.Namespaces, namespace)
}

// missingFrom returns the known objects that a snapshot would have listed if they still existed.
func (c *comparer) missingFrom(m *archive.Manifest, kinds []schema.Kind) (missing []*State) {
	isListed := map[string]bool{}
	for _, kind := range kinds {
		isListed[c.nameOf(kind)] = snapshot.Listed(m, kind)
	}
	for key, was := range c.Objects {
		if was.Seen < m.Time && was.Deleted == 0 && isListed[key.Kind] && covers(m, key.Namespace) {
			missing = append(missing, was)
		}
	}
	slices.SortFunc(missing, c.inOrder)
	return missing
}

func (c *comparer) inOrder(a, b *State) int {
	if a.Key.Kind != b.Key.Kind {
		return c.ranks[a.Key.Kind] - c.ranks[b.Key.Kind]
	}
	return cmp.Or(cmp.Compare(a.revision(), b.revision()), ByName(a.Key, b.Key))
}

// ByName orders objects by namespace, name and kind.
func ByName(a, b change.Subject) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// unchanged returns an object's last state if the digest shows that it still holds, and otherwise nil.
func (c *comparer) unchanged(key change.Subject, uid string, digest int64) *State {
	if was := c.Objects[key]; was != nil && was.isListed && was.Deleted == 0 && was.UID == uid && was.digest == digest {
		return was
	}
	return nil
}

// readStates returns the state of each object that a search finds, unless that is nil.
func (c *comparer) readStates(ctx context.Context, m *archive.Manifest, search snapshot.Search, stateOf func(snapshot.Object) *State) (states []*State, err error) {
	var lock sync.Mutex
	err = snapshot.Objects(ctx, c.engine.Archive(), m, search, func(o snapshot.Object) error {
		state := stateOf(o)
		if state == nil {
			return nil
		}
		lock.Lock()
		defer lock.Unlock()
		states = append(states, state)
		return nil
	})
	return states, err
}

// listObjects returns the states of all but pods. It parses only the objects whose JSON has changed.
func (c *comparer) listObjects(ctx context.Context, m *archive.Manifest, kinds []schema.Kind, rows *tables) (states []*State, err error) {
	kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind schema.Kind) bool {
		return !hasAny(m, kind) || kind == snapshot.PodKind || kind == eventKind && c.Kind != eventKind
	})
	if len(kinds) > 0 {
		states, err = c.readStates(ctx, m, c.search(kinds), func(o snapshot.Object) *State {
			digest := int64(xxh3.Hash(o.JSON))
			now := c.unchanged(c.keyOf(o), o.UID, digest)
			switch {
			case now == nil:
				now = c.parse(o)
			case now.other != nil: // These are many, and time alone changes nothing for them.
				now.Seen, now.base = m.Time, m
				return nil
			default:
				now = new(*now)
			}
			now.digest = digest
			now.describeNode(rows.nodes[o.Name])
			return now
		})
	}
	for _, row := range rows.events {
		key := change.Subject{Kind: eventKind.Name, Namespace: row.Namespace, Name: row.Name}
		states = append(states, &State{Key: key, Subject: key, UID: row.UID, Event: &row.Event, content: &content{}})
	}
	return states, err
}

// quietPod is the content of a pod that has nothing to report.
var quietPod = &content{pod: &pod{hasNode: true}}

// listPods parses only the pods that can show a change, unless all are needed.
func (c *comparer) listPods(ctx context.Context, m *archive.Manifest, rows *tables, needsAll bool) (states []*State, err error) {
	toParse := map[string]podRow{}
	for _, row := range rows.pods {
		key := change.Subject{Kind: snapshot.PodKind.Name, Namespace: row.Namespace, Name: row.Name}
		was, now := c.Objects[key], c.unchanged(key, row.UID, row.Digest)
		isNew := was == nil || was.UID != row.UID
		mayHaveWaited := isNew && !c.NetOnly && m.Time >= c.period.Since || !isNew && !was.pod.hasNode
		switch {
		case needsAll, c.Follows(key), now == nil && (row.IsTroubled || mayHaveWaited):
			toParse[row.UID] = row
			continue
		case now == nil:
			now = &State{Key: key, UID: row.UID, Created: row.CreationTS, content: quietPod}
		case now.content == quietPod: // Nothing is compared with it, so it needs no copy.
		default:
			now = new(*now)
		}
		states = append(states, row.complete(now))
	}
	if len(toParse) == 0 {
		return states, nil
	}
	search := snapshot.Search{Kinds: []schema.Kind{snapshot.PodKind}, Parallel: true, Keep: func(o snapshot.Object) bool { return toParse[o.UID].UID != "" }}
	parsed, err := c.readStates(ctx, m, search, func(o snapshot.Object) *State {
		row, key := toParse[o.UID], c.keyOf(o)
		if !needsAll && !row.IsTroubled && c.Objects[key] == nil && !c.Follows(key) && hadNoTrouble(o) {
			return row.complete(&State{Key: key, UID: o.UID, Created: o.Created, content: quietPod})
		}
		return row.complete(c.parse(o))
	})
	return append(states, parsed...), err
}

func (row podRow) complete(s *State) *State {
	s.Subject, s.digest = change.Subject{Kind: row.WorkloadKind, Namespace: row.Namespace, Name: row.WorkloadName}, row.Digest
	return s
}

package cluster

import (
	"fmt"
	"math/bits"
	"slices"

	"kubesnap/internal/lists"
)

// shortlist spares searches the nodes that are full. Those stay full until room is freed, so the searches find the same nodes.
type shortlist struct {
	// needs are no more than those of any cycle that shares the list.
	needs    []need
	validFor shortlistKey
	searches int
	// indexes says where each of the positions is in the whole search.
	positions, indexes []int32
}

type shortlistKey struct{ freed, rollbacks, nodes int }

// searchesPerShortlist is how many searches pay for making the list.
const searchesPerShortlist = 32

type shortlistName struct {
	rule  *nodeRule
	needs string
}

// sharedShortlist rounds the needs down to powers of two, so that thousands of workloads have a few dozen lists between them.
func (p *cycle) sharedShortlist() *shortlist {
	needs := lists.Map(p.needs, func(n need) need { return need{1 << (bits.Len64(uint64(n.amount)) - 1), n.column} }) //nolint:gosec // No request is negative.
	name := shortlistName{p.rule, fmt.Sprint(needs)}
	if p.cluster.shortlists[name] == nil {
		p.cluster.shortlists[name] = &shortlist{needs: needs}
	}
	return p.cluster.shortlists[name]
}

// withoutFullNodes narrows a search, and returns where in the result it starts.
func (p *cycle) withoutFullNodes(search []int32, start int) ([]int32, int) {
	if p.shortlist == nil {
		p.shortlist = p.sharedShortlist()
	}
	c, list := p.cluster, p.shortlist
	if key := (shortlistKey{c.freed, c.rollbacks, len(search)}); list.validFor != key {
		list.validFor, list.searches = key, 0
	}
	list.searches++
	switch {
	case list.searches < searchesPerShortlist:
		return search, start
	case list.searches == searchesPerShortlist:
		list.indexes = list.indexes[:0]
		for i := range search {
			list.indexes = append(list.indexes, int32(i))
		}
	}
	if list.searches%(4*searchesPerShortlist) == searchesPerShortlist {
		// A drain frees room on cordoned nodes all the time, so they stay on the list.
		list.indexes = slices.DeleteFunc(list.indexes, func(i int32) bool { return !c.hasRoom(list.needs, search[i]) && !c.nodes[search[i]].Spec.Unschedulable })
		list.positions = list.positions[:0]
		for _, i := range list.indexes {
			list.positions = append(list.positions, search[i])
		}
	}
	start, _ = slices.BinarySearch(list.indexes, int32(start))
	return list.positions, start
}

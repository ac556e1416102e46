package record

import (
	"errors"
	"fmt"
	"math"
)

const (
	// reservedSnapshots is for how many snapshots the journal leaves room on the archive's disk.
	reservedSnapshots = 7
	// resumeAtSnapshots also has room for the snapshot that a new recording begins with.
	resumeAtSnapshots = reservedSnapshots + 2
	// fileOverhead is a block for a file's folder, and one for its end.
	fileOverhead = 8 << 10

	reasonDiskIsLow = "the archive's disk was nearly full"
)

var errRoomAgain = errors.New("the archive's disk has room for changes again")

func (g *recording) measureRoom() {
	room := int64(math.MaxInt64)
	if free, isKnown := g.Archive.FreeBytes(); isKnown {
		room = free / (g.first.Bytes() + int64(len(g.first.Files))*fileOverhead)
	}
	g.roomLeft.Store(room)
}

// pauseIfDiskIsLow gives up changes so that snapshots can go on. Only a new recording ends the pause, as it needs a new base.
func (g *recording) pauseIfDiskIsLow() {
	switch room := g.roomLeft.Load(); {
	case !g.isPaused && room < reservedSnapshots:
		g.isPaused = true
		g.Warn(fmt.Sprintf("the disk of %s is nearly full, so changes and usage are not recorded; snapshots go on\n"+
			"Free some space, for example with 'kubesnap prune --keep-changes 7d'. The time until then is a gap.", g.Archive.Location()))
	case g.isPaused && room >= resumeAtSnapshots:
		g.end(errRoomAgain)
	}
}

package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"kubesnap/internal/archive/internal/store"
)

// Claim says which recorder may add to a cluster's journal. A recorder claims
// seconds before it commits them, so no two ever commit the same one.
type Claim struct {
	// Recorder is the one that holds the journal. Its Name is "" where there is no claim.
	Recorder
	// Through is the last second that any recorder has claimed.
	Through int64 `json:"through_ts"`
	// Starting has the recorders that are saving the snapshot from which they will take over.
	Starting []Recorder `json:"starting,omitempty"`
}

// Recorder is what a claim says of one process.
type Recorder struct {
	// Cluster is set by Recorders.
	Cluster string `json:"-"`
	// Name is HOST/PID/RANDOM.
	Name string `json:"holder"`
	// Expires is when others may take it for dead. It is 0 once it has stopped in good order.
	Expires int64 `json:"expires_ts"`
	// Bases are the times of the snapshots that it records from, or is about to. It names each before committing it.
	Bases []int64 `json:"bases,omitempty"`
	// Redaction is how it redacts what it writes. The zero value means that this is not known.
	Redaction Redaction `json:"redaction,omitzero"`
	// Spool is the folder on its machine in which changes wait for the archive.
	Spool string `json:"spool,omitempty"`
}

// longestClaim is more than any recorder asks for. A later expiry comes from damage, or from a wrong clock.
const longestClaim = 4 * hour

// IsLive reports whether the recorder is taken to be at work at that time.
func (r Recorder) IsLive(now int64) bool { return now <= r.Expires && r.Expires <= now+longestClaim }

// Recorders returns those of a cluster, or with "" of every cluster, that have not stopped in good order.
// One that is not live was killed, or cannot reach the archive.
func (a *Archive) Recorders(ctx context.Context, cluster string) ([]Recorder, error) {
	folders := []string{clusterFolder(cluster)}
	if cluster == "" {
		var err error
		if folders, err = a.Journal().store.Names(ctx, claimsDir, store.All); err != nil {
			return nil, a.cannot("read", err)
		}
		slices.Sort(folders)
	}
	var recorders []Recorder
	for _, folder := range folders {
		name, isCluster := parseClusterFolder(folder)
		if !isCluster {
			continue
		}
		claim, err := a.Claim(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, recorder := range append(claim.Starting, claim.Recorder) {
			if recorder.Expires != 0 {
				recorder.Cluster = name
				recorders = append(recorders, recorder)
			}
		}
	}
	return recorders, nil
}

// HasBase reports whether the archive holds the snapshot that a segment starts from, with a sound manifest.
func (a *Archive) HasBase(ctx context.Context, segment *Manifest) (bool, error) {
	replay := &Replay{Since: segment.Time, Segments: []*Manifest{segment}}
	err := a.findBase(ctx, replay)
	return replay.Base != nil, err
}

const claimsDir = "claims"

func claimPath(cluster string) string {
	return claimsDir + "/" + clusterFolder(cluster) + "/claim.json"
}

// Claim reads the claim on a cluster's journal.
func (a *Archive) Claim(ctx context.Context, cluster string) (Claim, error) {
	claim, _, err := a.readClaim(ctx, cluster)
	return claim, err
}

func (a *Archive) readClaim(ctx context.Context, cluster string) (Claim, store.Version, error) {
	text, version, err := a.Journal().store.Read(ctx, claimPath(cluster))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Claim{}, store.Absent, a.cannot("read", err)
	}
	var claim Claim
	if json.Unmarshal(text, &claim) != nil {
		// A damaged claim must not stop recording for ever.
		claim = Claim{}
	}
	return claim, version, nil
}

// UpdateClaim replaces the claim by what update makes of it, in one atomic step.
// Update may be called again, and its error is returned as it is.
func (a *Archive) UpdateClaim(ctx context.Context, cluster string, update func(Claim) (Claim, error)) (Claim, error) {
	for range maxRaces {
		held, version, err := a.readClaim(ctx, cluster)
		if err != nil {
			return Claim{}, err
		}
		claim, err := update(held)
		if err != nil || reflect.DeepEqual(claim, held) {
			return claim, err
		}
		text, err := json.Marshal(claim)
		if err == nil {
			err = a.Journal().store.Swap(ctx, claimPath(cluster), append(text, '\n'), version)
		}
		if err == nil {
			return claim, nil
		} else if !errors.Is(err, store.ErrChanged) {
			return Claim{}, a.cannot("write to", err)
		}
	}
	return Claim{}, a.cannot("write to", fmt.Errorf("other processes keep changing %s/%s", JournalFolder, claimPath(cluster)))
}

package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"kubesnap/internal/archive/internal/store"
)

// Claim says which recorder may add to a cluster's journal. A recorder claims
// seconds before it commits them, so no two ever commit the same one.
type Claim struct {
	// Holder is "" where there is no claim.
	Holder string `json:"holder"`
	// Through is the last second that any recorder has claimed.
	Through int64 `json:"through_ts"`
	// Expires is when a recorder that stands by may take the holder for dead.
	Expires int64 `json:"expires_ts"`
}

func claimPath(cluster string) string { return "claims/" + clusterFolder(cluster) + "/claim.json" }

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
		if err != nil || claim == held {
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

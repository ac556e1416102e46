// Package inventory lists the snapshots and the recordings of an archive.
package inventory

import (
	"context"
	"errors"

	"kubesnap/analyze"
	"kubesnap/analyze/internal/engine"
	"kubesnap/analyze/snapshot"
	"kubesnap/internal/archive"
	"kubesnap/sql"
)

// Snapshot is one row of the list. What a damaged manifest cannot tell is nil.
type Snapshot struct {
	Cluster       string    `json:"cluster"`
	Time          string    `json:"time"`
	SnapshotTS    int64     `json:"snapshot_ts"`
	Source        *string   `json:"source"`
	Status        string    `json:"status"`
	Nodes         *int64    `json:"nodes"`
	Pods          *int64    `json:"pods"`
	Objects       *int64    `json:"objects"`
	Bytes         *float64  `json:"bytes"`
	Namespaces    *[]string `json:"namespaces"`
	Missing       []string  `json:"missing"`
	ServerVersion *string   `json:"server_version"`
	TimeSource    *string   `json:"time_source"`
	Origin        *string   `json:"origin"`
	// RecordedUntil is the end of the recording that starts from the snapshot, or that it lies in.
	RecordedUntil *int64 `json:"recorded_until_ts"`
}

// Recording is a stretch of time that a recorder covers, and the snapshot that it starts from.
type Recording struct {
	Cluster                                                string
	SnapshotTS, StartTS, EndTS, Changes, Bytes, GapSeconds int64
}

// Result has both lists, oldest first.
type Result struct {
	Snapshots  []Snapshot
	Recordings []Recording
	Notices    snapshot.Notices
}

// Compute lists what the session's period holds of the selected cluster, or of all.
func Compute(ctx context.Context, session *analyze.Session) (r *Result, err error) {
	r = &Result{}
	if r.Snapshots, err = selectAll[Snapshot](ctx, session, "snapshots", &r.Notices); err != nil {
		return nil, err
	}
	if recorded, err := session.Archive().Journal().Clusters(ctx); len(recorded) == 0 {
		return r, err
	}
	r.Recordings, err = selectAll[Recording](ctx, session, "recordings", &r.Notices)
	if archive.IsDamage(err) || errors.Is(err, snapshot.ErrEmpty) { // This is where people look for what is left.
		r.Notices.Add(snapshot.Notice{Code: snapshot.Unreadable, Err: err})
		return r, nil
	}
	for _, recording := range r.Recordings {
		for i, row := range r.Snapshots {
			if row.Cluster == recording.Cluster && recording.SnapshotTS <= row.SnapshotTS && row.SnapshotTS <= recording.EndTS {
				r.Snapshots[i].RecordedUntil = &recording.EndTS
			}
		}
	}
	return r, err
}

func selectAll[T any](ctx context.Context, session *analyze.Session, query string, notices *snapshot.Notices) (all []T, err error) {
	script := analyze.Script{Text: sql.Query(query), BuiltIn: true, Notify: func(more snapshot.Notices) { notices.Add(more...) }}
	err = session.Query(ctx, script, func(rows *analyze.Rows) error {
		return engine.Scan(rows, func(row T) error {
			all = append(all, row)
			return nil
		})
	})
	return all, err
}

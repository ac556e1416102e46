package explorer

import (
	"context"
	"fmt"
	"net/http"

	"kubesnap/analyze"
	"kubesnap/analyze/landmark"
	"kubesnap/cmd/kubesnap/internal/html"
)

const (
	day = 24 * 3600
	// recordedDays is for how many days on each side of the page's time a recording is searched for marks.
	recordedDays = 3
)

func init() { register(page{path: html.MarksPath, ofFleet: true, download: sendMarks}) }

// timeBar is nil without snapshots. It has marks only if they are known: the page does not wait for them.
func (r *request) timeBar(place html.Place) *html.TimeBar {
	if r.stamp == "" {
		return nil
	}
	source, clusters := r.server.Session.Archive(), r.selected()
	extent, err := r.server.extents.wait(r, r.stamp, 1, func(ctx context.Context, _ *progress) (*landmark.Extent, error) {
		return landmark.ExtentOf(ctx, source, clusters)
	})
	if err != nil || len(extent.Snapshots) == 0 { // The answer reads the same lists, and gives the error.
		return nil
	}
	var asked int64
	if start, end, isFixed := r.selection.At.Span(); isFixed && r.Time != 0 {
		asked = max(start, min(end, r.Time))
	}
	marks, _ := r.server.marks.known(r.marksKey(extent))
	return html.NewTimeBar(place, extent, asked, marks)
}

// searched is the part of the recordings in which marks are sought.
func (r *request) searched(extent *landmark.Extent) landmark.Span {
	if len(extent.Recorded) == 0 {
		return landmark.Span{}
	}
	today := r.Time / day * day
	return landmark.Span{Start: today - recordedDays*day, End: today + (recordedDays+1)*day - 1}
}

func (r *request) marksKey(extent *landmark.Extent) string {
	return fmt.Sprint(r.stamp, r.searched(extent))
}

// sendMarks answers the time bar's script with the marks for the page whose path is in the parameter html.BarPage.
func sendMarks(w http.ResponseWriter, r *request) error {
	place := r.Place
	place.Path = r.Query.Get(html.BarPage)
	r.Query.Del(html.BarPage)
	bar := r.timeBar(place)
	if _, exists := pages[place.Path]; !exists || bar == nil {
		return errNoPage
	}
	shared := *r
	marks, err := r.server.marks.wait(r, r.marksKey(bar.Extent), 1, func(ctx context.Context, _ *progress) (*landmark.Result, error) {
		shared.Context = ctx
		return ask(&shared, analyze.Selection{Cluster: r.Cluster, AllClusters: r.Cluster == ""}, landmark.Compute, landmark.Options{Recorded: r.searched(bar.Extent)})
	})
	if err != nil {
		return err
	}
	out, err := html.NewPageWriter(w, html.Chrome{Place: place})
	if err != nil {
		return err
	}
	defer out.Close()
	w.Header().Set("Content-Type", pageType)
	_ = out.Marks(bar.WithMarks(marks)) // It fails only if the reader has left.
	return nil
}

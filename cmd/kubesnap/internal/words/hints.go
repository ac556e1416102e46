package words

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"kubesnap/analyze/pending"
	"kubesnap/analyze/snapshot"
	"kubesnap/analyze/timeline"
	"kubesnap/internal/hint"
	"kubesnap/internal/lists"
)

// hints spells each next step that the library leaves to the command line. One
// that has an argument gets it in place of %s.
var hints = [hint.Count]string{
	hint.FillArchive:             "Take one with 'kubesnap collect', load a saved dump with 'kubesnap import PATH', or name another archive with --archive.",
	hint.ChooseCluster:           "Choose one with --cluster NAME.",
	hint.ChooseClusterOrAll:      "Choose one with --cluster NAME, or all with --all-clusters where the command has it.",
	hint.ChooseSnapshot:          "Choose another snapshot with --at; 'kubesnap snapshots' lists them.",
	hint.ChooseSnapshotOrHistory: "Choose another snapshot with --at, or query history.%s for those that have it.",
	hint.ChooseSnapshotWithPods:  "Choose another snapshot with --at, or import a dump that has both.",
	hint.ChooseUndamaged:         "The other snapshots can still be read: choose them with --at, --since or --until.",
	hint.ChooseBaseline:          "Choose a later snapshot with --at, or a baseline with --baseline.",
	hint.ChooseEarlierBaseline:   "Give --baseline an earlier time.",
	hint.ChooseEarlierStart:      "Give --since an earlier time, or leave it out for the whole history.",
	hint.ChoosePeriod:            "Choose another period with --month, or --since and --until; 'kubesnap snapshots' lists the snapshots.",
	hint.ChooseShorterHistory:    "Narrow it with --since and --until. If a snapshot's date is wrong, remove it with 'kubesnap prune --snapshot TIME'.",
	hint.ChooseNamespace:         "Choose one with -n.",
	hint.TryNamespace:            "Did you mean -n %s?",
	hint.GiveNamespaceApart:      "Write it like deploy/NAME, sts/NAME or job/NAME, and give its namespace with -n.",
	hint.SaveRows:                "To save rows, add -o csv and redirect the output.",
	hint.NameLostNodes:           "Name the nodes with --lose node=NAME or --lose pool=POOL.",
	hint.ChangeDaemonSet:         "To get more of its pods, add nodes with --add-node-like. To resize them, use --set.",
	hint.GiveReplicas:            "Add --scale %s=N.",
	hint.GiveChange:              "Give -f, --drain, --lose, --lose-each, --scale, --grow, --set, --max, --uncordon, --add-node or --add-node-like.",
	hint.GiveCheck:               "Give --max-requested, --max-pending, --min-days-left, --survive or --max-age, or set checks: in the config.",
	hint.CombineOtherwise:        "Use --max with --lose, or --scale with --lose-each.",
	hint.LinkArchive:             "Give --archive a symbolic link to the folder, or copy the archive with 'kubesnap copy'.",
	hint.LimitHistory:            "Limit it with --since and --until.",
	hint.GroupByPodLabel:         "To group by theirs, use --by pod-label:%s.",
	hint.GroupByWorkload:         "For a namespace's own share, use --by workload.",
	hint.ChooseRealLatest:        "If its time is wrong, choose the real latest with --at now or --until now. 'kubesnap verify' says how to remove it.",
}

// Explain words an error with the flag at fault, and with its next step.
func Explain(err error) string {
	message := err.Error()
	if option, ok := errors.AsType[*hint.OptionError](err); ok {
		flag := "-" + strings.ToLower(regexp.MustCompile(`[A-Z]`).ReplaceAllString(option.Field, "-$0"))
		message = fmt.Sprintf("%s: %v", strings.TrimSpace(flag+" "+option.Value), option.Err)
	}
	if hinted, ok := errors.AsType[*hint.Error](err); ok {
		message += "\n" + strings.ReplaceAll(hints[hinted.Hint], "%s", hinted.Argument)
	}
	if missing, ok := errors.AsType[*pending.NotFoundError](err); ok && missing.Nearest.Count > 0 {
		message += "\n" + NearestPending(missing.Nearest)
	}
	if elsewhere, ok := errors.AsType[*timeline.ElsewhereError](err); ok {
		message += "\n" + ObjectTimelineHeadline(elsewhere.Found)
	}
	return message
}

// Warnings marks the sentences that are not empty as warnings.
func Warnings(sentences ...string) []string {
	return lists.Map(sentences, func(sentence string) string { return either(sentence != "", snapshot.WarningPrefix+sentence, "") })
}

// Notices returns the text of each, with its next step.
func Notices(notices snapshot.Notices) []string {
	return lists.Map(notices, func(n snapshot.Notice) string {
		step := strings.ReplaceAll(hints[n.Hint()], "%s", n.Subject)
		return n.String() + either(step == "", "", either(n.IsWarning(), "\n", " ")+step)
	})
}

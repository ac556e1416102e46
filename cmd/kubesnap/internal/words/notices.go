package words

import (
	"strings"

	"kubesnap/analyze/snapshot"
)

// Warnings marks the sentences that are not empty as warnings.
func Warnings(sentences ...string) []string {
	return each(sentences, func(sentence string) string { return either(sentence != "", snapshot.WarningPrefix+sentence, "") })
}

// Notices returns the text of each, with its next step.
func Notices(notices snapshot.Notices) []string {
	return each(notices, func(n snapshot.Notice) string {
		step := strings.ReplaceAll(hints[n.Hint()], "%s", n.Subject)
		return n.String() + either(step == "", "", either(n.IsWarning(), "\n", " ")+step)
	})
}

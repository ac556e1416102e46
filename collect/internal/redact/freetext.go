package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// A word is letters and digits, and the punctuation that joins them in a name or in a password.
// Dots and slashes end a word, so that hosts, paths and URLs are judged part by part.
const (
	nameJoiners     = "-_+"
	passwordJoiners = "!#$%^*~@"
)

// namingNouns come before the name of an object, as in "Created pod: NAME" and "--node=NAME".
var namingNouns = strings.Fields(`pod pods node nodes nodeclaim volume volumes claim job replicaset instance group namespace uid`)

// messageOfNames takes the events of the scheduler and of the cluster autoscaler that name nodes and their groups.
var messageOfNames = regexp.MustCompile(`^(?:\(combined from similar events\): )?(?:Successfully assigned |pod triggered scale-up: |Scale-(?:up|down)\b|Failed adding \d+ nodes to group )`)

// maskUnknownWords masks each word of a text that there is no reason to believe harmless.
// holdsNames says that the text is known to name objects.
func (r *Redactor) maskUnknownWords(text string, holdsNames bool) string {
	var out strings.Builder
	copied, namesEnd, previous := 0, 0, ""
	if holdsNames {
		namesEnd = len(text)
	}
	for start, end := nextWord(text, 0); start < len(text); start, end = nextWord(text, end) {
		word, noun := text[start:end], strings.ToLower(previous)
		switch {
		case strings.HasSuffix(noun, "image") && isImageReference(text[start:referenceEnd(text, start)]):
			end = referenceEnd(text, start)
		case strings.HasSuffix(noun, "sha256") && len(word) == 64 && isHex(word):
		default:
			if slices.Contains(namingNouns, noun) {
				namesEnd = max(namesEnd, referenceEnd(text, start))
			}
			if !r.isHarmlessWord(word) && (start >= namesEnd || !isName(word)) {
				out.WriteString(text[copied:start])
				out.WriteString(Mask)
				copied = end
			}
		}
		previous = word
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// nextWord returns the end of the text twice if it has no more words.
func nextWord(text string, from int) (start, end int) {
	for start = from; start < len(text) && !isAlphanumeric(text[start]); start++ {
		if text[start] == '\\' { // The letter of an escape, as in a quoted "\n", is no part of a word.
			start += len(escape.FindString(text[start+1 : min(start+6, len(text))]))
		}
	}
	end = start
	for at := start; at < len(text); at++ {
		if isAlphanumeric(text[at]) {
			end = at + 1
		} else if strings.IndexByte(nameJoiners+passwordJoiners, text[at]) < 0 || strings.HasPrefix(text[at:], "@sha256:") {
			break
		}
	}
	return start, end
}

var escape = regexp.MustCompile(`^(?:[\\nrt]|u[0-9a-fA-F]{4})`)

func isAlphanumeric(b byte) bool { return isLetter(b) || isDigit(b) }

func runsOf(word string) []string {
	return strings.FieldsFunc(word, func(c rune) bool { return c > 'z' || !isAlphanumeric(byte(c)) })
}

func (r *Redactor) isHarmlessWord(word string) bool {
	return hasHarmlessShape(word) || isGeneratedName(word) || r.isOfKnownNames(word)
}

func hasHarmlessShape(word string) bool {
	// Short runs pass one by one, so several that mix letters and digits, or capitals and small letters, are
	// what gives a licence key or a password away.
	mixedRunsAllowed := 3
	switch {
	case strings.ContainsAny(word, passwordJoiners):
		mixedRunsAllowed = 0
	case !strings.ContainsAny(word, lowercase) && strings.Count(word, "-") > 2:
		mixedRunsAllowed = 1
	}
	for _, run := range runsOf(word) {
		if strings.ContainsAny(run, digits) && strings.Trim(run, digits) != "" || len(run) < shortestJudged && !isOneCase(run[1:]) {
			mixedRunsAllowed--
		}
		if mixedRunsAllowed < 0 || !isHarmlessRun(run) {
			return false
		}
	}
	return true
}

func isGeneratedName(word string) bool {
	generated := generatedName.FindStringIndex(word)
	return generated != nil && !strings.ContainsAny(word, capitals) && hasHarmlessShape(word[:generated[0]]+"-"+word[generated[1]:])
}

// isName judges a word that stands where a name is expected.
func isName(word string) bool {
	first, _, hasDash := strings.Cut(word, "-")
	return hasDash && isHarmlessRun(first) && !strings.ContainsAny(word, passwordJoiners) || uuid.MatchString(word)
}

func referenceEnd(text string, start int) int {
	return skipAny(text, start, lowercase+capitals+digits+"-_./:@")
}

func isImageReference(text string) bool {
	return strings.ContainsAny(text, "/:") && !strings.Contains(text, "://")
}

// isOfKnownNames reports whether all that is odd in a word is also part of the object's
// own name, or of the name of one that it refers to. Those are stored in any case.
func (r *Redactor) isOfKnownNames(word string) bool {
	if strings.ContainsAny(word, capitals+passwordJoiners) {
		return false
	}
	r.names.lookups++
	odd := slices.DeleteFunc(runsOf(word), func(run string) bool { return !strings.ContainsAny(run, digits) && isHarmlessRun(run) })
	if len(odd) > 0 && bytes.Count(r.names.object, []byte(slices.MaxFunc(odd, byLength))) < 2 {
		return false // This spares nearly every object from being decoded.
	}
	return !slices.ContainsFunc(odd, func(run string) bool { return len(run) > 5 && !r.names.has(run) }) && slices.ContainsFunc(odd, r.names.has)
}

func byLength(a, b string) int { return len(a) - len(b) }

// knownNames are the names in the object that is being redacted.
type knownNames struct {
	object []byte
	runs   []string
	// lookups counts the words whose fate has depended on the rest of the object.
	lookups int
}

func (n *knownNames) has(run string) bool {
	if n.runs == nil {
		type reference struct{ Name, Namespace, UID, FieldPath string }
		var object struct {
			Metadata struct {
				reference
				OwnerReferences []reference
			}
			InvolvedObject, Regarding, Related reference
			Source                             struct{ Host string }
			Spec                               struct{ NodeName, VolumeName string }
		}
		_ = json.Unmarshal(n.object, &object) // A field of the wrong type names nothing.
		n.runs = runsOf(object.Source.Host + " " + object.Spec.NodeName + " " + object.Spec.VolumeName)
		for _, to := range append(object.Metadata.OwnerReferences, object.Metadata.reference, object.InvolvedObject, object.Regarding, object.Related) {
			n.runs = append(n.runs, runsOf(to.Name+" "+to.Namespace+" "+to.UID+" "+to.FieldPath)...)
		}
	}
	return slices.Contains(n.runs, run)
}

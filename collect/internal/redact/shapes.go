package redact

import (
	"regexp"
	"strings"
)

// This file judges runs of letters and digits, such as the three in "kube-dns-v20".

const (
	// shortRun is as long as k8s, ext4 and sha256 are.
	shortRun = 6
	// shortestJudged is the least number of letters of which one can tell that they are random.
	shortestJudged = 8
	longestNumber  = 19
)

// isHarmlessRun reports whether a run looks like something that people write: a word,
// a word with a small number, a number or an amount. A generated credential does not.
func isHarmlessRun(run string) bool {
	first := strings.IndexAny(run, digits)
	if first < 0 {
		return readsAsWords(run)
	}
	end := skipAny(run, first, digits)
	before, number, after := run[:first], run[first:end], run[end:]
	switch {
	case before == "" && after == "":
		return len(number) <= longestNumber
	case len(run) <= shortRun && isOneCase(run[1:]), amount.MatchString(run): // k8s, ext4, 500Mi
		return true
	case after == "" && isOneCase(before) && (len(number) <= 2 && readsAsWords(before) || len(before) <= 3 && len(number) <= 8): // worker12, rfc3339
		return true
	case before == "" && len(number) <= 3 && strings.Trim(after, lowercase) == "": // 24xlarge
		return readsAsWords(after)
	}
	rest := termWithDigits.ReplaceAllString(run, "")
	return !strings.ContainsAny(rest, digits) && readsAsWords(rest)
}

// termWithDigits finds the terms that names such as s3Bucket and sha256sum are made with.
var termWithDigits = regexp.MustCompile(`(?i)sha(?:1|256|384|512)|md5|base64|x509|ipv[46]|oauth2|http2|utf8(?:mb4)?|route53|ec2|s3|k[38]s|log4j2?|e2e|i18n|g1gc|` +
	`v\d(?:(?:alpha|beta)\d)?|(?:int|float|amd|arm)(?:32|64)`)

// isPlainText passes, at little cost, the many texts that have only words, short numbers, and values such as =30s.
func isPlainText(text []byte) bool {
	for start, end := 0, 0; start < len(text); start = end + 1 {
		numerals, innerCapitals := 0, 0
		for end = start; end < len(text) && isAlphanumeric(text[end]); end++ {
			if isDigit(text[end]) {
				numerals++
			} else if end > start && isCapital(text[end]) {
				innerCapitals++
			}
		}
		run := text[start:end]
		isWord := numerals == 0 && (len(run) < shortestJudged && innerCapitals == 0 || len(run) >= shortestJudged && readsAsWords(string(run)))
		isShortValue := len(run) <= shortRun && (numerals == len(run) || innerCapitals == 0 && start > 0 && text[start-1] == '=' && isDigit(run[0]))
		if !isWord && !isShortValue {
			return false
		}
	}
	return true
}

const (
	digits    = "0123456789"
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	capitals  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// amount takes quantities, durations, the pieces of a time, API versions, and the sizes of Java's flags.
var amount = regexp.MustCompile(`^(?:(?:Xm[xsn]|Xss)?\d{1,19}(?:[kKMGTPE]i?[Bb]?|[numg]|vCPU)|(?:\d{1,12}(?:[num]?s|[mhdwyTZ]))+|\d+T\d+|v\d+(?:alpha|beta)\d+)$`)

func isOneCase(run string) bool {
	return !strings.ContainsAny(run, capitals) || !strings.ContainsAny(run, lowercase)
}

// surprise has a row for each letter, with a digit for each letter that may follow it: -log2 of how often
// it does, at most 9. It was counted on 8,337 words from Kubernetes' and Python's sources and programs' names.
var surprise = [26]string{
	"94449859597343949342667869", "36563887369278469446389956", "39583883594469289563589969", "46752669289567479547478869",
	"47436669799453857334867589", "49763379299477378456499959", "48672755399564569347478988", "28782889398667389465598968",
	"56455559999442359544959795", "38552686586668358646386868", "57662758398465667636585968", "38752789297397379855579938",
	"35862999397658439956599989", "48444528497786579833659989", "66548659696442549355455899", "38663766497388349354597969",
	"88868888888685878558088888", "38552769397656369544568959", "59482674397677549842487969", "38572794299678479345598959",
	"54564659499343749333899999", "39781889398878489879898999", "28653874396694489448788899", "56453676397557629763787655",
	"56474768399543529634866995", "39561569399657579757999966",
}

// readsAsWords tells words, joined or in camelCase, from random letters. Each pair of letters in a word
// costs about 3.5 bits, and each random pair about 6.5. Short runs get the benefit of the doubt.
func readsAsWords(run string) bool {
	const neutral = 5
	if len(run) < shortestJudged {
		return true
	}
	excess, smallLetters := 0, 0
	for i := 1; i < len(run); i++ {
		previous, this := run[i-1], run[i]
		smallLetters++
		if isCapital(previous) {
			smallLetters = 0
		}
		switch {
		case smallLetters > 0 && isCapital(this): // The words of camelCase are seldom this short.
			excess += [...]int{1: 4, 2: 1, 3: 0}[min(smallLetters, 3)]
		default:
			excess += int(surprise[previous|0x20-'a'][this|0x20-'a']-'0') - neutral
			if i > 1 && isCapital(run[i-2]) && isCapital(previous) && !isCapital(this) { // An abbreviation has ended.
				excess += 2
			}
		}
	}
	return excess <= max(16-len(run), -3)
}

func isLetter(b byte) bool  { return b|0x20-'a' <= 'z'-'a' }
func isCapital(b byte) bool { return b-'A' <= 'Z'-'A' }
func isDigit(b byte) bool   { return b-'0' <= 9 }

// generatedName takes the names that controllers and clouds make: those with the hash of a pod template or
// of a node pool, a volume that is named after its claim's uid, an id of AWS, and an instance of an Azure scale set.
var generatedName = regexp.MustCompile(`-(?:\d+-vmss[0-9a-z]{6}|[0-9a-f]{7,10}|[bcdfghjklmnpqrstvwxz2456789]{7,10}|0[0-9a-f]{16})(?:[-_]|$)|\bpvc-` + uuidPattern)

const uuidPattern = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`

var uuid = regexp.MustCompile(`^` + uuidPattern + `$`)

func isHex(text string) bool { return skipAny(text, 0, digits+"abcdef") == len(text) }

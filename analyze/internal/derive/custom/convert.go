package custom

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kubesnap/internal/config"
	"kubesnap/schema"
)

func sqlType(declared config.ColumnType) schema.Type {
	switch declared {
	case config.Text:
		return schema.Text
	case config.Integer, config.Date:
		return schema.BigInt
	}
	return schema.Double
}

var errNotOfType = errors.New("not of the type")

// convert reads a value as the declared type. It never guesses: 1.5 is no
// integer, and 25% is no size.
func convert(value any, declared config.ColumnType) (schema.Value, error) {
	if value == nil {
		return schema.Value{}, nil
	}
	text, err := textOf(value)
	if err != nil {
		return schema.Value{}, err
	}
	converted := schema.Value{Type: sqlType(declared)}
	switch declared {
	case config.Text:
		converted.Text = text
	case config.Integer:
		converted.Int, err = toInteger(value, text)
	case config.Date:
		converted.Int, err = toEpoch(text)
	case config.Real:
		converted.Double, err = toReal(text)
	case config.Size, config.CPU:
		converted.Double, err = toQuantity(text)
	case config.Age:
		converted.Double, err = toSeconds(text)
	}
	if err != nil {
		return schema.Value{}, fmt.Errorf("%.60q is not of type %s", text, declared)
	}
	return converted, nil
}

// ConvertLabel is convert for a label as the stored tables spell it, which is always as text. It reports false
// if the object must be read instead: to warn of the value, or because a dump may have had null or 1.10 for it.
func ConvertLabel(text string, declared config.ColumnType, imported bool) (schema.Value, bool) {
	value, err := convert(text, declared)
	if err != nil || !imported || text != "" && !jsontext.Value(text).IsValid() {
		return value, err == nil
	}
	unquoted, _ := new(decoder).decode([]byte(text), nil) // Empty text gives null.
	other, err := convert(unquoted, declared)
	return value, err == nil && reflect.DeepEqual(value, other)
}

// textOf returns a string as it is, and anything else as JSON.
func textOf(value any) (string, error) {
	if text, ok := value.(string); ok {
		return text, nil
	}
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return "", errors.New("the result is not a finite number")
	}
	return string(text), nil
}

func toInteger(value any, text string) (int64, error) {
	switch value := value.(type) {
	case bool:
		if value {
			return 1, nil
		}
		return 0, nil
	case float64:
		if math.Abs(value) > maxExactInteger { // Computed, and maybe rounded on the way.
			return 0, errNotOfType
		}
	}
	return strconv.ParseInt(text, 10, 64)
}

// toEpoch takes what from_utc does: a date, perhaps with a time, which without a zone is UTC.
func toEpoch(text string) (int64, error) {
	text = strings.Replace(strings.Replace(strings.TrimSpace(text), " ", "T", 1), " ", "", 1)
	for _, clock := range []string{"T15:04:05", "T15:04"} {
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07"} {
			if at, err := time.Parse(time.DateOnly+clock+zone, text); err == nil {
				return at.Unix(), nil
			}
		}
	}
	at, err := time.Parse(time.DateOnly, text)
	return at.Unix(), err
}

const decimal = `(?:\d+\.?\d*|\.\d+)`

var (
	realPattern    = regexp.MustCompile(`^[-+]?` + decimal + `(?:[eE][-+]?\d+)?$`)
	agePartPattern = regexp.MustCompile(`^(` + decimal + `)(ms|[smhdwy])`)
)

// toReal refuses what only Go takes for a number: NaN, Inf and hexadecimal.
func toReal(text string) (float64, error) {
	if !realPattern.MatchString(text) {
		return 0, errNotOfType
	}
	return strconv.ParseFloat(text, 64)
}

// toQuantity also takes a negative quantity, and refuses one that Kubernetes would cap at 8Ei.
func toQuantity(text string) (float64, error) {
	if number, err := toReal(text); err == nil {
		return number, nil
	}
	magnitude, negative := strings.CutPrefix(text, "-")
	quantity, ok := schema.ParseQuantity(magnitude)
	if !ok || quantity.CmpInt64(math.MaxInt64) == 0 {
		return 0, errNotOfType
	}
	if negative {
		quantity.Neg()
	}
	return strconv.ParseFloat(quantity.AsDec().String(), 64)
}

var secondsIn = map[string]float64{"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}

// toSeconds takes kubectl's ages, Go's durations as controllers write them, and plain seconds.
func toSeconds(text string) (float64, error) {
	if seconds, err := toReal(text); err == nil || text == "" || text == "-" {
		return seconds, err
	}
	total, sign := 0.0, 1.0
	if text[0] == '-' {
		text, sign = text[1:], -1
	}
	for text != "" {
		part := agePartPattern.FindStringSubmatch(text)
		if part == nil {
			return 0, errNotOfType
		}
		count, err := strconv.ParseFloat(part[1], 64)
		if err != nil {
			return 0, err
		}
		total += count * secondsIn[part[2]]
		text = text[len(part[0]):]
	}
	return sign * total, nil
}

package price

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads a CSV of prices, as a spreadsheet saves it.
func Load(path string) (*List, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the prices: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, fmt.Errorf("cannot read the prices: %w", err)
	}
	list, err := parse(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if err != nil {
		return nil, fmt.Errorf("the prices in %s: %w", path, err)
	}
	return list, nil
}

// record is a line's cells by the names of their columns.
type record struct {
	line  int
	cells map[string]string
}

var columnNames = []string{"instance_type", "storage_class", "hourly", "gib_month", "capacity_type", "region", "from"}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

var notALetter = regexp.MustCompile(`\(.*\)|[^a-z]`)

// letters makes one of "Instance Type" and "instance_type", and of "Hourly ($)" and "hourly".
func letters(text string) string { return notALetter.ReplaceAllString(fold(text), "") }

// readRecords goes by the first line that names the columns; those above it are titles.
func readRecords(text string) (records []record, separator rune, err error) {
	lines := strings.SplitAfter(text, "\n")
	for skipped, line := range lines {
		for _, separator := range ",;\t" {
			columns, _ := newReader(line, separator).Read()
			for i, heading := range columns {
				columns[i] = ""
				if at := slices.IndexFunc(columnNames, func(name string) bool { return letters(name) == letters(heading) }); at >= 0 {
					columns[i] = columnNames[at]
				}
			}
			has := func(name string) bool { return slices.Contains(columns, name) }
			if (has("instance_type") || has("storage_class")) && (has("hourly") || has("gib_month")) {
				records, err = readBelow(newReader(strings.Repeat("\n", skipped+1)+strings.Join(lines[skipped+1:], ""), separator), columns)
				return records, separator, err
			}
		}
	}
	return nil, 0, errors.New("no line names the columns instance_type and hourly\nThe file is a CSV of those, with capacity_type, region and from if they matter.")
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func readBelow(reader *csv.Reader, columns []string) (records []record, err error) {
	for i, name := range columns {
		if name != "" && slices.Index(columns, name) < i {
			return nil, fmt.Errorf("two columns are named %s\nRename or remove one.", name)
		}
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, err
		}
		r := record{cells: map[string]string{}}
		r.line, _ = reader.FieldPos(0)
		for i, cell := range cells {
			if cell = strings.TrimSpace(cell); cell != "" && i >= len(columns) {
				return nil, fmt.Errorf("line %d has more cells than there are columns\nIf that is a decimal comma, put the price in quotes.", r.line)
			} else if cell != "" && columns[i] != "" {
				r.cells[columns[i]] = cell
			}
		}
		if len(r.cells) > 0 {
			records = append(records, r)
		}
	}
}

func parse(text string) (*List, error) {
	records, separator, err := readRecords(text)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, errors.New("there is no price below the names of the columns")
	}
	list := &List{rows: map[item][]row{}}
	decimalMark := decimalMarkOf(records, separator)
	for _, r := range records {
		if err := list.add(r, decimalMark); err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	return list, nil
}

func (r record) amount() string { return cmp.Or(r.cells["hourly"], r.cells["gib_month"]) }

var capacityTypes = map[string]string{
	"": "", "ondemand": onDemand, "regular": onDemand, "standard": onDemand, "spot": spot, "preemptible": spot, "reserved": reserved,
}

func (l *List) add(r record, decimalMark string) (err error) {
	of := item{fold(r.cells["instance_type"]), fold(r.cells["storage_class"])}
	capacityType, known := capacityTypes[letters(r.cells["capacity_type"])]
	added := row{capacityType: capacityType, region: fold(r.cells["region"]), from: always, line: r.line}
	switch monthly := r.cells["gib_month"] != ""; {
	case (of.instanceType == "") == (of.storageClass == ""):
		return errors.New("it must name either an instance_type or a storage_class")
	case r.amount() == "" || monthly && (of.storageClass == "" || r.cells["hourly"] != ""):
		return errors.New("it must give one price: hourly for an instance type, gib_month for a storage class")
	case !known:
		return fmt.Errorf("%q is no capacity type\nUse on-demand, spot or reserved, or leave it empty for any.", r.cells["capacity_type"])
	case of.storageClass != "":
		added.capacityType = ""
	}
	if added.hourly, err = l.readAmount(r.amount(), decimalMark); err != nil {
		return err
	}
	if r.cells["gib_month"] != "" {
		added.hourly /= HoursAMonth
	}
	if text := r.cells["from"]; text != "" {
		from, err := time.Parse(time.DateOnly, strings.TrimSuffix(text, " 00:00:00"))
		if err != nil {
			return fmt.Errorf("%q is not a date such as 2026-11-01", text)
		}
		added.from = from.Unix()
	}
	for _, other := range l.rows[of] {
		if other.capacityType == added.capacityType && other.region == added.region && other.from == added.from && other.hourly != added.hourly {
			return fmt.Errorf("%s has another price on line %d\nTell them apart by capacity_type, region or from.", of.instanceType+of.storageClass, other.line)
		}
	}
	l.rows[of] = append(l.rows[of], added)
	return nil
}

// A sign saved in a legacy code page arrives as the replacement character.
const currency = `([A-Z]{0,2}[\p{Sc}\x{FFFD}]|[A-Z]{3}|kr\.?|zł|Kč)?`

var (
	money = regexp.MustCompile(`^` + currency + `[\s\pZ\x{FFFD}]*([\d.,]+(?:[eE][-+]?\d+)?)[\s\pZ\x{FFFD}]*?` + currency + `$`)
	// inThousands could as well have three decimals.
	inThousands = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	numbers     = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^(\d*\.?\d+([eE][-+]?\d+)?|\d{1,3}(,\d{3})+\.\d+)$`),
		",": regexp.MustCompile(`^(\d*,?\d+([eE][-+]?\d+)?|\d{1,3}(\.\d{3})+,\d+)$`),
	}
)

// decimalMarkOf goes by the first price that leaves no doubt, or else by the custom of files with that separator.
func decimalMarkOf(records []record, separator rune) string {
	mark := "."
	for _, r := range records {
		if parts := money.FindStringSubmatch(r.amount()); parts != nil && strings.ContainsAny(parts[2], ".,") {
			last := parts[2][strings.LastIndexAny(parts[2], ".,"):][:1]
			if !inThousands.MatchString(parts[2]) {
				return last
			}
			if last == "," && separator == ';' {
				mark = last
			}
		}
	}
	return mark
}

func (l *List) readAmount(text, decimalMark string) (float64, error) {
	parts := money.FindStringSubmatch(text)
	if parts == nil || !numbers[decimalMark].MatchString(parts[2]) {
		return 0, fmt.Errorf("%q is not a price such as 0%s768\nWrite all prices with the same decimal mark, and none in thousands.", text, decimalMark)
	}
	if sign := strings.Trim(cmp.Or(parts[1], parts[3]), "\uFFFD"); sign != "" && sign != cmp.Or(l.currency, sign) {
		return 0, fmt.Errorf("its price is in %s, and an earlier one in %s\nGive all prices in one currency.", sign, l.currency)
	} else if sign != "" {
		l.currency = sign
	}
	thousands := strings.Trim(".,", decimalMark)
	return strconv.ParseFloat(strings.NewReplacer(thousands, "", decimalMark, ".").Replace(parts[2]), 64)
}

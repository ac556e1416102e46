package schema

import (
	"fmt"
	"strings"
)

// subject is what one row describes. Paths in its columns start from its field.
type subject interface{ self() field }

// column is a Column with the function that fills it.
type column[S subject] struct {
	Column
	value func(S) Value
}

// columns collects a table's declaration.
type columns[S subject] []column[S]

// declare completes a table. For each object of a kind that it needs, subjects
// yields one subject for each row.
func declare[S subject](table Table, subjects func(*object, func(S)), describe func(*columns[S])) *Table {
	var declared columns[S]
	describe(&declared)
	for _, c := range declared {
		table.Columns = append(table.Columns, c.Column)
	}
	table.rows = func(o *object, emit Emit) {
		lenient := o.fault == nil && (table.lenient || o.optional)
		// forgiven reports whether the last reading failed, in a way that must not fail the object.
		forgiven := func() bool {
			if !lenient || o.fault == nil {
				return false
			}
			o.fault = nil
			return true
		}
		defer forgiven()
		subjects(o, func(s S) {
			if forgiven() {
				return
			}
			row := o.extractor.row[:0]
			for i := range declared {
				c := &declared[i]
				value := c.value(s)
				if forgiven() {
					value = null
				}
				if value.Type != c.Type && !value.isNull() {
					// The Parquet writer would store it as garbage.
					panic(fmt.Sprintf("%s.%s is %s but was given %s", table.Name, c.Name, c.Type, value.Type))
				}
				row = append(row, value)
			}
			o.extractor.row = row
			emit(&table, row)
		})
	}
	return &table
}

// wholeObject gives one row for each object.
func wholeObject(o *object, yield func(*object)) { yield(o) }

// itemsAt gives one row for each item of a list.
func itemsAt(keys ...string) func(*object, func(field)) {
	return func(o *object, yield func(field)) {
		for item := range o.at(keys...).items() {
			yield(item)
		}
	}
}

// add declares a computed column.
func (c *columns[S]) add(name string, typ Type, doc string, value func(S) Value) {
	*c = append(*c, column[S]{Column{name, typ, doc}, value})
}

// reading is a way to read a field, and the type that it gives.
type reading struct {
	typ  Type
	read func(field) Value
}

var (
	asText     = reading{Text, field.text}
	asFlag     = reading{Integer, field.flag}
	asInteger  = reading{Integer, field.integer}
	asCount    = reading{Integer, field.count}
	asBigInt   = reading{BigInt, field.bigInt}
	asTime     = reading{BigInt, field.time}
	asQuantity = reading{Double, field.amount}
	asList     = reading{TextList, field.textList}
	asMap      = reading{TextMap, field.textMap}
	asJSON     = reading{JSON, field.raw}
)

// read declares a column that is copied from a dotted path, or from the first
// of several, separated by |, that holds a value.
func (c *columns[S]) read(name string, as reading, paths, doc string) {
	var choices [][]string
	for path := range strings.SplitSeq(paths, "|") {
		choices = append(choices, strings.Split(path, "."))
	}
	c.add(name, as.typ, doc, func(s S) Value {
		for _, keys := range choices {
			if value := as.read(s.self().at(keys...)); !value.isNull() {
				return value
			}
		}
		return null
	})
}

func (c *columns[S]) name(name, doc string) {
	c.add(name, Text, doc, func(s S) Value { return text(s.self().in.Name) })
}

func (c *columns[S]) uid(name, doc string) {
	c.add(name, Text, doc, func(s S) Value { return text(s.self().in.UID) })
}

func (c *columns[S]) namespace() {
	c.add("namespace", Text, "Namespace", func(s S) Value { return optionalText(s.self().in.Namespace) })
}

// identity declares the columns that open the table of a kind.
func (c *columns[S]) identity(noun string) {
	c.name("name", "Name of the "+noun)
	c.uid("uid", "Unique id of the "+noun)
}

func (c *columns[S]) created(name, doc string) {
	c.add(name, BigInt, doc, func(s S) Value { return s.self().in.created })
}

func (c *columns[S]) creationTime() { c.created("creation_ts", "When it was created") }

func (c *columns[S]) labels() {
	c.add("labels", TextMap, "Labels, as in labels['app']", func(s S) Value { return textMap(s.self().in.labels()) })
}

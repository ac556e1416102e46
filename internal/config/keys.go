package config

// Key describes one key of the config file.
type Key struct {
	// Name is the whole path, with [] after a list: create[].columns[].type.
	Name string
	Type string
	// Default is "required" for a key that must be given, and empty where there is none.
	Default string
	Doc     string
}

const required = "required"

// Keys returns every key, each section before the keys inside it.
func Keys() []Key { return keysOf(topKeys()) }

// field is a key with the code that reads it, so that the reference cannot
// differ from what is accepted.
type field[T any] struct {
	Key
	read   func(*T, value) error
	inside []Key
}

func keysOf[T any](fields []field[T]) []Key {
	var keys []Key
	for _, f := range fields {
		keys = append(append(keys, f.Key), f.inside...)
	}
	return keys
}

func prefixed(prefix string, keys []Key) []Key {
	for i := range keys {
		keys[i].Name = prefix + keys[i].Name
	}
	return keys
}

// scalar declares a key whose value is stored in one place.
func scalar[T, V any](key Key, parse func(value) (V, error), place func(*T) *V) field[T] {
	return field[T]{Key: key, read: func(target *T, v value) (err error) {
		*place(target), err = parse(v)
		return err
	}}
}

// list declares a key whose entries add to those from earlier files.
func list[T, V any](key Key, parse func(value) (V, error), place func(*T) *[]V) field[T] {
	return field[T]{Key: key, read: func(target *T, v value) error {
		items, err := readList(v, parse)
		*place(target) = append(*place(target), items...)
		return err
	}}
}

// oneOrMore is list for texts, of which a single one needs no brackets.
func oneOrMore[T any](key Key, place func(*T) *[]string) field[T] {
	many := list(key, value.text, place)
	return field[T]{Key: key, read: func(target *T, v value) error {
		if text, err := v.text(); err == nil {
			*place(target) = append(*place(target), text)
			return nil
		}
		return many.read(target, v)
	}}
}

// section declares a key that holds further keys.
func section[T any](name, doc string, fields ...field[T]) field[T] {
	return field[T]{
		Key:    Key{Name: name, Type: "map", Doc: doc},
		read:   func(target *T, v value) error { return readFields(v, target, fields) },
		inside: prefixed(name+".", keysOf(fields)),
	}
}

// records declares a list of maps. finish completes and checks each one.
func records[T, R any](key Key, place func(*T) *[]R, finish func(*R, Place) error, fields ...field[R]) field[T] {
	f := list(key, func(v value) (record R, err error) {
		if err := readFields(v, &record, fields); err != nil {
			return record, err
		}
		err = finish(&record, v.place())
		return record, err
	}, place)
	f.inside = prefixed(key.Name+"[].", keysOf(fields))
	return f
}

func ignored[T any](name, doc string) field[T] {
	return field[T]{Key: Key{Name: name, Type: "anything", Doc: doc}, read: func(*T, value) error { return nil }}
}

func topKeys() []field[Config] {
	return append(settingKeys(), resourcesKey(), extendKey(), createKey(), shortcutsKey(),
		ignored[Config]("utils", "Ignored: a place for YAML anchors."),
		kuglSettingsKey())
}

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
func Keys() []Key { return keysOf("", new(Config).fields()) }

// field is a key with the code that reads it, so that the reference cannot
// differ from what is accepted.
type field struct {
	Key
	read   func(value) error
	inside []Key
}

func keysOf(prefix string, fields []field) (keys []Key) {
	for _, f := range fields {
		keys = append(append(keys, f.Key), f.inside...)
	}
	for i := range keys {
		keys[i].Name = prefix + keys[i].Name
	}
	return keys
}

// scalar declares a key whose value replaces any from earlier files.
func scalar[V any](key Key, parse func(value) (V, error), target *V) field {
	return field{Key: key, read: func(v value) (err error) {
		*target, err = parse(v)
		return err
	}}
}

// list declares a key whose entries add to those from earlier files.
func list[V any](key Key, parse func(value) (V, error), target *[]V) field {
	return field{Key: key, read: func(v value) error {
		items, err := readList(v, parse)
		*target = append(*target, items...)
		return err
	}}
}

// section declares a key that holds further keys.
func section(name, doc string, fields ...field) field {
	return field{Key{name, "map", "", doc}, func(v value) error { return readFields(v, fields) }, keysOf(name+".", fields)}
}

// records declares a list of maps. finish completes and checks each one.
func records[R any](key Key, target *[]R, fields func(*R) []field, finish func(*R, Place) error) field {
	f := list(key, func(v value) (record R, err error) {
		if err := readFields(v, fields(&record)); err != nil {
			return record, err
		}
		err = finish(&record, v.place())
		return record, err
	}, target)
	f.inside = keysOf(key.Name+"[].", fields(new(R)))
	return f
}

func ignored(name, doc string) field {
	return field{Key: Key{name, "anything", "", doc}, read: func(value) error { return nil }}
}

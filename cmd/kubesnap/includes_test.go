package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptIncludes is `includes FILE`: the last command printed the JSON in FILE,
// and perhaps more keys. With -among before FILE, its array may have more items too.
func scriptIncludes(script *testscript.TestScript, _ bool, args []string) {
	var want, got any
	script.Check(json.Unmarshal([]byte(script.ReadFile(args[len(args)-1])), &want))
	script.Check(json.Unmarshal([]byte(script.ReadFile("stdout")), &got))
	if args[0] == "-among" {
		got = slices.DeleteFunc(got.([]any), func(item any) bool {
			return !slices.ContainsFunc(want.([]any), func(wanted any) bool { return jsonIncludes(item, wanted, "") == nil })
		})
	}
	script.Check(jsonIncludes(got, want, "output"))
}

// jsonIncludes names the first place at which got differs from want, keys that want lacks aside.
func jsonIncludes(got, want any, place string) error {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for key, wanted := range want {
			member, present := members[key]
			if !present {
				return fmt.Errorf("%s has no %s", place, key)
			}
			if err := jsonIncludes(member, wanted, place+"."+key); err != nil {
				return err
			}
		}
		return nil
	case []any:
		items, isList := got.([]any)
		if !isList || len(items) != len(want) {
			return fmt.Errorf("%s is %v, want %v", place, got, want)
		}
		for i := range want {
			if err := jsonIncludes(items[i], want[i], fmt.Sprintf("%s[%d]", place, i)); err != nil {
				return err
			}
		}
		return nil
	}
	if got != want {
		return fmt.Errorf("%s is %v, want %v", place, got, want)
	}
	return nil
}

package schema

import "testing"

func TestRequiredDriver(t *testing.T) {
	for expression, want := range map[string]string{
		`device.driver == "a.io"`: "a.io",
		`'a.io'==device.driver`:   "a.io",
		`device.driver == 'a.io' && device.attributes['a.io'].type == 'gpu'`: "a.io",
		"// this || that\n(x || y) &&\n(device.driver == 'a.io' && z)\n":     "a.io",
		`x == "||" && device.driver == "a.io"`:                               "a.io",
		`device.driver == "a.io" || device.driver == "b.io"`:                 "",
		`device.driver == "a.io" && x || y`:                                  "",
		`device.driver == "a.io" && x ? y : z`:                               "",
		`!(device.driver == "a.io")`:                                         "",
		`device.driver != "a.io"`:                                            "",
		`(device.driver == "a.io") == (x)`:                                   "",
		``:                                                                   "",
	} {
		if got := requiredDriver(expression); got != want {
			t.Errorf("%q requires %q, want %q", expression, got, want)
		}
	}
}

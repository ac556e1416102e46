package cluster

import "encoding/json"

// UnmarshalJSON reads true, false or null, so that an answer can be cached.
func (a *Answer) UnmarshalJSON(text []byte) error {
	var yes *bool
	err := json.Unmarshal(text, &yes)
	if *a = Unknown; yes != nil {
		*a = AnswerOf(*yes)
	}
	return err
}

package testenv

import (
	"math/rand/v2"
	"os"
	"regexp"
	"testing"
)

// CredentialSorts is how many sorts of value Credential makes.
const CredentialSorts = 4

// Credential returns a value that nothing but its shape marks as one: by turns 32 hex
// digits, 20 letters and digits, one like b2mc3nd4pf5q, and one like Harbor1234x.
func Credential(random *rand.Rand, turn int) string {
	const digits, small, capitals, consonants = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "bcdfghjklmnpqrstvwxz"
	draw := func(alphabet string, count int) string {
		drawn := make([]byte, count)
		for i := range drawn {
			drawn[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(drawn)
	}
	switch turn % CredentialSorts {
	case 0:
		return draw(digits+"abcdef", 32)
	case 1:
		return draw(digits+small+capitals, 20)
	case 2:
		var value string
		for range 4 {
			value += draw(consonants, 1) + draw(digits, 1) + draw(consonants, 1)
		}
		return value
	}
	return []string{"Harbor", "Winter", "Maple", "Falcon"}[random.IntN(4)] + draw(digits, 4) + draw(small, 1)
}

// PlantCredentials returns a file of testdata/secrets with a Credential of one sort for each CANARY word, and those values.
func PlantCredentials(t testing.TB, name string, sort int) (dump string, planted []string) {
	t.Helper()
	text, err := os.ReadFile(Fixture("secrets/" + name))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(uint64(sort), 22))
	dump = regexp.MustCompile(`CANARY[0-9A-Za-z]+`).ReplaceAllStringFunc(string(text), func(string) string {
		planted = append(planted, Credential(random, sort))
		return planted[len(planted)-1]
	})
	return dump, planted
}

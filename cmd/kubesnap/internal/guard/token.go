package guard

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
)

// Token is the secret that admits a client.
type Token string

// NewToken cannot be guessed.
func NewToken() Token { return Token(rand.Text()) }

// Admits says whether the request has the token in its Authorization header.
func (t Token) Admits(r *http.Request) bool {
	return sameSecret(r.Header.Get("Authorization"), "Bearer "+string(t))
}

func sameSecret(given, wanted string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) == 1
}

// sign derives a secret for one purpose, which does not give the token away.
func (t Token) sign(purpose string) string {
	signature := hmac.New(sha256.New, []byte(t))
	signature.Write([]byte(purpose))
	return hex.EncodeToString(signature.Sum(nil))
}

package redact

import (
	"slices"
	"strings"
	"unicode"
)

// isCredentialKey judges the key of a field. It is stricter than
// isCredentialName, since fields called secret or key mostly hold references.
func isCredentialKey(key []byte) bool {
	if len(key) < len("token") {
		return false
	}
	const lower = 0x20
	tail := key[len(key)-3:]
	switch [3]byte{tail[0] | lower, tail[1] | lower, tail[2] | lower} {
	case [3]byte{'o', 'r', 'd'}, [3]byte{'s', 'w', 'd'}, [3]byte{'a', 's', 'e'}, [3]byte{'k', 'e', 'n'}, [3]byte{'k', 'e', 'y'}, [3]byte{'r', 'e', 't'}:
	default:
		return false
	}
	// A pod's phase and a toleration's topologyKey get this far.
	if string(key) == "phase" || string(key) == "topologyKey" {
		return false
	}
	return hasAnySuffix(strings.Join(words(string(key)), ""),
		"password", "passwd", "passphrase", "token", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "licensekey", "clientsecret")
}

// isCredentialName judges the name of a flag, a variable or a URL parameter.
func isCredentialName(name string) bool {
	parts := words(name)
	if len(parts) == 0 {
		return false
	}
	last := parts[len(parts)-1]
	switch {
	case slices.Contains(wordsAboutCredentials, last):
		return false
	case slices.Contains([]string{"pass", "pw", "pwd", "auth", "creds", "sig", "signature", "authorization"}, last):
		return name != "PWD"
	case last == "key" && len(parts) == 1:
		return name[0] == '-'
	case last == "key":
		return !slices.Contains(harmlessKeys, parts[len(parts)-2])
	}
	return slices.ContainsFunc(parts, func(word string) bool {
		return hasAnySuffix(word, "password", "passwords", "passwd", "passphrase", "secret", "token", "credential", "credentials",
			"apikey", "authkey", "accesskey", "secretkey", "privatekey", "requirepass", "storepass", "keypass", "masterauth")
	})
}

// wordsAboutCredentials end names such as --token-file, which hold no credential.
var wordsAboutCredentials = strings.Fields(`file files path dir name names namespace ref id url uri endpoint host port
	ttl timeout expiry expiration duration interval period length size limit count type mode enabled stdin audience issuer provider config`)

// harmlessKeys come before "key" in names such as --topology-key.
var harmlessKeys = strings.Fields(`topology label annotation taint public sort partition primary cache routing group`)

// words splits a name at punctuation and at camelCase, in lower case.
func words(name string) []string {
	var parts []string
	start := 0
	for i := 0; i <= len(name); i++ {
		isLetter := i < len(name) && name[i]|0x20 >= 'a' && name[i]|0x20 <= 'z'
		if isLetter && (i == start || !unicode.IsUpper(rune(name[i])) || unicode.IsUpper(rune(name[i-1]))) {
			continue
		}
		if i > start {
			parts = append(parts, strings.ToLower(name[start:i]))
		}
		if start = i; !isLetter {
			start++
		}
	}
	return parts
}

func hasAnySuffix(word string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}

// isSwitch spares --enable-token-auth=true and its like.
func isSwitch(value string) bool {
	return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

// passwordFlagOf returns the flag that takes a password in a well-known client,
// where the flag's own name gives no hint.
func passwordFlagOf(program string) string {
	switch program {
	case "mysql", "mysqladmin", "mysqldump", "mariadb", "mariadb-admin", "mariadb-dump", "mongo", "mongosh", "mongodump", "sshpass", "login":
		return "-p"
	case "redis-cli", "valkey-cli":
		return "-a"
	case "curl":
		return "-u"
	}
	return ""
}

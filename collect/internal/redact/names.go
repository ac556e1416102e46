package redact

import (
	"slices"
	"strings"
	"unicode"
)

// isCredentialKey judges the key of a field. It goes by the key's end alone, since
// fields such as secretName and tokenRequests only speak of a credential.
func isCredentialKey(key []byte) bool {
	if len(key) < len("pwd") {
		return false
	}
	const lower = 0x20
	tail := key[len(key)-3:]
	// The ends of the words below, which rule out most keys without an allocation.
	switch string([]byte{tail[0] | lower, tail[1] | lower, tail[2] | lower}) {
	case "ord", "rds", "swd", "pwd", "ass", "ase", "ken", "ens", "key", "eys", "ret", "ets", "ial", "als", "eds", "uth", "kie", "son", "lue", "ash", "ata", "e64":
	case "ion":
		return hasSuffix(key, "uthorization") || hasSuffix(key, "UTHORIZATION")
	default:
		return hasSuffix(key, "PW") || hasSuffix(key, "Pw") || hasSuffix(key, "_pw")
	}
	switch string(key) {
	case "key", "value", "metadata", "reason", "phase", "topologyKey", "qosClass":
		return false // Every pod has these.
	}
	parts := words(string(key))
	if n := len(parts); n > 1 && slices.Contains([]string{"value", "hash", "data", "base", "json"}, parts[n-1]) {
		parts = parts[:n-1] // As in passwordHash.
	}
	if len(parts) == 0 || parts[0] == "existing" {
		return false
	}
	last, before := parts[len(parts)-1], parts[max(0, len(parts)-2)]
	switch last {
	case "pass", "pwd", "auth", "creds", "requirepass", "cookie", "dockerconfigjson":
		return true
	case "key":
		return len(parts) > 1 && !slices.Contains(harmlessKeys, before)
	case "tokens":
		return before != "max"
	case "secret", "secrets":
		return before != "pull" && before != "tls" // These name Secrets.
	}
	return hasAnySuffix(strings.TrimSuffix(strings.Join(parts, ""), "s"), "password", "passwd", "passphrase", "token", "secret", "credential",
		"apikey", "accesskey", "secretkey", "privatekey", "accountkey", "licensekey")
}

// isReferenceKey judges a key below a credential-like one, as secretName is below a
// volume's secret: it says where the credential is, or of what sort.
func isReferenceKey(key []byte) bool {
	parts := words(string(key))
	return len(parts) > 0 && (parts[0] == "existing" || slices.Contains(referenceWords, parts[len(parts)-1]))
}

var referenceWords = strings.Fields(`name namespace ref kind version group uid path file type mode audience`)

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
var harmlessKeys = strings.Fields(`topology label annotation taint public sort partition primary cache routing group kms capacity`)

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
		start = i
		if !isLetter {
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
	case "mysql", "mysqladmin", "mysqldump", "mariadb", "mariadb-admin", "mariadb-dump", "mongo", "mongosh", "mongodump", "mongorestore",
		"cqlsh", "sshpass", "login":
		return "-p"
	case "sqlcmd":
		return "-P"
	case "ldapsearch", "ldapadd", "ldapmodify":
		return "-w"
	case "redis-cli", "valkey-cli":
		return "-a"
	case "curl":
		return "-u"
	}
	return ""
}

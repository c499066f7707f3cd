package secrets

import "strings"

// IsSecretVariable reports whether a variable of this name likely holds a secret, as API_TOKEN and DB_PASSWORD do.
func IsSecretVariable(name string) bool {
	switch classifyName(name) {
	case plainName:
		return false
	case vagueName: // STRIPE_KEY is a secret, while key in a loop is not.
		return name == strings.ToUpper(name) && strings.Contains(name, "_")
	}
	return true
}

// NamesVariable reports whether a command names a secret-shaped variable: after $, in capitals, or in any case if the
// command reads the environment. NAME=value does not count, since Redact finds that value.
func NamesVariable(command string) bool {
	readsEnvironment, named := false, false
	isPart := func(c byte) bool { return isAlnum(c) || c == '_' }
	for end := 0; end < len(command); end++ {
		start := end
		for isPart(byteAt(command, end)) {
			end++
		}
		word, before := command[start:end], command[:start]
		if isOneOf(strings.ToLower(word), "env printenv environ getenv declare typeset") {
			readsEnvironment = true
		}
		if word == "" || !IsSecretVariable(word) {
			continue
		}
		expanded := strings.HasSuffix(before, "$") || strings.HasSuffix(before, "${")
		assigned := byteAt(command, end) == '='
		if expanded || !assigned && word == strings.ToUpper(word) && word != "PASS" {
			return true
		}
		named = named || !assigned
	}
	return named && readsEnvironment
}

// UsesSecretStore reports whether the words run a program that sets or prints stored secrets, as `gh secret set` does.
func UsesSecretStore(words []string) bool {
	subcommands := map[string]string{
		"gh": "secret token", "glab": "variable", "kubectl": "secret secrets", "oc": "secret secrets",
		"docker": "secret", "podman": "secret", "aws": "secretsmanager ssm", "gcloud": "secrets print-access-token",
		"az": "keyvault get-access-token", "vault": "kv read write token", "op": "read item",
		"fly": "secrets token", "flyctl": "secrets token", "wrangler": "secret", "supabase": "secrets",
		"doppler": "secrets", "infisical": "secrets", "dotnet": "user-secrets", "firebase": "functions:secrets:access",
		"heroku": "config config:get config:set auth:token", "vercel": "env", "netlify": "env:get env:set",
		"security": "add-generic-password find-generic-password", "secret-tool": "lookup store",
	}
	known := ""
	for _, word := range words {
		if isOneOf(word, known) {
			return true
		}
		if known == "" {
			known = subcommands[word[strings.LastIndexByte(word, '/')+1:]]
		}
	}
	return false
}

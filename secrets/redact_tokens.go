package secrets

import (
	"iter"
	"strings"
)

// tokenShape describes the tokens of one issuer: a prefix, then a body.
type tokenShape struct {
	prefix  string
	minBody int
	body    func(byte) bool
}

// The compiler lays this table out in the binary, so it costs nothing at start.
var tokenShapes = [...]tokenShape{
	{"ghp_", 20, isAlnum}, // GitHub
	{"gho_", 20, isAlnum},
	{"ghu_", 20, isAlnum},
	{"ghs_", 20, isDottedByte},
	{"ghr_", 20, isAlnum},
	{"github_pat_", 20, isTokenByte},
	{"glpat-", 20, isDottedByte}, // GitLab
	{"gldt-", 20, isDottedByte},
	{"glrt-", 20, isDottedByte},
	{"glptt-", 20, isDottedByte},
	{"glcbt-", 20, isDottedByte},
	{"sk-", 20, isTokenByte},   // Anthropic, OpenAI and their imitators
	{"AKIA", 16, isUpperAlnum}, // AWS
	{"ASIA", 16, isUpperAlnum},
	{"AIza", 30, isTokenByte}, // Google
	{"ya29.", 20, isDottedByte},
	{"GOCSPX-", 20, isTokenByte},
	{"xoxa-", 10, isTokenByte}, // Slack
	{"xoxb-", 10, isTokenByte},
	{"xoxc-", 10, isTokenByte},
	{"xoxe-", 10, isTokenByte},
	{"xoxp-", 10, isTokenByte},
	{"xoxr-", 10, isTokenByte},
	{"xoxs-", 10, isTokenByte},
	{"xapp-", 20, isTokenByte},
	{"sk_live_", 16, isAlnum}, // Stripe
	{"sk_test_", 16, isAlnum},
	{"rk_live_", 16, isAlnum},
	{"rk_test_", 16, isAlnum},
	{"whsec_", 24, isBase64},
	{"npm_", 30, isAlnum},
	{"pypi-Ag", 30, isTokenByte},
	{"rubygems_", 40, isAlnum},
	{"hf_", 30, isAlnum},           // Hugging Face
	{"SG.", 40, isDottedByte},      // SendGrid
	{"dckr_pat_", 20, isTokenByte}, // Docker Hub
	{"dop_v1_", 40, isAlnum},       // DigitalOcean
	{"shpat_", 30, isAlnum},        // Shopify
	{"shpss_", 30, isAlnum},
	{"hvs.", 24, isTokenByte},   // Vault
	{"gsk_", 40, isAlnum},       // Groq
	{"xai-", 40, isAlnum},       // xAI
	{"lin_api_", 30, isAlnum},   // Linear
	{"ntn_", 40, isAlnum},       // Notion
	{"sbp_", 40, isAlnum},       // Supabase
	{"sntrys_", 40, isDataByte}, // Sentry
	{"glsa_", 32, isTokenByte},  // Grafana
	{"ATATT", 40, isDataByte},   // Atlassian
	{"AGE-SECRET-KEY-", 40, isUpperAlnum},
}

// webhookPrefixes start URLs in which the rest of the path is the secret.
var webhookPrefixes = [...]string{
	"hooks.slack.com/services/",
	"hooks.slack.com/workflows/",
	"hooks.slack.com/triggers/",
	"discord.com/api/webhooks/",
	"discordapp.com/api/webhooks/",
}

func isUpperAlnum(c byte) bool { return isUpper(c) || isDigit(c) }
func isDataByte(c byte) bool   { return isBase64(c) || isTokenByte(c) }

// findKnownTokens finds the secrets that can be told by their own shape.
func findKnownTokens(text string) []span {
	var found []span
	for _, shape := range &tokenShapes {
		for run := range prefixedRuns(text, shape.prefix, shape.body) {
			body := run.of(text)[len(shape.prefix):]
			if len(body) >= shape.minBody && !isKebabWords(body) {
				found = append(found, run)
			}
		}
	}
	for _, prefix := range &webhookPrefixes {
		for run := range prefixedRuns(text, prefix, isDataByte) {
			run.start += len(prefix)
			if run.end-run.start >= 16 {
				found = append(found, run)
			}
		}
	}
	// "eyJ" is `{"` in base64, with which the header of a JWT starts.
	for run := range prefixedRuns(text, "eyJ", isDottedByte) {
		if jwt := run.of(text); len(jwt) >= 30 && (strings.Count(jwt, ".") >= 2 || strings.Contains(jwt, ".eyJ")) {
			found = append(found, run)
		}
	}
	return append(found, findAWSSecretKeys(text)...)
}

// prefixedRuns yields each word that is prefix followed by bytes in body.
func prefixedRuns(text, prefix string, body func(byte) bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		for at := indexFrom(text, prefix, 0); at >= 0; {
			next := at + len(prefix)
			if startsWord(text, at) {
				next = skip(text, next, body)
				end := at + len(strings.TrimRight(text[at:next], "."))
				if !yield(span{at, max(end, at+len(prefix))}) {
					return
				}
			}
			at = indexFrom(text, prefix, next)
		}
	}
}

// startsWord also accepts what only looks like a letter before i: the end of
// `\n`, of "%20" or of a colour sequence.
func startsWord(text string, i int) bool {
	last, before := byteAt(text, i-1), byteAt(text, i-2)
	return !isAlnum(last) || before == '\\' || byteAt(text, i-3) == '%' ||
		last == 'm' && (isDigit(before) || before == '[')
}

// isKebabWords tells a name such as sk-learn-v2-pipeline-example from a token.
func isKebabWords(body string) bool {
	if anyByte(body, isUpper) || !strings.Contains(body, "-") {
		return false
	}
	for word := range strings.SplitSeq(body, "-") {
		if len(word) > 15 || len(word) > 5 && anyByte(word, isDigit) {
			return false
		}
	}
	return true
}

// findAWSSecretKeys finds secret access keys, which have no prefix: they are
// 40 bytes of base64, and are taken for keys only soon after a key id.
func findAWSSecretKeys(text string) []span {
	const reach, keyLength = 160, 40
	isKeyByte := func(c byte) bool { return isBase64(c) && c != '=' }
	var found []span
	for _, prefix := range [...]string{"AKIA", "ASIA"} {
		for id := range prefixedRuns(text, prefix, isUpperAlnum) {
			near := text[:min(len(text), id.end+reach+keyLength+1)]
			for i := id.end; i < min(len(near), id.end+reach); i++ {
				end := skip(near, i, isKeyByte)
				if key := near[i:end]; len(key) == keyLength && anyByte(key, isUpper) && anyByte(key, isLower) {
					found = append(found, span{i, end})
				}
				i = end
			}
		}
	}
	return found
}

// findURLPasswords finds the password in scheme://user:password@host, and a
// long token that stands in for the user.
func findURLPasswords(text string) []span {
	inAuthority := func(c byte) bool { return isVisible(c) && c != '/' && c != '\\' && !isQuote(c) }
	var found []span
	for at := indexFrom(text, "://", 0); at >= 0; at = indexFrom(text, "://", at+1) {
		start := at + len("://")
		authority := text[start:skip(text, start, inAuthority)]
		length := strings.LastIndexByte(authority, '@')
		if length < 0 {
			continue
		}
		user, password, _ := strings.Cut(authority[:length], ":")
		if len(user) >= 20 && allBytes(user, isTokenByte) && anyByte(user, isDigit) {
			found = append(found, span{start, start + len(user)})
		}
		if password != "" && !isReference(password) {
			found = append(found, span{start + len(user) + 1, start + length})
		}
	}
	return found
}

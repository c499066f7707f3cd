package secrets

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// fakeBody is n bytes that look generated. Tokens are put together at run time
// so that secret scanners leave this file alone.
func fakeBody(n int) string { return strings.Repeat("aB3dE5gH7j", n/10+1)[:n] }

func keyMarkerLine(word string) string { return "-----" + word + " RSA PRIVATE" + " KEY-----" }

// markedSecrets are texts in which «» encloses what must go.
func markedSecrets() []string {
	begin, end, line := keyMarkerLine("BEGIN"), keyMarkerLine("END"), fakeBody(64)
	awsID := "AK" + "IA" + strings.ToUpper(fakeBody(16))
	texts := []string{
		"«" + awsID + "»,«" + fakeBody(30) + "/+" + fakeBody(8) + "»",
		"jwt «ey" + "J" + fakeBody(17) + ".ey" + "J" + fakeBody(30) + "." + fakeBody(43) + "».",
		"https://hooks.slack" + ".com/services/«T000/B000/" + fakeBody(24) + "» failed",
		`"a\n«gh` + "p_" + fakeBody(36) + `»"`,
		"\x1b[31m«gh" + "p_" + fakeBody(36) + "»\x1b[0m",

		"key:\n" + begin + "\n«" + line + "\n" + line + "\nAb==»\n" + end + "\ndone",
		begin + "\r\n«" + line + "\r\n" + line[:9] + "»",
		begin + "\n«" + line + "»\n... [9 lines truncated] ...",
		"last lines:\n«" + line + "\n" + line + "\nAb==»\n" + end,
		"«" + line[:7] + "\n" + line + "»\n" + end,
		"«+" + line + "\n+" + line + "\n+Abcd\n+»" + end,
		`echo '` + begin + `«\n` + line + `\n»` + end + `'`,

		`curl -H "Authorization: Bearer «abc»" https://x.test`,
		"authorization: token «abc»\nHost: x",
		`{"Authorization": "Basic «dTpw»"}`,
		"Authorization: «" + fakeBody(20) + "»",
		"use Bearer «" + fakeBody(20) + "» here",
		"send Basic «" + "dXNlcjpw" + "YXNz» here",
		"curl -H 'Cookie: «sid=abc; theme=dark»' x",
		"< Set-Cookie: «sid=abc; Path=/»\r\nok",
		"curl -H 'X-Api-Key: «abcdef»' x",

		"postgres://app:«p@ss:w0rd»@db:5432/app",
		"redis://:«hunter»@cache",
		"git clone https://«" + fakeBody(30) + "»@host.test/a.git",
		"https://x.test/a?access_token=«abc»&page=2&sig=«" + fakeBody(12) + "»",
		"curl 'https://x.test?key=«" + fakeBody(12) + "»'",

		"DB_PASSWORD=«hunter» make run", "PGPASSWORD=«a&b;c» psql", "DB_PASS=«1234»; ls", "MYSQL_PWD=«x»",
		`export API_KEY="«two words»"`, "SECRET_KEY_BASE='«abc»'", "GITHUB_TOKEN_2=«abc»", `TOKEN="«cut short»`,
		"STRIPE_KEY=«" + fakeBody(24) + "»", "JWT_SECRET=«my.jwt.secret»", "PASSWORD=«" + fakeBody(500) + "» ls",
		"aws_secret_access_key = «/" + fakeBody(39) + "»", "//registry.test/:_authToken=«abc»",
		`{"token": "«a\"b»", "user": "me"}`, `-d "{\"password\":\"«abc»\"}"`, "'clientSecret' => '«abc»',",
		`apiKey := "«abc»"`, `os.environ["API_TOKEN"] = "«abc»"`, "Server=db;Password=«abc»;Database=app",
		"db:\n  password: «swordfish» # old\n  user: me", "a.yml:3:  secret: «swordfish»", "got token: «abc12345» back",

		"tool --password «abc» --user me", "tool --token=«abc»", "tool --api-key '«a b»'",
		"curl -s -u me:«abc» x", "curl \\\n --user 'me:«a b»' x", "mysql -uroot -p«abc» app",
		"sshpass -p «abc» ssh -p 22 host", "docker login -u me -p «abc»", "redis-cli -a «abc» ping",
		"CREATE USER a IDENTIFIED BY '«abc»';", "ALTER ROLE a WITH PASSWORD '«abc»';",

		"my password is «hunter2»", "My password is «swordfish». Log in.", "the password for the db is «s3cret», thanks",
		`set the password to "«open sesame»"`, "log in with password «hunter2» please", "the API key is «abcd1234efgh».",
	}
	for _, prefix := range []string{
		"ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk-proj-", "AIza", "ya29.", "xoxb-", "sk_live_", "whsec_",
		"npm_", "pypi-AgE", "hf_", "SG.", "dckr_pat_",
	} {
		texts = append(texts, "use («"+prefix+fakeBody(48)+"») now")
	}
	return texts
}

func ordinaryTexts() []string {
	return []string{
		"", "commit 97b530f1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e6f7", "id: 123e4567-e89b-12d3-a456-426614174000",
		"/home/me/src/token/secret.go", "PWD=/x OLDPWD=/y", "--- PASS: TestToken (0.00s)", "--- PASS: TestBase64Token2",
		"--- FAIL: TestPassword/sha256sum (0.00s)", "TestToken: expected", "12 passed", "PASS=3 FAIL=0", "# pass 12",
		"PASS src/oauth2/token.test.js", "max_tokens=100", `"input_tokens": 12345`, "token_type=bearer",
		"TOKEN=$VAR", `TOKEN="${VAR}"`, "TOKEN=$(cat file)", "token: ${{ secrets.TOKEN }}", "API_KEY=<your-key>", "PASSWORD= make",
		"PASSWORD_FILE=/run/x", "PRIVATE_KEY=~/.ssh/id", "USE_TOKEN=1", "password: null", "password=****",
		"token.go:12: bad token", "token_test.go:12: token: want 1", "FAILED tests/test_token.py::test_password - assert 1",
		"test auth::token::refresh_v2 ... FAILED", "ok  \texample.com/token\t0.012s", "FAIL\texample.com/secret\t0.012s",
		"fix the token refresh", "the password is wrong", "my password is expired.", "the token is invalid",
		"the password is hashed with bcrypt", "move the token to auth2.go", "Basic usage", "a Bearer token is needed",
		"error: invalid token: expired", "SyntaxError: Unexpected token '}'", "authorization: failed for this user",
		"token = get_token()", "token := lexer.Next()", "if token == other {", "  password: string;", "login(password=password)",
		"  token: config.token", `grep "password=" file`, `read -p "Password: " p`, "key=value", "cache_key=" + fakeBody(20),
		`curl -H "Authorization: Bearer $TOKEN" -u "$U:$P" x`, "https://host:8080/a@b", "ssh://git@host/a.git",
		"postgres://app:${PASSWORD}@db", "mkdir -p dir", "mysql -p app", "docker run -p 80:80 -u 1:1 x", "git push -u origin a:b",
		"docker login --password-stdin host", "the --token flag", "tool --password --verbose", "psql --no-password app",
		"task-runner-configuration-2024-final", "sk-learn-v2-pipeline-example-notes", "npm_config_registry=x",
		"grep -e '" + keyMarkerLine("BEGIN") + "' -r .\nnext line",
		"-----BEGIN CERTIFICATE-----\n" + fakeBody(64) + "\n-----END CERTIFICATE-----",
	}
}

func unmark(marked string) string { return strings.NewReplacer("«", "", "»", "").Replace(marked) }

func TestRedactRemovesSecrets(t *testing.T) {
	for _, marked := range markedSecrets() {
		pieces := strings.Split(marked, "«")
		want := pieces[0]
		for _, piece := range pieces[1:] {
			_, kept, _ := strings.Cut(piece, "»")
			want += "[redacted]" + kept
		}
		if got := Redact(unmark(marked)); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
		if got := Redact(want); got != want {
			t.Errorf("a second pass made %q of %q", got, want)
		}
	}
}

func TestRedactLeavesOrdinaryText(t *testing.T) {
	for _, text := range ordinaryTexts() {
		if got := Redact(text); got != text {
			t.Errorf("got  %q\nwant %q", got, text)
		}
	}
}

// A linear rule has the same speed at both sizes. A quadratic one takes minutes at the larger, which fails.
func BenchmarkRedactRepetitiveText(b *testing.B) {
	for _, unit := range []string{
		"a", " ", ":", "token=$", `key="`, `key=\"`, "token: ", "sk-", "eyJ", "://", "AKIA ", "password for ", "--token ",
		"curl -u", "Cookie:", "Authorization:", keyMarkerLine("BEGIN"), keyMarkerLine("END") + "\n",
	} {
		for _, size := range []int{32 << 10, 512 << 10} {
			b.Run(fmt.Sprintf("%.12q/%d", unit, size), func(b *testing.B) {
				text := strings.Repeat(unit, size/len(unit))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Redact(text)
				}
				if each := b.Elapsed() / time.Duration(b.N); each > 10*time.Second {
					b.Errorf("one call took %v", each)
				}
			})
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, text := range append(markedSecrets(), ordinaryTexts()...) {
		f.Add(unmark(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		once := Redact(text)
		if twice := Redact(once); twice != once {
			t.Errorf("%q became %q, then %q", text, once, twice)
		}
		body := fakeBody(36)
		if got := Redact(text + " gh" + "p_" + body); strings.Contains(got, body) && !strings.Contains(text, body[:1]) {
			t.Errorf("a token survived in %q", got)
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	text := strings.Repeat("    calc_test.go:13: the sum of the items is -1, want 3\n--- FAIL: TestAdd (0.00s)\n", 360)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Redact(text)
	}
}

// Rules meet where one text runs into another, which byte-wise fuzzing seldom builds.
func TestRedactIsIdempotentOnSplicedTexts(t *testing.T) {
	texts := append(markedSecrets(), ordinaryTexts()...)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var spliced strings.Builder
		for range 4 {
			text := unmark(texts[random.IntN(len(texts))])
			cut := random.IntN(len(text) + 1)
			spliced.WriteString([]string{text, text[:cut], text[cut:]}[random.IntN(3)])
			spliced.WriteString([]string{"", " ", "\n"}[random.IntN(3)])
		}
		if once := Redact(spliced.String()); Redact(once) != once {
			t.Fatalf("%q became %q, then %q", spliced.String(), once, Redact(once))
		}
	}
}

package secrets

import "testing"

func TestOutputThatNamesSecretsIsWithheld(t *testing.T) {
	for given, want := range map[string]string{
		"./.env:1:SALT=x\n./a.go:2:SALT\n":              "./.env:[redacted]\n./a.go:2:SALT\n",
		"My App/ID_RSA:abc\r\n":                         "My App/ID_RSA:[redacted]\r\n",
		"HEAD~1:id_rsa:abc":                             "HEAD~1:id_rsa:[redacted]",
		"/srv/a-b/x.pem-3-abc\n":                        "/srv/a-b/x.pem-[redacted]\n",
		".aws/credentials-key=abc\n":                    ".aws/credentials-[redacted]\n",
		"==> .env <==\nabc\n\n==> a <==\nv1\n":          "==> .env <==\n[redacted]\n==> a <==\nv1\n",
		"diff --git a/.npmrc b/.npmrc\n+abc\ndiff -u a": "diff --git a/.npmrc b/.npmrc\n[redacted]\ndiff -u a",

		"src/credentials/my-file.go:12: boom\n": "",
		".env.example:1:SALT=\n":                "",
		"diff --git a/a b/a\n+see .env\n":       "",
		"12:30:01 loaded .env: ok\n":            "",
	} {
		if want == "" {
			want = given
		}
		if got := (Paths{}).WithholdMatches(Paths{}.WithholdSections(given)); got != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
}

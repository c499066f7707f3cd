package secrets

import "testing"

func TestPathsMatch(t *testing.T) {
	for _, c := range []struct {
		paths             Paths
		name              string
		committed, secret bool
	}{
		{name: "deep/er/.ENV.local", secret: true},
		{name: "keys/Server.PEM", committed: true, secret: true},
		{name: "infra/x.tfstate.backup", secret: true},
		{name: ".env/inside.txt", secret: true},
		{name: "app/.env.example"},
		{name: "id_rsa.pub"},
		{name: "environment.go"},
		{name: "credentials/store.go", committed: true},
		{name: "credentials/store.go", secret: true},
		{name: "credentials.json", committed: true, secret: true},
		{paths: Paths{Secret: Globs{"/private/"}}, name: "Private/a", secret: true},
		{paths: Paths{Secret: Globs{"/private/"}}, name: "src/private/a"},
		{paths: Paths{NotSecret: Globs{"testdata/**"}}, name: "testdata/a.pem"},
	} {
		if _, secret := c.paths.Match(c.name, c.committed); secret != c.secret {
			t.Errorf("%+v: secret is %t", c, secret)
		}
	}
}

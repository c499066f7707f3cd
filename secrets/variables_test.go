package secrets

import (
	"strings"
	"testing"
)

func TestNamesVariable(t *testing.T) {
	for command, want := range map[string]bool{
		"printenv API_TOKEN": true, "echo $DB_PASSWORD": true, `echo "${github_token}"`: true,
		"env | grep -i secret": true, `node -p process.env.STRIPE_KEY`: true,
		"echo $HOME": false, "grep -r token src": false, "for key in a b; do echo $key; done": false,
		"go test | grep PASS": false, "API_TOKEN=x npm test": false,
	} {
		if got := NamesVariable(command); got != want {
			t.Errorf("NamesVariable(%q) = %v", command, got)
		}
	}
}

func TestUsesSecretStore(t *testing.T) {
	for command, want := range map[string]bool{
		"gh secret set X --body v": true, "/usr/bin/kubectl -n prod get secret db": true, "gh auth token": true,
		"gh pr list": false, "echo secret": false,
	} {
		if got := UsesSecretStore(strings.Fields(command)); got != want {
			t.Errorf("UsesSecretStore(%q) = %v", command, got)
		}
	}
}

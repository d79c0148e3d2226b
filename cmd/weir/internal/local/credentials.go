package local

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/host"
)

var lineNumber = regexp.MustCompile(`line \d+`)

// readCredentials reads a map from names to credentials. No path gives an empty one.
func readCredentials(path string) (map[string]host.Credential, error) {
	credentials := map[string]host.Credential{}
	if path == "" {
		return credentials, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&credentials); err != nil {
		// Only the line is taken from the error, which may quote a secret.
		where := strings.TrimSpace(path + " " + lineNumber.FindString(err.Error()))
		return nil, fmt.Errorf("%s: expected YAML or JSON in the form NAME: {origin: URL, header: NAME, value: TEXT}", where)
	}
	for name, credential := range credentials {
		if credentials[name], err = credential.Normalize(); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, name, err)
		}
	}
	return credentials, nil
}

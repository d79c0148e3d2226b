package local

import (
	"bytes"
	"fmt"
	"os"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/host"
)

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
	if decoder.Decode(&credentials) != nil { // its error would quote the file
		return nil, fmt.Errorf("%s must be YAML or JSON in the form NAME: {origin: URL, header: NAME, value: TEXT}", path)
	}
	for name, credential := range credentials {
		if credentials[name], err = credential.Normalize(); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, name, err)
		}
	}
	return credentials, nil
}

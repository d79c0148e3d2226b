package agreement

import (
	"encoding/json"
	"os"
	"path/filepath"
)

const refusalsPath = "tests/agreement/refused.json"

// Refusal is a property of NiFi's that Weir lacks, or some of its values.
type Refusal struct {
	Property string   `json:"property"`
	Values   []string `json:"values,omitempty"`
}

// Refusals has an entry for each type that the oracle has compared with NiFi's.
// They are kept in a file, so that the reference pages need no Java.
type Refusals map[string][]Refusal

// LoadRefusals reads those of the project at root.
func LoadRefusals(root string) (refusals Refusals, _ error) {
	text, err := os.ReadFile(filepath.Join(root, refusalsPath))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &refusals)
	return refusals, err
}

// Save writes them into the project at root.
func (r Refusals) Save(root string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, refusalsPath), append(text, '\n'), 0o644)
}

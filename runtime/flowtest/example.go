package flowtest

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

// DeployExample deploys a reference page's flow, which is in the package's testdata.
func (r *Rig) DeployExample(name string, parameters map[string]string) {
	r.t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(r.t, err)
	r.parameters = parameters
	r.Deploy(string(source))
}

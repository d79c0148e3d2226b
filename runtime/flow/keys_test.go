package flow

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheReferenceNamesEveryKey(t *testing.T) {
	reference, err := os.ReadFile("../../docs/flows.md")
	require.NoError(t, err)
	for _, s := range []*shape{
		flowShape, groupShape, serviceShape, portShape, funnelShape, processorShape, connectionShape, labelShape,
		contextShape, parameterShape, positionShape, grantsShape, scheduleShape, retryShape, pressureShape,
	} {
		for _, key := range s.keys {
			assert.True(t, regexp.MustCompile("`"+key+"`|[{ ]"+key+": ").Match(reference), "%s of %s", key, s.noun)
		}
	}
}

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheAdminTokenIsOfferedOnlyToThisMachine(t *testing.T) {
	t.Setenv("WEIR_TOKEN", "")
	t.Setenv("WEIR_ADMIN_TOKEN", "admin")
	for _, host := range []string{"localhost", "127.0.0.1", "::1"} {
		token, err := new(remote).token(host)
		require.NoError(t, err)
		assert.Equal(t, "admin", token)
	}
	_, err := new(remote).token("localhost.example.com")
	assert.ErrorContains(t, err, "there is no token")
}

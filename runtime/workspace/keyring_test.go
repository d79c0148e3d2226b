package workspace

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAGivenKeySealsWhileTheFilesKeyStillOpens(t *testing.T) {
	const given = "a key from the environment"
	directory := t.TempDir()
	open := func(directory, key string) *keyring {
		ring, err := openKeyring(directory, key)
		require.NoError(t, err)
		return ring
	}
	older, err := open(directory, "").seal("place", "older")
	require.NoError(t, err)
	newer, err := open(directory, given).seal("place", "newer")
	require.NoError(t, err)

	plain, err := open(directory, given).open("place", older)
	require.NoError(t, err)
	assert.Equal(t, "older", plain)
	plain, err = open(t.TempDir(), given).open("place", newer)
	require.NoError(t, err)
	assert.Equal(t, "newer", plain)

	_, err = open(directory, "").open("place", newer)
	require.ErrorContains(t, err, "is missing")
	_, err = open(directory, "").open("place", older[:len(older)-4])
	require.ErrorContains(t, err, "damaged")
}

func TestAKeyFileThatWasPutBackIsNotOverwritten(t *testing.T) {
	ring, err := openKeyring(t.TempDir(), "")
	require.NoError(t, err)
	require.NoError(t, writeKeyFile(ring.file, "the key from the backup"))
	_, err = ring.seal("place", "value")
	require.NoError(t, err)
	lines, err := readKeyFile(ring.file)
	require.NoError(t, err)
	assert.Equal(t, []string{"the key from the backup"}, lines)
}

func TestAShortKeyIsRefused(t *testing.T) {
	_, err := openKeyring(t.TempDir(), "short")
	assert.ErrorContains(t, err, "WEIR_SECRET_KEY: a secret key needs at least 16 characters")
}

package workspace

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

const (
	secretKeyVariable = "WEIR_SECRET_KEY"
	minSecretKey      = 16
	keyIDBytes        = 4
)

// keyring seals values with AES-256-GCM. Its first key seals and any of them
// opens, so that a key can be replaced while older values still need it.
type keyring struct {
	file string

	mu   sync.Mutex
	keys []secretKey
}

type secretKey struct {
	// id is stored with each value, to tell a missing key from a damaged value.
	id     string
	cipher cipher.AEAD
}

func openKeyring(dataDir, given string) (*keyring, error) {
	ring := &keyring{file: filepath.Join(dataDir, keysDirectory, "secret-key")}
	if given = strings.TrimSpace(given); given != "" {
		if err := ring.add(given); err != nil {
			return nil, fmt.Errorf("%s: %w", secretKeyVariable, err)
		}
	}
	return ring, ring.addFile()
}

func (r *keyring) addFile() error {
	lines, err := readKeyFile(r.file)
	for _, line := range lines {
		if err := r.add(line); err != nil {
			return fmt.Errorf("%s: %w", r.file, err)
		}
	}
	return err
}

func (r *keyring) add(text string) error {
	if len(text) < minSecretKey {
		return fmt.Errorf("a secret key needs at least %d characters, and should be random", minSecretKey)
	}
	derived, err := hkdf.Key(sha256.New, []byte(text), nil, "weir sensitive values", keyIDBytes+32)
	if err != nil {
		return err
	}
	block, err := aes.NewCipher(derived[keyIDBytes:])
	if err != nil {
		return err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return err
	}
	r.keys = append(r.keys, secretKey{id: hex.EncodeToString(derived[:keyIDBytes]), cipher: gcm})
	return nil
}

// sealingKey makes a key only when one is first needed, and never over a file
// that was put back meanwhile, so a start without the key harms nothing.
func (r *keyring) sealingKey() (secretKey, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.keys) == 0 {
		if err := r.addFile(); err != nil {
			return secretKey{}, err
		}
	}
	if len(r.keys) == 0 {
		text := rand.Text() + rand.Text()
		if err := writeKeyFile(r.file, text); err != nil {
			return secretKey{}, err
		}
		if err := r.add(text); err != nil {
			return secretKey{}, err
		}
	}
	return r.keys[0], nil
}

// seal returns "KEYID.BASE64", which opens only for the same place.
func (r *keyring) seal(place, plain string) (string, error) {
	key, err := r.sealingKey()
	if err != nil {
		return "", err
	}
	return key.id + "." + base64.RawURLEncoding.EncodeToString(key.cipher.Seal(nil, nil, []byte(plain), []byte(place))), nil
}

func (r *keyring) open(place, sealed string) (string, error) {
	id, encoded, _ := strings.Cut(sealed, ".")
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range r.keys {
		if key.id != id {
			continue
		}
		if data, err := base64.RawURLEncoding.DecodeString(encoded); err == nil {
			if plain, err := key.cipher.Open(nil, nil, data, []byte(place)); err == nil {
				return string(plain), nil
			}
		}
		return "", errors.New("the stored value is damaged or belongs elsewhere; enter it again")
	}
	return "", fmt.Errorf("the secret key %s that sealed this value is missing: put it back in %s of the data directory or in %s "+
		"and restart the server, or enter the value again and save the flow; queued data is kept",
		id, filepath.Join(keysDirectory, filepath.Base(r.file)), secretKeyVariable)
}

// readKeyFile returns the lines of a file, or none if it does not exist.
func readKeyFile(path string) ([]string, error) {
	data, err := os.ReadFile(filepath.Clean(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var lines []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines, err
}

// writeKeyFile creates a file that only its owner can read. It is whole and
// durable on return, since values sealed with a key are about to be.
func writeKeyFile(path, line string) error {
	directory := filepath.Dir(path)
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(directory, ".new-")
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return errors.Join(syncDirectory(directory), syncDirectory(filepath.Dir(directory)))
}

func syncDirectory(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync one
		return nil
	}
	directory, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}

package server

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
)

// certificateCheckInterval is how stale the files' content may be at a handshake.
const certificateCheckInterval = time.Second

// LoadTLS serves the certificate chain and key in two PEM files, and follows
// their changes. While they do not fit together, as halfway through a renewal,
// it goes on with the last pair that did.
func LoadTLS(chainFile, keyFile string, clock clockwork.Clock, logger *slog.Logger) (*tls.Config, error) {
	c := &certificate{chainFile: chainFile, keyFile: keyFile, clock: clock, logger: logger, checked: clock.Now()}
	if _, err := c.load(); err != nil {
		return nil, fmt.Errorf("cannot load the TLS certificate: %w", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: c.get}, nil
}

type certificate struct {
	chainFile, keyFile string
	clock              clockwork.Clock
	logger             *slog.Logger

	mu      sync.Mutex
	checked time.Time
	current *tls.Certificate
	// complaint is the last error, which is logged only once.
	complaint string
}

// get reads the files rather than watch them, which also works where they are
// swapped by a link, and leaves an idle server idle.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clock.Since(c.checked) < certificateCheckInterval {
		return c.current, nil
	}
	c.checked = c.clock.Now()
	switch changed, err := c.load(); {
	case changed:
		c.logger.Info("Loaded a new TLS certificate", "expires", c.current.Leaf.NotAfter)
	case err != nil && err.Error() != c.complaint:
		c.complaint = err.Error()
		c.logger.Error("Keeping the earlier TLS certificate", "error", err)
	}
	return c.current, nil
}

func (c *certificate) load() (changed bool, err error) {
	chain, chainErr := os.ReadFile(c.chainFile)
	key, keyErr := os.ReadFile(c.keyFile)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return false, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return false, err
	}
	changed = c.current == nil || !bytes.Equal(pair.Certificate[0], c.current.Certificate[0])
	c.current, c.complaint = &pair, ""
	return changed, nil
}

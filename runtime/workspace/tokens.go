package workspace

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
)

const (
	adminTokenVariable = "WEIR_ADMIN_TOKEN"
	maxTokens          = 1000
	maxTokenName       = 200
)

// Role is a named set of permissions.
type Role string

// The roles. Only the admin token has RoleOperator.
const (
	RoleViewer   Role = "viewer"
	RoleSender   Role = "sender"
	RoleReceiver Role = "receiver"
	RoleEditor   Role = "editor"
	RoleAdmin    Role = "admin"
	RoleOperator Role = "operator"
)

// TenantRoles lists the roles that a tenant's token can have.
func TenantRoles() []Role { return []Role{RoleViewer, RoleSender, RoleReceiver, RoleEditor, RoleAdmin} }

// TokenRequest asks for a token.
type TokenRequest struct {
	Role Role `json:"role"`
	// Name reminds people what the token is for.
	Name string `json:"name,omitempty"`
	// ExpiresIn is a time such as "30 days". The default is never.
	ExpiresIn string `json:"expiresIn,omitempty"`
	// Ports limits a sender or a receiver to these, each as "flow/port".
	Ports []string `json:"ports,omitempty"`
}

// TokenInfo is everything about a token but its value.
type TokenInfo struct {
	ID      string    `json:"id"`
	Tenant  string    `json:"tenant,omitempty"`
	Role    Role      `json:"role"`
	Name    string    `json:"name,omitempty"`
	Ports   []string  `json:"ports,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

// Label names the token in revisions and logs.
func (t *TokenInfo) Label() string { return cmp.Or(t.Name, t.ID) }

// MayUse reports whether the token's list of ports, if it has one, has this one.
func (t *TokenInfo) MayUse(flow, port string) bool {
	return len(t.Ports) == 0 || slices.ContainsFunc(t.Ports, func(allowed string) bool {
		allowedFlow, allowedPort, _ := strings.Cut(allowed, "/")
		return allowedFlow == flow && allowedPort == port
	})
}

// NewToken is a token with its value, which is shown only this once.
type NewToken struct {
	Token string `json:"token"`
	TokenInfo
}

// tokenHash needs no salt or stretching, since stored tokens are 128 random bits.
type tokenHash [sha256.Size]byte

func (h tokenHash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

func (h *tokenHash) UnmarshalText(text []byte) error {
	if hex.DecodedLen(len(text)) != len(h) {
		return errors.New("a token's hash has the wrong length")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

type tokenRecord struct {
	TokenInfo
	Hash tokenHash `json:"hash"`
}

func newTokenValue() string { return "weir_" + rand.Text() }

// Authenticate finds the token with this value. Callers must not change the result.
func (w *Workspace) Authenticate(value []byte) (*TokenInfo, error) {
	hash := sha256.Sum256(value)
	w.mu.RLock()
	token := w.tokens[hash]
	w.mu.RUnlock()
	if token == nil {
		return nil, ErrUnauthenticated
	}
	if !token.Expires.IsZero() && !w.now().Before(token.Expires) {
		return nil, refuse(ErrUnauthenticated, "the token expired at %s", token.Expires.Format(time.RFC3339))
	}
	return token, nil
}

// CreateToken mints a token and stores its hash.
func (t *Tenant) CreateToken(request TokenRequest) (NewToken, error) {
	info, err := request.describe(t.workspace.now())
	if err != nil {
		return NewToken{}, refuse(engine.ErrInvalid, "%v", err)
	}
	info.ID, info.Tenant = strings.ToLower(rand.Text()[:12]), t.name
	value := newTokenValue()
	record := &tokenRecord{TokenInfo: info, Hash: sha256.Sum256([]byte(value))}
	err = t.change(func() error {
		if len(t.tokens) >= maxTokens {
			return refuse(engine.ErrConflict, "the tenant has the limit of %d tokens; revoke one first", maxTokens)
		}
		if err := t.save(changes{tokenFolder + info.ID: record}); err != nil {
			return err
		}
		t.addToken(record)
		return nil
	})
	return NewToken{Token: value, TokenInfo: info}, err
}

func (r TokenRequest) describe(now time.Time) (TokenInfo, error) {
	info := TokenInfo{Role: Role(strings.ToLower(string(r.Role))), Name: r.Name, Ports: r.Ports, Created: now}
	switch {
	case !slices.Contains(TenantRoles(), info.Role):
		return info, fmt.Errorf("%q is not a role; choose one of %v", r.Role, TenantRoles())
	case len(r.Name) > maxTokenName:
		return info, fmt.Errorf("a token's name may have at most %d bytes", maxTokenName)
	case r.Ports != nil && info.Role != RoleSender && info.Role != RoleReceiver:
		return info, errors.New("only a sender or a receiver can be limited to ports")
	case r.Ports != nil && len(r.Ports) == 0:
		return info, errors.New("the list of ports is empty; leave it out to allow every port")
	}
	for _, port := range r.Ports {
		if flow, name, _ := strings.Cut(port, "/"); flow == "" || name == "" {
			return info, fmt.Errorf(`write the port %q as "flow/port"`, port)
		}
	}
	if r.ExpiresIn != "" {
		lifetime, err := units.ParseDuration(r.ExpiresIn)
		if err != nil {
			return info, fmt.Errorf("expiresIn: %w", err)
		}
		info.Expires = now.Add(lifetime)
	}
	return info, nil
}

func (t *Tenant) addToken(record *tokenRecord) {
	t.mu.Lock()
	t.tokens[record.ID] = record
	t.mu.Unlock()
	t.workspace.mu.Lock()
	t.workspace.tokens[record.Hash] = &record.TokenInfo
	t.workspace.mu.Unlock()
}

// Tokens lists the tenant's tokens, oldest first.
func (t *Tenant) Tokens() []TokenInfo {
	t.mu.RLock()
	defer t.mu.RUnlock()
	tokens := make([]TokenInfo, 0, len(t.tokens))
	for _, record := range valuesByKey(t.tokens) {
		tokens = append(tokens, record.TokenInfo)
	}
	slices.SortStableFunc(tokens, func(a, b TokenInfo) int { return a.Created.Compare(b.Created) })
	return tokens
}

// Token describes one of the tenant's tokens.
func (t *Tenant) Token(id string) (TokenInfo, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if record := t.tokens[id]; record != nil {
		return record.TokenInfo, nil
	}
	return TokenInfo{}, notFound("token", id)
}

// RevokeToken deletes a token, which fails from the next request on.
func (t *Tenant) RevokeToken(id string) error {
	return t.change(func() error {
		record := t.tokens[id]
		if record == nil {
			return notFound("token", id)
		}
		if err := t.save(changes{tokenFolder + id: nil}); err != nil {
			return err
		}
		t.mu.Lock()
		delete(t.tokens, id)
		t.mu.Unlock()
		t.workspace.mu.Lock()
		delete(t.workspace.tokens, record.Hash)
		t.workspace.mu.Unlock()
		return nil
	})
}

// AdminToken is the operator's token and where it came from.
type AdminToken struct {
	Value string
	// File is empty if Options gave the value.
	File string
	// Generated is true on the start that wrote File.
	Generated bool
}

// AdminTokenFile is where a data directory keeps its generated admin token.
func AdminTokenFile(dataDir string) string {
	return filepath.Join(dataDir, keysDirectory, "admin-token")
}

// AdminToken returns the operator's token.
func (w *Workspace) AdminToken() AdminToken { return w.adminToken }

func (w *Workspace) openAdminToken() error {
	token := AdminToken{Value: strings.TrimSpace(w.options.AdminToken)}
	if token.Value == "" {
		token.File = AdminTokenFile(w.runtime.Settings.DataDir)
		lines, err := readKeyFile(token.File)
		if err != nil {
			return err
		}
		if token.Generated = len(lines) == 0; token.Generated {
			lines = []string{newTokenValue()}
			if err := writeKeyFile(token.File, lines[0]); err != nil {
				return err
			}
		}
		token.Value = lines[0]
	}
	w.adminToken = token
	w.tokens[sha256.Sum256([]byte(token.Value))] = &TokenInfo{ID: string(RoleOperator), Role: RoleOperator}
	return nil
}

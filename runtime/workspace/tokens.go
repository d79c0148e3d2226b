package workspace

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
)

const (
	adminTokenVariable = "WEIR_ADMIN_TOKEN"
	// ClientSecretVariable holds the server's secret at its OIDC provider.
	ClientSecretVariable = "WEIR_OIDC_CLIENT_SECRET"
	tokenPrefix          = "weir_"
	maxTokens            = 1000
	maxTokenName         = 200
	maxTokenPorts        = 100
)

var tokenPattern = regexp.MustCompile(tokenPrefix + "[A-Z2-7]{8,}")

// Role is a named set of permissions.
type Role string

// The roles. Only the admin token and a sign-in link give RoleOperator.
const (
	RoleViewer   Role = "viewer"
	RoleSender   Role = "sender"
	RoleReceiver Role = "receiver"
	RoleData     Role = "data"
	RoleEditor   Role = "editor"
	RoleAdmin    Role = "admin"
	RoleOperator Role = "operator"
)

// TenantRoles lists the roles that a tenant's token can have.
func TenantRoles() []Role {
	return []Role{RoleViewer, RoleSender, RoleReceiver, RoleData, RoleEditor, RoleAdmin}
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Role Role `json:"role"`
	// Name reminds people what the token is for.
	Name string `json:"name,omitempty"`
	// ExpiresIn is a time such as "30 days". The default is never.
	ExpiresIn string `json:"expiresIn,omitempty"`
	// Ports limits a sender or a receiver to these, each as "flow/port". The role data needs some.
	Ports []string `json:"ports,omitempty"`
}

// TokenInfo is everything about a token but its value.
type TokenInfo struct {
	ID     string   `json:"id"`
	Tenant string   `json:"tenant,omitempty"`
	Role   Role     `json:"role"`
	Name   string   `json:"name,omitempty"`
	Ports  []string `json:"ports,omitempty"`
	// Subject is set if the token is a session: who the OIDC provider says signed in.
	Subject string    `json:"subject,omitempty"`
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
	// Member is the entry under which a session began.
	Member *Member `json:"member,omitempty"`
}

func newTokenValue() string { return tokenPrefix + rand.Text() }

// bearer is a token with its tenant, which is nil for the operator.
type bearer struct {
	token *TokenInfo
	owner *Tenant
}

// Authenticate finds the token with this value, which callers must not change,
// and its tenant. It refuses one of a tenant that is suspended.
func (w *Workspace) Authenticate(value []byte) (*TokenInfo, *Tenant, error) {
	hash := sha256.Sum256(value)
	w.mu.RLock()
	found := w.tokens[hash]
	w.mu.RUnlock()
	switch {
	case found.token == nil, found.owner == nil && w.hasExpired(found.token):
		return nil, nil, ErrUnauthenticated
	case found.owner != nil:
		return found.token, found.owner, found.owner.checkUse(found.token)
	}
	return found.token, nil, nil
}

func (t *Tenant) checkUse(token *TokenInfo) error {
	if t.workspace.hasExpired(token) {
		return refuse(ErrUnauthenticated, "the token expired at %s", token.Expires.Format(time.RFC3339))
	}
	return t.CheckActive()
}

// Recheck says whether Authenticate would still accept a token that it gave.
func (t *Tenant) Recheck(token *TokenInfo) error {
	if _, err := t.Token(token.ID); err != nil {
		return ErrUnauthenticated
	}
	return t.checkUse(token)
}

func (w *Workspace) hasExpired(token *TokenInfo) bool {
	return !token.Expires.IsZero() && !w.now().Before(token.Expires)
}

// CreateToken mints a token and stores its hash.
func (t *Tenant) CreateToken(request TokenRequest) (token NewToken, err error) {
	info, err := request.describe(t.workspace.now())
	if err != nil {
		return token, refuse(engine.ErrInvalid, "%v", err)
	}
	err = t.changeAccess(func() error {
		token, err = t.mint(&tokenRecord{TokenInfo: info}, nil)
		return err
	})
	return token, err
}

// mint gives a record its value and stores it in place of the replaced ones.
// Expired sessions go too, and so do other expired tokens if there is no room.
func (t *Tenant) mint(record *tokenRecord, replaced []*tokenRecord) (NewToken, error) {
	gone := t.tokensWhere(func(token *tokenRecord) bool {
		return slices.Contains(replaced, token) || t.workspace.hasExpired(&token.TokenInfo) && (token.Member != nil || len(t.tokens) >= maxTokens)
	})
	if len(t.tokens)-len(gone) >= maxTokens {
		return NewToken{}, refuse(engine.ErrConflict, "the tenant has the limit of %d tokens; revoke one first", maxTokens)
	}
	value := newTokenValue()
	record.ID, record.Tenant, record.Hash = strings.ToLower(rand.Text()[:12]), t.name, sha256.Sum256([]byte(value))
	return NewToken{Token: value, TokenInfo: record.TokenInfo}, t.replaceTokens(gone, record, changes{})
}

func (r TokenRequest) describe(now time.Time) (TokenInfo, error) {
	info := TokenInfo{Role: Role(strings.ToLower(string(r.Role))), Name: r.Name, Ports: r.Ports, Created: now}
	switch {
	case !slices.Contains(TenantRoles(), info.Role):
		return info, fmt.Errorf("%q is not a role; choose one of %v", r.Role, TenantRoles())
	case len(r.Name) > maxTokenName:
		return info, fmt.Errorf("a token's name may have at most %d bytes", maxTokenName)
	case info.Role == RoleData && len(r.Ports) == 0:
		return info, errors.New(`the role data needs a list of ports, each as "flow/port"`)
	case r.Ports != nil && !slices.Contains([]Role{RoleSender, RoleReceiver, RoleData}, info.Role):
		return info, errors.New("only the roles sender, receiver and data can be limited to ports")
	case len(r.Ports) > maxTokenPorts:
		return info, fmt.Errorf("a token may name at most %d ports", maxTokenPorts)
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
		if lifetime <= 0 {
			return info, errors.New("expiresIn: it must be above zero; leave it out for a token that lasts")
		}
		info.Expires = now.Add(lifetime)
	}
	return info, nil
}

// replaceTokens deletes some tokens and adds one, unless nil, along with the documents.
func (t *Tenant) replaceTokens(gone []*tokenRecord, added *tokenRecord, documents changes) error {
	for _, record := range gone {
		documents[tokenFolder+record.ID] = nil
	}
	if added != nil {
		documents[tokenFolder+added.ID] = added
	}
	if err := t.save(documents); err != nil {
		return err
	}
	t.indexTokens(gone, added)
	return nil
}

func (t *Tenant) indexTokens(gone []*tokenRecord, added *tokenRecord) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.workspace.mu.Lock()
	defer t.workspace.mu.Unlock()
	for _, record := range gone {
		delete(t.tokens, record.ID)
		delete(t.workspace.tokens, record.Hash)
	}
	if added != nil {
		t.tokens[added.ID], t.workspace.tokens[added.Hash] = added, bearer{&added.TokenInfo, t}
	}
}

// tokensWhere lists the oldest first.
func (t *Tenant) tokensWhere(matches func(*tokenRecord) bool) []*tokenRecord {
	t.mu.RLock()
	defer t.mu.RUnlock()
	records := slices.DeleteFunc(valuesByKey(t.tokens), func(record *tokenRecord) bool { return !matches(record) })
	slices.SortStableFunc(records, func(a, b *tokenRecord) int { return a.Created.Compare(b.Created) })
	return records
}

// Tokens lists the tenant's tokens, oldest first.
func (t *Tenant) Tokens() []TokenInfo {
	tokens := []TokenInfo{}
	for _, record := range t.tokensWhere(func(*tokenRecord) bool { return true }) {
		tokens = append(tokens, record.TokenInfo)
	}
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
	return t.changeAccess(func() error {
		record := t.tokens[id]
		if record == nil {
			return notFound("token", id)
		}
		return t.replaceTokens([]*tokenRecord{record}, nil, changes{})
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
	w.tokens[sha256.Sum256([]byte(token.Value))] = bearer{token: &TokenInfo{ID: string(RoleOperator), Role: RoleOperator}}
	return nil
}

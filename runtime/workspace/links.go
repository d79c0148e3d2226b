package workspace

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"strings"
	"time"
)

// LinkTime is how long a sign-in link can be used.
const LinkTime = 15 * time.Minute

// NewLink makes a code that signs the operator in once. It stands in for the
// admin token, which must not be left in a browser's history.
func (w *Workspace) NewLink() string {
	code := rand.Text()
	w.links.Store(sha256.Sum256([]byte(code)), w.now().Add(LinkTime))
	return code
}

// RedeemLink begins a session of the operator, which a restart ends.
func (w *Workspace) RedeemLink(code string, lifetime time.Duration) (NewToken, error) {
	now := w.now()
	if deadline, known := w.links.LoadAndDelete(sha256.Sum256([]byte(code))); !known || !now.Before(deadline.(time.Time)) {
		return NewToken{}, refuse(ErrUnauthenticated, "the sign-in link has been used or has expired; sign in with a token, or restart the server for a new link")
	}
	token := NewToken{Token: newTokenValue(), TokenInfo: TokenInfo{
		ID: strings.ToLower(rand.Text()[:12]), Role: RoleOperator, Name: string(RoleOperator), Subject: "sign-in link", Created: now, Expires: now.Add(lifetime),
	}}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tokens[sha256.Sum256([]byte(token.Token))] = bearer{token: new(token.TokenInfo)}
	return token, nil
}

// EndLinkSession ends a session that RedeemLink began, given as Authenticate gave it.
func (w *Workspace) EndLinkSession(token *TokenInfo) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.tokens, func(_ tokenHash, found bearer) bool { return found.token == token })
}

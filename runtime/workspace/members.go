package workspace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/engine"
)

const (
	maxMembers = 500
	// maxSessions is how many a person has in a tenant before the oldest ends.
	maxSessions = 10
)

// memberRoles has the weakest first.
var memberRoles = []Role{RoleViewer, RoleEditor, RoleAdmin}

// Member gives a role to everyone whose ID token has a value in a claim.
type Member struct {
	// Claim is one such as "email", "sub" or "groups".
	Claim string `json:"claim"`
	Value string `json:"value"`
	Role  Role   `json:"role"`
}

// Identity is someone for whom the OIDC provider has vouched.
type Identity struct {
	Subject string
	Claims  map[string]any
}

// claim leaves out an email address that the provider has not verified, since
// many let a user type any.
func (i Identity) claim(name string) []any {
	if verified := i.Claims["email_verified"]; name == "email" && verified != true && verified != "true" {
		return nil
	}
	if list, isList := i.Claims[name].([]any); isList {
		return list
	}
	return []any{i.Claims[name]}
}

func (i Identity) is(member Member) bool {
	return slices.ContainsFunc(i.claim(member.Claim), func(value any) bool {
		text, _ := value.(string)
		// Only ASCII is folded: Unicode would take the Kelvin sign for a k.
		return text == member.Value || member.Claim == "email" && len(text) == len(member.Value) && strings.EqualFold(text, member.Value)
	})
}

// Name is the verified email address, or else the subject.
func (i Identity) Name() string {
	var email string
	if values := i.claim("email"); len(values) == 1 {
		email, _ = values[0].(string)
	}
	return cmp.Or(email, i.Subject)
}

// Members lists who may sign in to the tenant.
func (t *Tenant) Members() []Member {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return append([]Member{}, t.members...)
}

// SetMembers replaces the list, and ends the sessions that began under an entry
// which is gone.
func (t *Tenant) SetMembers(members []Member) error {
	if members == nil || len(members) > maxMembers {
		return refuse(engine.ErrInvalid, "give a list of up to %d members", maxMembers)
	}
	for i := range members {
		member := &members[i]
		if member.Role = Role(strings.ToLower(string(member.Role))); !slices.Contains(memberRoles, member.Role) {
			return refuse(engine.ErrInvalid, "%q is not a member's role; choose one of %v", member.Role, memberRoles)
		}
		if member.Claim == "" || member.Value == "" {
			return refuse(engine.ErrInvalid, `a member needs a claim, such as "email", and its value`)
		}
	}
	return t.changeAccess(func() error {
		ended := t.tokensWhere(func(token *tokenRecord) bool { return token.Member != nil && !slices.Contains(members, *token.Member) })
		if err := t.replaceTokens(ended, nil, changes{membersDocument: members}); err != nil {
			return err
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.members = members
		return nil
	})
}

// SignIn gives a member a token with the strongest role that any entry allows.
// Others cannot tell whether the tenant exists.
func (w *Workspace) SignIn(tenant string, identity Identity, lifetime time.Duration) (token NewToken, err error) {
	stranger := refuse(ErrNoMember, "%s is not a member of tenant %q", identity.Name(), tenant)
	t, err := w.Tenant(tenant)
	if err != nil {
		return token, stranger
	}
	err = t.changeAccess(func() error {
		matches := slices.DeleteFunc(t.Members(), func(member Member) bool { return !identity.is(member) })
		if len(matches) == 0 {
			return stranger
		}
		if err := t.CheckActive(); err != nil {
			return err
		}
		member := slices.MaxFunc(matches, func(a, b Member) int { return slices.Index(memberRoles, a.Role) - slices.Index(memberRoles, b.Role) })
		if err := t.AdmitChange(member.Role); err != nil {
			return err
		}
		now := w.now()
		own := t.tokensWhere(func(token *tokenRecord) bool { return token.Subject == identity.Subject })
		info := TokenInfo{Role: member.Role, Name: identity.Name(), Subject: identity.Subject, Created: now, Expires: now.Add(lifetime)}
		token, err = t.mint(&tokenRecord{TokenInfo: info, Member: &member}, own[:max(len(own)+1-maxSessions, 0)])
		return err
	})
	return token, err
}

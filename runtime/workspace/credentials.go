package workspace

import (
	"context"
	"maps"
	"time"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

const maxCredentials = 100

// CredentialInfo is everything about a credential but its value.
type CredentialInfo struct {
	Name   string    `json:"name"`
	Origin string    `json:"origin"`
	Header string    `json:"header"`
	Saved  time.Time `json:"saved"`
}

type credentialRecord struct {
	CredentialInfo
	Sealed string `json:"sealed"`
}

// credentialPlace binds a value to its origin. No flow's name is empty, so no
// flow can open it as a value of its own.
func (t *Tenant) credentialPlace(info CredentialInfo) string {
	return t.name + "\x00\x00" + info.Name + "\x00" + info.Origin
}

// PutCredential seals a credential and restarts the tenant's components with it.
func (t *Tenant) PutCredential(ctx context.Context, name string, credential host.Credential) (info CredentialInfo, created bool, err error) {
	if err := checkName("credential", name); err != nil {
		return info, false, err
	}
	if credential, err = credential.Normalize(); err == nil {
		err = host.Policy{Grants: t.settings().Grants.Grants}.Check(flow.Grants{HTTP: []string{credential.Endpoint()}})
	}
	if err != nil {
		return info, false, refuse(engine.ErrInvalid, "%v", err)
	}
	info = CredentialInfo{Name: name, Origin: credential.Origin, Header: credential.Header, Saved: t.workspace.now()}
	sealed, err := t.workspace.keys.seal(t.credentialPlace(info), credential.Value)
	if err != nil {
		return info, false, err
	}
	err = t.changeRecord(ctx, func(record *tenantRecord) error {
		next := map[string]credentialRecord{}
		maps.Copy(next, record.Credentials)
		if next[name] = (credentialRecord{info, sealed}); len(next) > maxCredentials {
			return refuse(engine.ErrConflict, "the tenant has the limit of %d credentials; delete one first", maxCredentials)
		}
		created, record.Credentials = len(next) > len(record.Credentials), next
		return nil
	})
	return info, created, err
}

// DeleteCredential works even on one in use, whose components become invalid.
func (t *Tenant) DeleteCredential(ctx context.Context, name string) error {
	return t.changeRecord(ctx, func(record *tenantRecord) error {
		if _, exists := record.Credentials[name]; !exists {
			return notFound("credential", name)
		}
		record.Credentials = maps.Clone(record.Credentials)
		delete(record.Credentials, name)
		return nil
	})
}

// Credentials lists the tenant's by name.
func (t *Tenant) Credentials() []CredentialInfo {
	list := []CredentialInfo{}
	for _, record := range valuesByKey(t.settings().Credentials) {
		list = append(list, record.CredentialInfo)
	}
	return list
}

// openCredentials leaves out one whose key is lost, which costs only its users.
func (t *Tenant) openCredentials() map[string]host.Credential {
	opened := map[string]host.Credential{}
	for name, record := range t.settings().Credentials {
		if value, err := t.workspace.keys.open(t.credentialPlace(record.CredentialInfo), record.Sealed); err != nil {
			t.logger.Error("Cannot open a credential", "credential", name, "error", err)
		} else {
			opened[name] = host.Credential{Origin: record.Origin, Header: record.Header, Value: value}
		}
	}
	return opened
}

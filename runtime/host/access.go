package host

import (
	"errors"
	"net/http"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
)

// Policy is the most that any component of a tenant may reach.
type Policy struct {
	// Home is the absolute directory that relative paths start from. The
	// tenant may use all of it.
	Home string
	// Grants lists what the tenant may reach beyond Home.
	Grants flow.Grants
	// Credentials are normalized, and keyed by the names that flows grant. An
	// operator's nil means that they are not known, as when a flow is validated.
	Credentials map[string]Credential
	// Operator lifts the tenant's limits, for a flow run by whoever owns the
	// process. Each component is still held to its own grants.
	Operator bool
	// Forbidden lists directories that nothing may reach, whatever is granted:
	// the store and the cache of compiled code. Home is exempt from one that
	// contains it, so the directory of all tenants' homes can be listed.
	Forbidden []string
	// Simulation, if set, takes the place of the network.
	Simulation Simulation
}

// Simulation is the network of a test or a rehearsal.
type Simulation interface {
	// RoundTrip answers the HTTP requests that the grants allow.
	RoundTrip(*http.Request) (*http.Response, error)
	// Refuse gives the error for any other connection.
	Refuse(endpoint string) error
}

// Access is what one component may reach: its grants, within its tenant's policy.
type Access struct {
	Policy Policy
	Grants flow.Grants
	// Disk, if set, counts what is written in the tenant's home.
	Disk Disk
}

// Check reports each grant that is malformed or gives more than the tenant
// has, one to a line.
func (p Policy) Check(grants flow.Grants) error {
	var problems []error
	for _, path := range grants.Files {
		resolved, err := p.realPath(path)
		if err == nil {
			_, err = p.boundary(path, resolved)
		}
		problems = append(problems, err)
	}
	for _, text := range grants.Sockets {
		problems = append(problems, p.checkPattern("sockets", text, p.Grants.Sockets))
	}
	for _, text := range grants.HTTP {
		problems = append(problems, p.checkPattern("http", text, p.Grants.HTTP))
	}
	for _, text := range grants.Listen {
		problems = append(problems, p.checkListen(text))
	}
	return errors.Join(append(problems, p.checkCredentials(grants.Credentials))...)
}

func (p Policy) checkPattern(kind, text string, tenantHas []string) error {
	wanted, err := parsePattern(text)
	if err != nil {
		return err
	}
	if p.Operator || slices.ContainsFunc(parsePatterns(tenantHas), wanted.within) {
		return nil
	}
	return Errorf(hostabi.Denied, "the %s grant %q is more than the tenant has", kind, text)
}

package host

import "github.com/weirflow/weir/runtime/flow"

// Policy is the most that any component of a tenant may reach.
type Policy struct {
	// Home is the absolute directory that relative paths start from. The
	// tenant may use all of it.
	Home string
	// Grants lists what the tenant may reach beyond Home.
	Grants flow.Grants
	// Operator lifts the tenant's limits, for a flow run by whoever owns the
	// process. Each component is still held to its own grants.
	Operator bool
	// Forbidden lists directories that nothing may reach, whatever is granted:
	// the store and the cache of compiled code.
	Forbidden []string
}

// Access is what one component may reach: its grants, within its tenant's policy.
type Access struct {
	Policy Policy
	Grants flow.Grants
}

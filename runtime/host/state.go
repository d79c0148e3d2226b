package host

// State is what a native service stores. It counts toward the tenant's disk
// quota, and goes when the service is removed from its flow.
type State interface {
	// Each visits what has been committed.
	Each(visit func(key, value string) error) error
	// Get reads a value as a call's session sees it. The bytes must not be changed.
	Get(call Call, key string) (value []byte, found bool)
	// Change lets a trigger make changes that commit with its session. Keeping
	// the sessions of different components apart is left to the service, which
	// must call this before it takes a lock.
	Change(call Call) StateChanges
}

// StateChanges is a session's changes to a [State]. Its methods end the guest's
// call as those of a [Call] do.
type StateChanges interface {
	Set(key string, value []byte)
	Delete(key string)
}

// Committer is a value of [Call.Local] that is told, before it is closed, that
// its session has committed.
type Committer interface {
	Committed()
}

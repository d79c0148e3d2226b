// Package limits shows that Weir's limits hold. It sets misbehaving modules,
// data and requests on one real server, which it starts on loopback under a
// memory cap. It runs on Linux, where a process's memory can be capped and read.
package limits

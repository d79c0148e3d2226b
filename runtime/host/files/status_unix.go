//go:build unix

package files

import "syscall"

func (s status) inode() uint64 { return s.Sys().(*syscall.Stat_t).Ino }

func (s status) owners() (owner, group string) {
	system := s.Sys().(*syscall.Stat_t)
	return users.nameOf(system.Uid), groups.nameOf(system.Gid)
}

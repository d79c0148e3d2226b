package sandbox

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"
)

// The sandbox has its own WASI preview 1, because all that guests get of it is
// clocks, randomness and captured output. Nothing here touches a file.
const wasiModule = "wasi_snapshot_preview1"

type errno uint64

const (
	errnoSuccess      errno = 0
	errnoBadFile      errno = 8
	errnoInvalid      errno = 28
	errnoNotSupported errno = 58
)

const (
	stdin = iota
	stdout
	stderr
)

const (
	clockWall = iota
	clockMonotonic
	clockProcessCPU
	clockThreadCPU
)

// maxVectors bounds the buffers of one write and the events of one poll.
const maxVectors = 1024

var littleEndian = binary.LittleEndian

type wasiFunction func(in *instance, s []uint64) errno

func wasiFunctions() map[string]offer {
	all := map[string]offer{"proc_exit": {signatureOf("i", ""), func(in *instance, s []uint64) {
		in.caller.raise(TrapExit, fmt.Sprintf("the module exited with code %d", int32(s[0])))
	}}}
	add := func(name, params string, function wasiFunction) {
		all[name] = offer{signatureOf(params, "i"), func(in *instance, s []uint64) {
			in.spend(workPerCall)
			s[0] = uint64(function(in, s))
		}}
	}
	always := func(result errno) wasiFunction { return func(*instance, []uint64) errno { return result } }

	add("args_get", "ii", always(errnoSuccess))
	add("args_sizes_get", "ii", wasiArgumentSizes)
	add("environ_get", "ii", wasiEnvironment)
	add("environ_sizes_get", "ii", wasiEnvironmentSizes)
	add("clock_res_get", "ii", wasiClockResolution)
	add("clock_time_get", "iIi", wasiClockTime)
	add("random_get", "b", wasiRandom)
	add("poll_oneoff", "iiii", wasiPoll)
	add("sched_yield", "", always(errnoSuccess))
	add("fd_fdstat_get", "ii", wasiDescriptorStatus)
	add("fd_read", "iiii", wasiRead)
	add("fd_write", "iiii", wasiWrite)
	add("proc_raise", "i", always(errnoNotSupported))
	// Each of these starts from a descriptor, and there are none to give.
	for name, params := range map[string]string{
		"fd_advise": "iIIi", "fd_allocate": "iII", "fd_close": "i", "fd_datasync": "i",
		"fd_fdstat_set_flags": "ii", "fd_fdstat_set_rights": "iII", "fd_filestat_get": "ii",
		"fd_filestat_set_size": "iI", "fd_filestat_set_times": "iIIi", "fd_pread": "iiiIi",
		"fd_prestat_get": "ii", "fd_prestat_dir_name": "ib", "fd_pwrite": "iiiIi", "fd_readdir": "ibIi",
		"fd_renumber": "ii", "fd_seek": "iIii", "fd_sync": "i", "fd_tell": "ii",
		"path_create_directory": "ib", "path_filestat_get": "iibi", "path_filestat_set_times": "iibIIi",
		"path_link": "iibib", "path_open": "iibiIIii", "path_readlink": "ibbi", "path_remove_directory": "ib",
		"path_rename": "ibib", "path_symlink": "bib", "path_unlink_file": "ib",
		"sock_accept": "iii", "sock_recv": "iiiiii", "sock_send": "iiiii", "sock_shutdown": "ii",
	} {
		add(name, params, always(errnoBadFile))
	}
	return all
}

func wasiArgumentSizes(in *instance, s []uint64) errno {
	in.memory.putU32(s[0], 0)
	in.memory.putU32(s[1], 0)
	return errnoSuccess
}

// onlyVariable makes a Go guest's collector work harder before the limit is
// near, which it cannot otherwise know of.
func (in *instance) onlyVariable() string {
	return "GOMEMLIMIT=" + strconv.Itoa(len(in.memory.reservation)/4*3) + "\x00"
}

func wasiEnvironmentSizes(in *instance, s []uint64) errno {
	in.memory.putU32(s[0], 1)
	in.memory.putU32(s[1], len(in.onlyVariable()))
	return errnoSuccess
}

func wasiEnvironment(in *instance, s []uint64) errno {
	variable := in.onlyVariable()
	copy(in.memory.span(s[1], uint64(len(variable))), variable)
	in.memory.putU32(s[0], int(int32(s[1])))
	return errnoSuccess
}

// clock returns the nanoseconds on one of the guest's clocks.
func (in *instance) clock(id uint32) (nanoseconds int64, known bool) {
	switch id {
	case clockWall:
		return in.caller.sandbox.config.Now().UnixNano(), true
	case clockMonotonic, clockProcessCPU, clockThreadCPU:
		return int64(monotonic()-in.madeAt) + 1, true // Go takes zero for a broken clock
	}
	return 0, false
}

func wasiClockResolution(in *instance, s []uint64) errno {
	if _, known := in.clock(uint32(s[0])); !known {
		return errnoInvalid
	}
	in.memory.putU64(s[1], int64(time.Microsecond))
	return errnoSuccess
}

func wasiClockTime(in *instance, s []uint64) errno {
	now, known := in.clock(uint32(s[0]))
	if !known {
		return errnoInvalid
	}
	in.memory.putU64(s[2], now)
	return errnoSuccess
}

func wasiRandom(in *instance, s []uint64) errno {
	for rest := in.memory.view(s[0], s[1]); len(rest) > 0; {
		n, _ := rand.Read(rest[:min(len(rest), workSlice)]) // it never fails
		rest = rest[n:]
		in.spend(n)
	}
	return errnoSuccess
}

func wasiDescriptorStatus(in *instance, s []uint64) errno {
	if uint32(s[0]) > stderr {
		return errnoBadFile
	}
	// C libraries flush each line to a character device, and no instance lives
	// to flush at exit.
	const statusSize, characterDevice, readAndWrite = 24, 2, 1<<1 | 1<<6
	status := in.memory.span(s[1], statusSize)
	clear(status)
	status[0], status[8] = characterDevice, readAndWrite
	return errnoSuccess
}

func wasiRead(in *instance, s []uint64) errno {
	if uint32(s[0]) != stdin {
		return errnoBadFile
	}
	in.memory.putU32(s[3], 0)
	return errnoSuccess
}

func wasiWrite(in *instance, s []uint64) errno {
	descriptor, count := uint32(s[0]), uint64(uint32(s[2]))
	if descriptor != stdout && descriptor != stderr {
		return errnoBadFile
	}
	if count > maxVectors {
		return errnoInvalid
	}
	const vectorSize = 8
	written := 0
	for vectors := in.memory.span(s[1], count*vectorSize); len(vectors) > 0; vectors = vectors[vectorSize:] {
		data := in.memory.view(uint64(littleEndian.Uint32(vectors)), uint64(littleEndian.Uint32(vectors[4:])))
		if len(data) > math.MaxInt32-written {
			break
		}
		in.outputs[descriptor-stdout].write(data)
		written += len(data)
		in.spend(min(len(data), workSlice))
	}
	in.memory.putU32(s[3], written)
	return errnoSuccess
}

// wasiPoll sleeps until the first subscription is due, and reports that one.
func wasiPoll(in *instance, s []uint64) errno {
	const subscriptionSize, eventSize = 48, 32
	count := uint64(uint32(s[2]))
	if count == 0 || count > maxVectors {
		return errnoInvalid
	}
	var (
		event    [eventSize]byte
		shortest time.Duration
	)
	subscriptions := in.memory.span(s[0], count*subscriptionSize)
	for i := 0; i < len(subscriptions); i += subscriptionSize {
		subscription := subscriptions[i:]
		if wait, result := in.dueIn(subscription); i == 0 || wait < shortest {
			shortest = wait
			copy(event[:8], subscription) // the guest's own tag
			littleEndian.PutUint16(event[8:], uint16(result))
			event[10] = subscription[8] // its kind
		}
	}
	in.spend(len(subscriptions))
	if shortest > 0 {
		in.caller.sleep(shortest)
	}
	copy(in.memory.span(s[1], eventSize), event[:])
	in.memory.putU32(s[3], 1)
	return errnoSuccess
}

func (in *instance) dueIn(subscription []byte) (time.Duration, errno) {
	const kindClock, flagAbsolute = 0, 1
	subject := littleEndian.Uint32(subscription[16:]) // a clock or a descriptor
	if subscription[8] != kindClock {
		if subject > stderr {
			return 0, errnoBadFile
		}
		return 0, errnoSuccess
	}
	now, known := in.clock(subject)
	if !known {
		return 0, errnoInvalid
	}
	timeout := int64(min(littleEndian.Uint64(subscription[24:]), math.MaxInt64))
	if subscription[40]&flagAbsolute != 0 {
		timeout -= now
	}
	return time.Duration(timeout), errnoSuccess
}

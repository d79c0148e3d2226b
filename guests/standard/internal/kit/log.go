package kit

import (
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// LogLevels are the values of a property that chooses a level. They start with
// the names of hostabi's levels, in their order.
var LogLevels = []string{"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "NONE"}

// LogAt logs at one of the LogLevels.
func LogAt(level, message string) {
	if level != "NONE" {
		sdk.Context{}.Log(min(hostabi.Level(slices.Index(LogLevels, level)), hostabi.LevelError), message)
	}
}

// Package logging has the processors that write to the log.
package logging

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	logLevel  = "Log Level"
	logPrefix = "Log Prefix"
)

// levelNames is indexed by hostabi.Level.
var levelNames = []string{"trace", "debug", "info", "warn", "error"}

var passesOn = []sdk.Relationship{{Name: sdk.Success, Description: "Every FlowFile, unchanged."}}

// Components lists the package's processors.
func Components() []sdk.Component { return []sdk.Component{logAttribute(), logMessage()} }

func parseLevel(text string) (hostabi.Level, error) {
	level := slices.Index(levelNames, strings.ToLower(strings.TrimSpace(text)))
	if level < 0 {
		return hostabi.LevelInfo, errors.New(logLevel + ": " + strconv.Quote(text) + " is not one of " + strings.Join(levelNames, ", "))
	}
	return hostabi.Level(level), nil
}

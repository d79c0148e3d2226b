package kit

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
)

// CheckHeaderName checks a user-named property that stands for an HTTP header.
func CheckHeaderName(name string) error {
	if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }) {
		return errors.New("there is no property " + strconv.Quote(name) + ", and it cannot be the name of a header")
	}
	return nil
}

// MatchingAttributes gives, in order, the names that a pattern matches as a whole, and all attributes.
func MatchingAttributes(file sdk.FlowFile, pattern string) (names []string, attributes map[string]string, err error) {
	attributes = file.Attributes()
	names, err = Matching(pattern, slices.Sorted(maps.Keys(attributes)), true)
	return names, attributes, err
}

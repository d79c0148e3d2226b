// Package agreement holds, in cases/, the test cases on which Weir agrees with
// Apache NiFi. Its tests run them through Weir, and oracle/ through NiFi too.
package agreement

import (
	"strings"

	"github.com/weirflow/weir/runtime/flowcase"
)

// IsDeliberate reports whether a case shows a difference that docs/nifi.md lists.
func IsDeliberate(c flowcase.Case) bool {
	return strings.HasPrefix(strings.ToLower(c.Name), "unlike nifi")
}

// Package csvrow writes one row of CSV for guests.
package csvrow

import (
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/csv"
)

// maxRowBytes keeps a call, which cannot be interrupted, short.
const maxRowBytes = 16 << 20

// Operations returns the service.
func Operations() host.Operations { return host.Operations{"csv.row": row} }

func row(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	held, charged := tab.Tab{Payer: call}, 0
	defer held.Close()
	guardsFormulas, text := arguments.Bool(), make([]byte, 0, 512)
	for first := true; arguments.More(); first = false {
		cell := record.View(arguments.Bytes())
		if len(text)+len(cell) > maxRowBytes {
			return nil, host.Errorf(hostabi.Limit, "the row takes more than %d MiB", maxRowBytes>>20)
		}
		held.Reach(&charged, 2*(len(text)+2*len(cell)))
		if !first {
			text = append(text, ',')
		}
		if guardsFormulas && csv.IsFormula(cell) {
			cell = "'" + cell
		}
		if strings.ContainsAny(cell, ",\"\r\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		text = append(text, cell...)
	}
	return answer.Bytes(text), arguments.Err()
}

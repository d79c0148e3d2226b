package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkQueries(b *testing.B) {
	const count = 20_000
	var events strings.Builder
	for i := range count {
		fmt.Fprintf(&events, `{"id":%d,"time":"2031-12-24T18:30:00Z","device":"sensor-%04d","level":%q,"value":%d.%03d,"note":%q}`+"\n",
			i, i*7%1000, []string{"debug", "info", "warn", "error"}[i%4], i*13%1000, i*31%1000, strings.Repeat("word ", 22))
	}
	for name, sql := range map[string]string{
		"enrich":  "SELECT *, value * 1.8 + 32 AS f FROM FLOWFILE WHERE level IN ('warn', 'error')",
		"numbers": "SELECT id, ROUND(value * 1.8, 1) AS f FROM FLOWFILE WHERE value > 500",
		"group":   "SELECT device, SUM(value), MAX(value) FROM FLOWFILE GROUP BY device",
		"sort":    "SELECT * FROM FLOWFILE ORDER BY value",
		"join":    "SELECT COUNT(*) FROM FLOWFILE a JOIN FLOWFILE b ON a.id = b.id",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := newRig(b).run(sql, events.String())
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/record")
		})
	}
}

package expr

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkEvaluate(b *testing.B) {
	for _, benchmark := range []struct{ name, source string }{
		{"attribute", "${filename}"},
		{"chain", "${filename:toUpper():append('.x')}"},
		{"condition", "${n:gt(5):and(${filename:endsWith('.csv')})}"},
		{"arithmetic", "${n:multiply(3):plus(${x})}"},
		{"substring", "${filename:substring(0, 6)}"},
		{"matches", `${filename:matches('.*\.(csv|json)')}`},
		{"replaceAll", `${filename:replaceAll('(\w+)\.csv$', '$1.json')}`},
		{"lookaround", `${filename:replaceAll('(?<=\.)csv', 'json')}`},
		{"format", "${now():format('yyyy-MM-dd HH:mm:ss', 'Europe/Berlin')}"},
		{"toDate", "${literal('2030-01-31 08:00'):toDate('yyyy-MM-dd HH:mm', 'UTC'):toNumber()}"},
		{"jsonPath", "${json:jsonPath('$.list[1].id')}"},
		{"delineated", "${anyDelineatedValue(${tags}, ','):equals('green')}"},
	} {
		b.Run(benchmark.name, func(b *testing.B) {
			template, err := Compile(benchmark.source, bothKinds)
			require.NoError(b, err)
			var buffer []byte
			b.ReportAllocs()
			for b.Loop() {
				buffer, err = template.Append(buffer[:0], sample.Attributes)
			}
			require.NoError(b, err)
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		_, err := Compile(`#{dir}/${now():format('yyyy/MM')}/${filename:replaceAll('\W', '_')}`, bothKinds)
		require.NoError(b, err)
	}
}

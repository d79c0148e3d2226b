// Command module is the standard components as one WebAssembly module. Each Go
// module brings its own runtime, so sharing one keeps Weir small.
// `go generate ./runtime/builtin` compiles and embeds it.
package main

import (
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/attributes"
	"github.com/weirflow/weir/guests/standard/avro"
	"github.com/weirflow/weir/guests/standard/brokers"
	"github.com/weirflow/weir/guests/standard/cache"
	"github.com/weirflow/weir/guests/standard/content"
	"github.com/weirflow/weir/guests/standard/control"
	"github.com/weirflow/weir/guests/standard/database"
	"github.com/weirflow/weir/guests/standard/files"
	"github.com/weirflow/weir/guests/standard/ftp"
	"github.com/weirflow/weir/guests/standard/generate"
	"github.com/weirflow/weir/guests/standard/grok"
	"github.com/weirflow/weir/guests/standard/jsondoc"
	"github.com/weirflow/weir/guests/standard/listen"
	"github.com/weirflow/weir/guests/standard/logging"
	"github.com/weirflow/weir/guests/standard/lookup"
	"github.com/weirflow/weir/guests/standard/merge"
	"github.com/weirflow/weir/guests/standard/query"
	"github.com/weirflow/weir/guests/standard/records"
	"github.com/weirflow/weir/guests/standard/routing"
	"github.com/weirflow/weir/guests/standard/serialize"
	"github.com/weirflow/weir/guests/standard/split"
	"github.com/weirflow/weir/guests/standard/text"
	"github.com/weirflow/weir/guests/standard/unpack"
	"github.com/weirflow/weir/guests/standard/web"
	"github.com/weirflow/weir/guests/standard/xmldoc"
)

func init() {
	sdk.ExportShareable(slices.Concat(
		attributes.Components(),
		avro.Components(),
		brokers.Components(),
		cache.Components(),
		content.Components(),
		control.Components(),
		database.Components(),
		files.Components(),
		ftp.Components(),
		generate.Components(),
		grok.Components(),
		jsondoc.Components(),
		listen.Components(),
		logging.Components(),
		lookup.Components(),
		merge.Components(),
		query.Components(),
		records.Components(),
		routing.Components(),
		serialize.Components(),
		split.Components(),
		text.Components(),
		unpack.Components(),
		web.Components(),
		xmldoc.Components(),
	)...)
}

// The host calls the module's exports and never runs main.
func main() {}

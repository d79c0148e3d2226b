// Package builtin brings together what ships inside the binary: the compiled
// standard components and the native services that guests may call.
package builtin

//go:generate go run ./internal/pack

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/runtime/builtin/internal/packed"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/archive"
	"github.com/weirflow/weir/runtime/host/cache"
	"github.com/weirflow/weir/runtime/host/certificates"
	"github.com/weirflow/weir/runtime/host/content"
	"github.com/weirflow/weir/runtime/host/csvrow"
	"github.com/weirflow/weir/runtime/host/database"
	"github.com/weirflow/weir/runtime/host/files"
	"github.com/weirflow/weir/runtime/host/ftp"
	"github.com/weirflow/weir/runtime/host/grok"
	"github.com/weirflow/weir/runtime/host/jsondoc"
	"github.com/weirflow/weir/runtime/host/jsonschema"
	"github.com/weirflow/weir/runtime/host/kafka"
	"github.com/weirflow/weir/runtime/host/listener"
	"github.com/weirflow/weir/runtime/host/messaging"
	"github.com/weirflow/weir/runtime/host/mqtt"
	"github.com/weirflow/weir/runtime/host/query"
	"github.com/weirflow/weir/runtime/host/random"
	"github.com/weirflow/weir/runtime/host/records"
	"github.com/weirflow/weir/runtime/host/regex"
	"github.com/weirflow/weir/runtime/host/sftp"
	"github.com/weirflow/weir/runtime/host/syntax"
	"github.com/weirflow/weir/runtime/host/text"
	"github.com/weirflow/weir/runtime/host/web"
	"github.com/weirflow/weir/runtime/host/xmldoc"
	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/csv"
	"github.com/weirflow/weir/runtime/record/freeform"
	"github.com/weirflow/weir/runtime/record/json"
	"github.com/weirflow/weir/runtime/record/xml"
	"github.com/weirflow/weir/runtime/sandbox"
)

//go:embed standard.wasm.zst
var compressed []byte

// Load makes the standard module ready to run. Once it is in the sandbox's
// cache, it is not even decompressed.
func Load(ctx context.Context, into *sandbox.Sandbox) (*sandbox.Module, error) {
	digest, err := packed.Digest(compressed)
	if err != nil {
		return nil, err
	}
	module, err := into.LoadDigest(ctx, digest, Wasm)
	if err != nil {
		return nil, fmt.Errorf("loading the built-in components: %w", err)
	}
	return module, nil
}

// Wasm returns the standard module, which is also fit to upload.
func Wasm() ([]byte, error) { return packed.Unpack(compressed) }

// Outside is what the services see of the world. Tests replace its parts.
type Outside struct {
	// Clock is the real one if nil.
	Clock clockwork.Clock
	// Resolver is the system's if nil.
	Resolver host.Resolver
}

// Operations lists everything that docs/services.md describes or points to.
func Operations(outside Outside) host.Operations {
	if outside.Clock == nil {
		outside.Clock = clockwork.NewRealClock()
	}
	all := host.Operations{}
	for _, service := range []host.Operations{
		archive.Operations(outside.Clock),
		avro.Operations(),
		cache.Operations(),
		content.Operations(),
		csvrow.Operations(),
		database.Operations(outside.Resolver),
		files.Operations(outside.Clock),
		ftp.Operations(outside.Resolver),
		grok.Operations(),
		jsondoc.Operations(),
		jsonschema.Operations(),
		kafka.Operations(outside.Resolver),
		listener.Operations(),
		messaging.Operations(),
		mqtt.Operations(outside.Resolver),
		query.Operations(outside.Clock),
		random.Operations(),
		records.Operations(avro.Syntax, Services()),
		regex.Operations(),
		sftp.Operations(outside.Resolver),
		syntax.Operations(),
		text.Operations(),
		web.Operations(outside.Clock, outside.Resolver),
		xmldoc.Operations(),
	} {
		maps.Copy(all, service)
	}
	return all
}

// Services lists the types of controller service that are implemented natively.
func Services() []host.Service {
	return slices.Concat(
		json.Services(avro.Syntax),
		csv.Services(avro.Syntax),
		avro.Services(),
		cache.Services(),
		[]host.Service{kafka.Service()},
		xml.Services(avro.Syntax),
		[]host.Service{database.Service()},
		[]host.Service{freeform.Writer()},
		[]host.Service{grok.Reader(avro.Syntax), jsonschema.Registry()},
		[]host.Service{certificates.Service(), listener.ContextMap()},
	)
}

// Package otlp sends traces to an OpenTelemetry collector, as protobuf over HTTP.
// It stands in for OpenTelemetry's own exporter, which links gRPC even for HTTP.
package otlp

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
)

// farewell is how long the last spans may delay the end of the process.
const farewell = 3 * time.Second

// Start returns a nil tracer unless the OTEL_* variables turn traces on. Stop sends what is left.
func Start(version string, logger *slog.Logger) (tracer trace.Tracer, stop func()) {
	e, err := newExporter(logger)
	if err != nil {
		// The variables are often set for a whole machine, and must not keep flows from running.
		logger.Error("Traces are off", "error", err)
	}
	if e == nil {
		return nil, func() {}
	}
	// The provider lets OTEL_RESOURCE_ATTRIBUTES fill in, but not replace, what it is given.
	own := resource.NewSchemaless(attribute.String("service.name", "weir"), attribute.String("service.version", version))
	described, _ := resource.Merge(own, resource.Environment()) // only two schemas can conflict
	provider := sdk.NewTracerProvider(sdk.WithBatcher(e), sdk.WithResource(described))
	return provider.Tracer("weir"), func() {
		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			logger.Warn("The last spans did not reach the collector", "error", err)
		}
	}
}

type exporter struct {
	endpoint   string
	header     http.Header
	client     http.Client
	logger     *slog.Logger
	complaints rate.Sometimes
}

// setting prefers the variable for traces to the one for all signals.
func setting(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

// newExporter returns nil if traces are off.
func newExporter(logger *slog.Logger) (*exporter, error) {
	kind, protocol := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER")), strings.ToLower(setting("PROTOCOL"))
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && setting("ENDPOINT") == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and Weir has only otlp", kind)
	case protocol != "" && protocol != "http/protobuf":
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q, and Weir speaks only http/protobuf, which collectors take on port 4318", protocol)
	}
	e := &exporter{logger: logger, complaints: rate.Sometimes{Interval: time.Minute}}
	if err := errors.Join(e.readEndpoint(), e.readHeaders(), e.readClient()); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *exporter) readEndpoint() error {
	address, err := url.Parse(cmp.Or(setting("ENDPOINT"), "http://localhost:4318"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318")
	}
	if os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		address = address.JoinPath("v1", "traces")
	}
	e.endpoint = address.String()
	return nil
}

func (e *exporter) readHeaders() error {
	e.header = http.Header{"Content-Type": {"application/x-protobuf"}}
	for pair := range strings.FieldsFuncSeq(setting("HEADERS"), func(r rune) bool { return r == ',' }) {
		name, encoded, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !found || err != nil {
			return errors.New("OTEL_EXPORTER_OTLP_HEADERS must be NAME=VALUE pairs between commas, with percent-encoded values")
		}
		e.header.Set(strings.TrimSpace(name), value)
	}
	switch compression := strings.ToLower(setting("COMPRESSION")); compression {
	case "gzip":
		e.header.Set("Content-Encoding", "gzip")
	case "", "none":
	default:
		return fmt.Errorf("OTEL_EXPORTER_OTLP_COMPRESSION is %q, and must be gzip or none", compression)
	}
	return nil
}

func (e *exporter) readClient() error {
	millis, err := strconv.ParseUint(cmp.Or(setting("TIMEOUT"), "10000"), 10, 31)
	if err != nil {
		return errors.New("OTEL_EXPORTER_OTLP_TIMEOUT must be a number of milliseconds")
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if file := setting("CERTIFICATE"); file != "" {
		authorities, err := os.ReadFile(file)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return fmt.Errorf("OTEL_EXPORTER_OTLP_CERTIFICATE: %w", cmp.Or(err, errors.New("the file has no certificate in PEM form")))
		}
	}
	if file := setting("CLIENT_CERTIFICATE"); file != "" {
		pair, err := tls.LoadX509KeyPair(file, setting("CLIENT_KEY"))
		if err != nil {
			return fmt.Errorf("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and its CLIENT_KEY: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	e.client = http.Client{
		Timeout:   time.Duration(millis) * time.Millisecond,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config},
		// A redirect would take a key in the headers elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return nil
}

// ExportSpans logs a failure itself, since the SDK would print it past the logger.
func (e *exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if err := e.post(ctx, encode(spans)); err != nil {
		e.complaints.Do(func() { e.logger.Warn("Spans did not reach the collector, and are dropped", "error", err) })
	}
	return nil
}

func (e *exporter) post(ctx context.Context, body []byte) error {
	if e.header.Get("Content-Encoding") == "gzip" {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write(body) // a buffer takes everything
		_ = packer.Close()
		body = packed.Bytes()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = e.header.Clone()
	response, err := e.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a key
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection is kept
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}

func (e *exporter) Shutdown(context.Context) error {
	e.client.CloseIdleConnections()
	return nil
}

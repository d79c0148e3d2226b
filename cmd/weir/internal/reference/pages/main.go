// Pages writes the reference of the built-in components: docs/components.md
// and a page for each in docs/components. Run it from the project's root, as
// `make docs` does.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirflow/weir/cmd/weir/internal/reference"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
	"github.com/weirflow/weir/tests/agreement"
)

const pagesDir = "docs/components"

func main() {
	sandbox.RunChildIfAsked()
	if err := write(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "pages:", err)
		os.Exit(1)
	}
}

func write(ctx context.Context) error {
	m, err := openManual(ctx, ".")
	if err != nil {
		return err
	}
	if err := os.RemoveAll(pagesDir); err != nil {
		return err
	}
	if err := os.Mkdir(pagesDir, 0o755); err != nil {
		return err
	}
	for path, page := range m.pages() {
		if err := os.WriteFile(filepath.FromSlash(path), []byte(page), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// manual is what the pages are made from.
type manual struct {
	components []hostabi.Descriptor
	examples   *examples
	refusals   agreement.Refusals
}

func openManual(ctx context.Context, root string) (*manual, error) {
	runtime, err := workspace.OpenRuntime(ctx, workspace.Settings{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	defer runtime.Close()
	m := &manual{components: runtime.Components()}
	if m.examples, err = loadExamples(root); err != nil {
		return nil, err
	}
	m.refusals, err = agreement.LoadRefusals(root)
	return m, err
}

// pages gives each file's text by its path.
func (m *manual) pages() map[string]string {
	pages := map[string]string{pagesDir + ".md": index(m.components)}
	for _, d := range m.components {
		page := reference.Markdown(d) + m.comparison(d)
		if example := m.examples.find(d.Type); example != nil {
			page += example.markdown(d.Type)
		}
		pages[pagesDir+"/"+d.Type+".md"] = page + "\n[All components](../components.md)\n"
	}
	return pages
}

// comparison says which of NiFi's properties fail validation.
func (m *manual) comparison(d hostabi.Descriptor) string {
	const heading, others = "\n## Compared with NiFi\n\n", "[Differences from NiFi](../nifi.md) covers behaviour.\n"
	refusals, compared := m.refusals[d.Type]
	var rows strings.Builder
	for _, refusal := range refusals {
		if values := stillRefused(d, refusal); values != "" {
			fmt.Fprintf(&rows, "| %s | %s |\n", reference.Escape(refusal.Property), reference.Escape(values))
		}
	}
	switch {
	case !compared:
		return heading + "A property or value of NiFi's that is not listed above fails validation by name. " + others
	case rows.Len() == 0:
		return heading + "Each of NiFi's properties is listed above. " + others
	}
	return heading + "These settings of NiFi's fail validation by name. " + others + "\n| Property | Values |\n| --- | --- |\n" + rows.String()
}

// stillRefused leaves out what Weir has gained since the oracle last ran.
func stillRefused(d hostabi.Descriptor, refusal agreement.Refusal) string {
	at := slices.IndexFunc(d.Properties, func(p hostabi.Property) bool {
		return p.Name == refusal.Property || slices.Contains(p.FormerNames, refusal.Property)
	})
	if at < 0 {
		return "Any"
	}
	var values []string
	for _, value := range refusal.Values {
		if allowed := d.Properties[at].Allowed; allowed != nil && !slices.Contains(allowed, value) {
			values = append(values, "`"+value+"`")
		}
	}
	return strings.Join(values, ", ")
}

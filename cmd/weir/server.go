package main

import (
	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/reference"
	"github.com/weirflow/weir/hostabi"
)

func newServerCommand() *cobra.Command {
	r := newRemote("server", "Ask a server about itself")
	addOpen := func(name, short string, run func(call) error) { r.add(name, short, run).RunE = r.calling(noToken, run) }
	addOpen("health", "Fail unless the process answers", func(c call) error {
		return c.confirm(c.client.Healthy(c.ctx), "%s answers", r.server)
	})
	addOpen("ready", "Fail unless it takes work", func(c call) error {
		return c.confirm(c.client.Ready(c.ctx), "%s is ready", r.server)
	})
	addOpen("openapi", "Print its description of the HTTP API", func(c call) error {
		c.json = false // it is JSON already
		return c.printText(c.client.OpenAPI(c.ctx))
	})
	r.add("metrics", "Print its metrics in Prometheus's text format", func(c call) error {
		return c.printText(c.client.Metrics(c.ctx))
	})
	r.add("components [TYPE]", "List its built-in processors and services, or describe one", func(c call) error {
		descriptors, err := c.client.Components(c.ctx)
		if err != nil {
			return err
		} else if len(c.args) == 0 {
			return c.report(descriptors, reference.List(descriptors))
		}
		descriptor, err := reference.Find(descriptors, c.args[0])
		if err != nil {
			return err
		}
		return c.report([]hostabi.Descriptor{descriptor}, reference.Text(descriptor))
	})
	return r.Command
}

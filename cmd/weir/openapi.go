package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/server"
)

func newOpenAPICommand() *cobra.Command {
	return &cobra.Command{
		Use:   "openapi",
		Short: "Print the OpenAPI description of the HTTP API",
		Args:  arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			encoder := json.NewEncoder(command.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(server.OpenAPI(version()))
		},
	}
}

package logging

import (
	"cmp"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const message = "Log Message"

func logMessage() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "LogMessage", FormerTypes: kit.NiFiClass("LogMessage"),
			Summary: "Logs a message for each FlowFile.",
			Properties: []sdk.Property{
				{
					Name: logLevel, FormerNames: []string{"log-level"}, Default: "info", Expressions: hostabi.ScopeFlowFile,
					Description: "One of trace, debug, info, warn and error. If an expression gives anything else, info is used.",
				},
				{
					Name: logPrefix, FormerNames: []string{"log-prefix"}, Expressions: hostabi.ScopeFlowFile,
					Description: "Text that goes directly before the message.",
				},
				{Name: message, FormerNames: []string{"log-message"}, Expressions: hostabi.ScopeFlowFile, Description: "What to log."},
			},
			Relationships: passesOn,
		},
		Validate: func(c sdk.Context) error {
			// Without a FlowFile, an expression over attributes gives nothing or fails.
			if level := c.Property(logLevel); level.Err == nil && level.Text != "" {
				_, err := parseLevel(level.Text)
				return err
			}
			return nil
		},
		Trigger: sdk.Each(func(s sdk.Session, file sdk.FlowFile) (string, error) {
			name, prefix, text := file.Property(logLevel), file.Property(logPrefix), file.Property(message)
			if err := cmp.Or(kit.About(logLevel, name.Err), kit.About(logPrefix, prefix.Err), kit.About(message, text.Err)); err != nil {
				return "", err
			}
			level, _ := parseLevel(name.Text)
			s.Log(level, prefix.Text+text.Text)
			return sdk.Success, nil
		}),
	}
}

package files

import (
	"errors"
	"path"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	tailingMode     = "Tailing Mode"
	filesToTail     = "Files to Tail"
	rollingPattern  = "Rolling Filename Pattern"
	rolloverPeriod  = "Post-Rollover Tail Period"
	baseDirectory   = "Base Directory"
	startPosition   = "Initial Start Position"
	recursiveLookup = "Recursive Lookup"
	lookupFrequency = "Lookup Frequency"
	maxTailAge      = "Maximum Age"
	rereadOnNUL     = "Reread on NUL Encountered"
	lineStart       = "Line Start Pattern"
	maxBuffer       = "Max Buffer Size"

	singleFile, multipleFiles                     = "Single file", "Multiple files"
	beginningOfTime, beginningOfFile, currentTime = "Beginning of Time", "Beginning of File", "Current Time"

	originalPath = "tailfile.original.path"
	stemVariable = "${filename}"
)

func tailFile() sdk.Processor {
	whenMultiple := kit.When(tailingMode, multipleFiles)
	recursive := kit.Flag(recursiveLookup, false, "Also looks in subdirectories.", "tailfile-recursive-lookup")
	recursive.When = whenMultiple
	return sdk.Processor{Start: startTailer, Validate: validateTailer, Descriptor: sdk.Descriptor{
		Type: "TailFile", FormerTypes: kit.NiFiClass("TailFile"),
		Summary: "Takes in each line that is added to a log file once, across rotations and restarts.",
		Input:   hostabi.InputForbidden, Serial: true, Period: "100 millis", Needs: []hostabi.Need{hostabi.NeedFiles},
		Properties: []sdk.Property{
			{Name: tailingMode, FormerNames: []string{"tail-mode"}, Default: singleFile, Allowed: []string{singleFile, multipleFiles}, Description: "Whether Files to Tail is a path or a pattern."},
			{
				Name: filesToTail, FormerNames: []string{"File to Tail"}, Required: true, Kind: hostabi.KindLog, Expressions: hostabi.ScopeEnvironment,
				Description: "The file's path, or a regular expression for whole paths relative to Base Directory. The files need not exist yet.",
			},
			{
				Name: baseDirectory, FormerNames: []string{"tail-base-directory"}, Required: true, Kind: hostabi.KindDirectory,
				Expressions: hostabi.ScopeEnvironment, When: whenMultiple, Description: "Where to look. Links inside it are not followed.",
			},
			recursive,
			{
				Name: rollingPattern,
				Description: "The names that a file gets in its directory when it is rotated, with * and ?, and with ${filename} for its name without the extension. " +
					"Unset, they are its name with a number or a date after it.",
			},
			{
				Name: rolloverPeriod, Kind: hostabi.KindDuration, Default: "0 sec",
				Description: "How long a rotated file must stay unchanged before its successor is read. Later lines are taken anyway, but out of order.",
			},
			{
				Name: startPosition, Default: beginningOfFile, Allowed: []string{beginningOfTime, beginningOfFile, currentTime},
				Description: "Where the first run starts: at the oldest rotated file, at the start of the file, or at its end. A file that appears later is read whole.",
			},
			{Name: lineStart, Kind: hostabi.KindRegex, Description: "Matches the start of a message's first line. A message is kept back until the next begins."},
			{
				Name: maxBuffer, Kind: hostabi.KindSize, Default: "64 KB", When: kit.When(lineStart),
				Description: "The longest message to keep back, up to 16 MB.",
			},
			kit.Flag(rereadOnNUL, false, "Stops before a line with a NUL until that is gone, for network shares that show NULs for data on its way.", "reread-on-nul"),
			{
				Name: maxTailAge, FormerNames: []string{"tailfile-maximum-age"}, Kind: hostabi.KindDuration, NiFiDefault: "24 hours", When: whenMultiple,
				Description: "A file that was last written longer ago is not started on until it changes.",
			},
			{
				Name: lookupFrequency, FormerNames: []string{"tailfile-lookup-frequency"}, Kind: hostabi.KindDuration, Default: "10 min", When: whenMultiple,
				Description: "The longest time between two looks for new files, if that is below the Polling Interval.",
			},
			pollingExtension(),
			locationProperty("State Location", "File Location"),
		},
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The new lines of one file, about 8 MB at most."}},
		Writes: []sdk.Attribute{
			{Name: "filename", Description: "The file's name with the range of bytes, as in app.0-120.log, or the name of a rotated file."},
			{Name: "mime.type", Description: "text/plain."},
			{Name: originalPath, Description: "The path of the tailed file."},
		},
	}}
}

func validateTailer(c sdk.Context) error {
	var problems []error
	if c.Property(tailingMode).Text == multipleFiles {
		_, err := kit.Matching(c.Property(filesToTail).Text, nil, true)
		problems = append(problems, kit.About(filesToTail, err))
	}
	pattern := strings.ReplaceAll(c.Property(rollingPattern).Text, stemVariable, "x")
	if _, err := path.Match(pattern, ""); err != nil || strings.ContainsAny(pattern, "/{") {
		problems = append(problems, errors.New("the "+rollingPattern+" must be a name with no directory, in which only *, ?, [0-9] and "+stemVariable+" are special"))
	}
	if c.Property(maxBuffer).Size() > 16<<20 {
		problems = append(problems, errors.New("the "+maxBuffer+" must not exceed 16 MB"))
	}
	return errors.Join(problems...)
}

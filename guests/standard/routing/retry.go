package routing

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	retryAttribute  = "Retry Attribute"
	maxRetries      = "Maximum Retries"
	penalizeRetries = "Penalize Retries"
	failOnOverwrite = "Fail on Nonnumerical Overwrite"
	reuseMode       = "Reuse Mode"

	reuseFail, reuseWarn, reuseReset = "fail", "warn", "reset"
	retry, retriesExceeded           = "retry", "retries_exceeded"
)

func retryFlowFile() sdk.Processor {
	return sdk.Processor{Start: startRetrier, Descriptor: sdk.Descriptor{
		Type: "RetryFlowFile", FormerTypes: kit.NiFiClass("RetryFlowFile"),
		Summary: "Counts how often a FlowFile has come round a loop, and lets it out after a number of tries.",
		Properties: []sdk.Property{
			{
				Name: retryAttribute, FormerNames: []string{"retry-attribute"}, Default: "flowfile.retries", Expressions: hostabi.ScopeEnvironment,
				Description: "The attribute that holds the count.",
			},
			{
				Name: maxRetries, FormerNames: []string{"maximum-retries"}, Kind: hostabi.KindPositive, Default: "3", Expressions: hostabi.ScopeFlowFile,
				Description: "How many times a FlowFile goes to retry.",
			},
			kit.Flag(penalizeRetries, true, "Penalizes a FlowFile that goes to retry.", "penalize-retries"),
			kit.Flag(failOnOverwrite, false, "Fails a FlowFile whose count is not a number. Otherwise counting starts anew.",
				"Fail on Non-numerical Overwrite"),
			{
				Name: reuseMode, FormerNames: []string{"reuse-mode"}, Allowed: []string{reuseFail, reuseWarn, reuseReset}, Default: reuseFail,
				Description: "What to do with a count that another RetryFlowFile set: fail the FlowFile, or start anew with or without a warning.",
			},
		},
		Dynamic: &sdk.Dynamic{Description: "An attribute to set when the retries are used up.", Expressions: hostabi.ScopeFlowFile, Exposed: true},
		Relationships: []sdk.Relationship{
			{Name: retry, Description: "FlowFiles that may try again."},
			{Name: retriesExceeded, Description: "FlowFiles that may not, with the count removed."},
			{Name: sdk.Failure, Description: "FlowFiles whose count or maximum cannot be used."},
		},
		Writes: []sdk.Attribute{
			{Name: "flowfile.retries", Description: "The count, under the name in Retry Attribute."},
			{Name: "flowfile.retries.uuid", Description: "The id of the processor that set it."},
		},
	}}
}

type retrier struct {
	id                     string
	countKey, counterKey   string
	penalizes, needsNumber bool
	reuse                  string
	attributes             []string
}

func startRetrier(c sdk.Context) (sdk.Trigger, error) {
	answer, err := sdk.Call(hostabi.OpID, nil)
	id, key := answer.Text(), c.Property(retryAttribute)
	if key.Err == nil && strings.TrimSpace(key.Text) == "" {
		return nil, errors.New("the " + retryAttribute + " is empty")
	}
	r := &retrier{
		id: id, countKey: key.Text, counterKey: key.Text + ".uuid",
		penalizes: c.Property(penalizeRetries).Bool(), needsNumber: c.Property(failOnOverwrite).Bool(),
		reuse: c.Property(reuseMode).Text, attributes: c.DynamicProperties(),
	}
	return sdk.Each(r.route), cmp.Or(err, key.Err)
}

func (r *retrier) route(s sdk.Session, file sdk.FlowFile) (string, error) {
	count, err := r.retriesSoFar(s, file)
	if err != nil {
		return "", err
	}
	most, err := file.Property(maxRetries).ParseInt()
	if err != nil {
		return "", kit.About(maxRetries, err)
	}
	if count >= most {
		return retriesExceeded, r.giveUp(file)
	}
	if r.penalizes {
		file.Penalize()
	}
	file.SetAttribute(r.counterKey, r.id)
	kit.SetNumber(file, r.countKey, count+1)
	return retry, nil
}

func (r *retrier) retriesSoFar(s sdk.Session, file sdk.FlowFile) (int64, error) {
	text, found := file.AttributeBytes(r.countKey)
	count, err := sdk.Value{Text: string(text), IsSet: found}.ParseInt()
	if err != nil && r.needsNumber {
		return 0, kit.About(r.countKey, err)
	}
	counter := file.Attribute(r.counterKey)
	if counter == "" || counter == r.id {
		return count, nil
	}
	problem := r.countKey + " was counted by another processor, " + strconv.Quote(counter)
	switch r.reuse {
	case reuseFail:
		return 0, errors.New(problem + "; give each its own " + retryAttribute + " or change the " + reuseMode)
	case reuseWarn:
		s.Warn("FlowFile " + file.Attribute("uuid") + ": " + problem + ", and starts anew")
	}
	return 0, nil
}

func (r *retrier) giveUp(file sdk.FlowFile) error {
	for _, name := range r.attributes {
		value := file.Property(name)
		if value.Err != nil {
			return kit.About(name, value.Err)
		}
		if strings.TrimSpace(value.Text) != "" {
			file.SetAttribute(name, value.Text)
		}
	}
	file.RemoveAttribute(r.countKey)
	file.RemoveAttribute(r.counterKey)
	return nil
}

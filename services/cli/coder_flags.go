package cli

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/config"
)

const defaultToolCalls = 8

// roleChoices is what the flags say about who writes the code, who reviews it, and by what rule.
type roleChoices struct {
	coder, coderCommand       string
	reviewer, reviewerCommand string
	hasTools                  bool
	toolCalls                 int32
	review                    *orchestratorv1.ReviewedSettings
}

// coderFlags adds the flags that choose the kind of coder.
func coderFlags(flags *pflag.FlagSet) *roleChoices {
	c := commandFlags(flags)
	c.hasTools = true
	flags.Lookup("coder").Usage = "the `kind` of coder: call, tools (a loop that may read files and run the visible tests) or command (LLM_COMMAND)"
	flags.Int32Var(&c.toolCalls, "max-tool-calls", 0, "the most tool calls for one candidate (default 8); implies --coder tools")
	return c
}

// commandFlags is coderFlags for a command whose coder has no use for tools.
func commandFlags(flags *pflag.FlagSet) *roleChoices {
	c := &roleChoices{review: &orchestratorv1.ReviewedSettings{Reviewer: &generatorv1.ModelOptions{}, Rule: &judgev1.ReviewRule{}}}
	flags.StringVar(&c.coder, "coder", "", "the `kind` of coder: call or command (LLM_COMMAND)")
	flags.StringVar(&c.coderCommand, "coder-command", "", "write code with this `command`, which runs outside the sandbox")
	return c
}

// reviewFlags adds the flags of the reviewer and of the rule.
func (c *roleChoices) reviewFlags(flags *pflag.FlagSet) {
	rule := c.review.GetRule()
	flags.StringVar(&c.review.Reviewer.Model, "review-model", "", "the reviewer's `model` (default REVIEW_MODEL, or LLM_MODEL)")
	flags.StringVar(&c.reviewer, "reviewer", "", "the `kind` of reviewer: call or command (REVIEW_COMMAND)")
	flags.StringVar(&c.reviewerCommand, "reviewer-command", "", "review with this `command`, which runs outside the sandbox")
	choiceFlag(flags, &rule.MinSeverity, "min-severity", "the lowest `severity` that flags (default medium)",
		judgev1.Severity_SEVERITY_LOW, judgev1.Severity_SEVERITY_MEDIUM, judgev1.Severity_SEVERITY_HIGH)
	flags.Func("min-confidence", "the lowest `confidence` that flags (default 0.6)", func(text string) error {
		confidence, err := strconv.ParseFloat(text, 64)
		if rule.MinConfidence = &confidence; err == nil && confidence >= 0 && confidence <= 1 {
			return nil
		}
		return errors.New("it must be a number from 0 to 1")
	})
	flags.BoolVar(&rule.RequireReproduced, "require-reproduced", false, "flag only findings whose reproducer fails on the code")
	flags.BoolVar(&c.review.RequireCured, "require-cured", false, "accept a revision only if it passes the reproducers that failed")
}

// applyRoles writes the choices into settings. It returns the same settings for the reviewed flow,
// and the values to give connect. A command never travels in a request: a server runs only its operator's.
func (a *app) applyRoles(c *roleChoices, settings *orchestratorv1.SolveSettings) (*orchestratorv1.ReviewedSettings, config.Values, error) {
	overrides := config.Values{}
	if c.coderCommand != "" {
		c.coder, overrides["LLM_COMMAND"] = cmp.Or(c.coder, "command"), c.coderCommand
	}
	if c.reviewerCommand != "" {
		c.reviewer, overrides["REVIEW_COMMAND"] = cmp.Or(c.reviewer, "command"), c.reviewerCommand
	}
	if c.toolCalls != 0 {
		c.coder = cmp.Or(c.coder, "tools")
	}
	switch {
	case a.server != "" && len(overrides) > 0:
		return nil, nil, usageErrorf("a server runs only its operator's commands: use --coder command or --reviewer command")
	case c.coderCommand != "" && c.coder != "command", c.reviewerCommand != "" && c.reviewer != "command", c.toolCalls != 0 && c.coder != "tools":
		return nil, nil, usageErrorf("the flags ask for two kinds of coder or reviewer at once")
	case c.reviewer != "" && c.reviewer != "call" && c.reviewer != "command":
		return nil, nil, usageErrorf("--reviewer must be call or command, not %q", c.reviewer)
	case c.coder == "tools" && c.hasTools:
		settings.ToolCalls = cmp.Or(c.toolCalls, defaultToolCalls)
	case c.coder == "command":
		settings.Model.External = true
	case c.coder != "" && c.coder != "call":
		return nil, nil, usageErrorf("--coder can't be %q here: --help lists the kinds", c.coder)
	}
	model, reviewer := settings.GetModel(), c.review.GetReviewer()
	reviewer.External = c.reviewer == "command"
	reviewer.MaxTokens, reviewer.Temperature, reviewer.Seed, reviewer.Pacing = model.GetMaxTokens(), model.Temperature, model.Seed, model.GetPacing()
	c.review.Model, c.review.ToolCalls, c.review.Limits = model, settings.GetToolCalls(), settings.GetLimits()
	c.review.Assurance, c.review.Requirements = settings.GetAssurance(), settings.GetRequirements()
	return c.review, overrides, nil
}

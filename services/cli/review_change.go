package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/pflag"
	"google.golang.org/grpc"

	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
)

// changeReview holds the flags of `review` that are for a change to a project.
type changeReview struct {
	projectFlags
	rules orchestratorv1.PatchRules
	// own has those flags, and no others.
	own *pflag.FlagSet
}

func newChangeReview(flags *pflag.FlagSet) *changeReview {
	c := &changeReview{own: pflag.NewFlagSet("", pflag.ContinueOnError)}
	c.register(c.own)
	c.registerChange(c.own)
	c.own.BoolVar(&c.rules.AcceptTests, "accept-tests", false, "let the change's tests and their settings replace the base's")
	flags.AddFlagSet(c.own)
	return c
}

func (c *changeReview) isAsked() bool { return c.base != "" || c.patch != "" }

// refuseMisplaced refuses a flag that is for the other kind of review, which would be ignored.
func (c *changeReview) refuseMisplaced(flags *pflag.FlagSet) (err error) {
	fileOnly := []string{"tests", "out", "require-cured", "coder", "coder-command"}
	flags.Visit(func(flag *pflag.Flag) {
		if c.isAsked() && slices.Contains(fileOnly, flag.Name) {
			err = usageErrorf("--%s is for the review of a file: a change runs the project's own tests, and gets no revision", flag.Name)
		} else if !c.isAsked() && c.own.Lookup(flag.Name) != nil {
			err = usageErrorf("--%s is for the review of a change: name its project's folder, with --base REF or --patch FILE", flag.Name)
		}
	})
	return err
}

// start takes from shared what the two kinds of review have in common.
func (c *changeReview) start(ctx context.Context, a *app, conn grpc.ClientConnInterface, place, spec string, shared *orchestratorv1.StartReviewRequest) (_ *orchestratorv1.Run, err error) {
	settings := shared.GetSettings()
	c.settings.Requirements, c.settings.Limits, c.settings.Language = settings.GetRequirements(), settings.GetLimits(), settings.GetLanguage()
	request := &orchestratorv1.StartChangeReviewRequest{
		Rules: &c.rules, Reviewer: settings.GetReviewer(), Rule: settings.GetRule(), Assurance: settings.GetAssurance(), Options: shared.GetOptions(),
	}
	request.Reviewer.Model = cmp.Or(request.GetReviewer().GetModel(), settings.GetModel().GetModel())
	if spec != "" {
		if request.Spec, err = readSource(spec); err != nil {
			return nil, err
		}
	}
	if request.Project, request.Patch, err = c.upload(ctx, a, conn, place); err != nil {
		return nil, err
	}
	started, err := orchestratorv1.NewReviewServiceClient(conn).StartChangeReview(ctx, request)
	return started.GetRun(), err
}

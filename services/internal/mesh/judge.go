package mesh

import (
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge"
)

func init() { register(part{role: Judge, build: buildJudge}) }

func buildJudge(e *env) error {
	judgev1.RegisterJudgeServiceServer(e, judge.New())
	return nil
}

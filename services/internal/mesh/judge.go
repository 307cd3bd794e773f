package mesh

import (
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/judge"
)

func buildJudge(e *env) error {
	judgev1.RegisterJudgeServiceServer(e, judge.New())
	return nil
}

package judge

import (
	"cmp"
	"fmt"
	"strings"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
)

const (
	defaultMinSeverity   = judgev1.Severity_SEVERITY_MEDIUM
	defaultMinConfidence = 0.6
)

// flagFindings applies a review rule, which may be nil, to findings.
func flagFindings(given *judgev1.ReviewRule, findings []*judgev1.Finding) *judgev1.FlagResponse {
	minConfidence := defaultMinConfidence
	if given != nil && given.MinConfidence != nil {
		minConfidence = given.GetMinConfidence()
	}
	response := &judgev1.FlagResponse{Rule: &judgev1.ReviewRule{
		MinSeverity:       cmp.Or(given.GetMinSeverity(), defaultMinSeverity),
		MinConfidence:     &minConfidence,
		RequireReproduced: given.GetRequireReproduced(),
	}}
	if len(findings) == 0 {
		response.Reasons = []string{"the reviewer reported no findings"}
	}
	var position int32
	for _, finding := range findings {
		reason := "does not flag the solution: " + shortfall(response.GetRule(), finding)
		if shortfall(response.GetRule(), finding) == "" {
			response.Flagged, response.Flagging = true, append(response.Flagging, position)
			reason = fmt.Sprintf("flags the solution: severity %s, confidence %s",
				severityName(finding.GetSeverity()), decimal(finding.GetConfidence()))
		}
		position++
		response.Reasons = append(response.Reasons, fmt.Sprintf("finding %d %s", position, reason))
	}
	return response
}

// shortfall says how a finding fails to meet the rule. It is empty for one that meets it.
func shortfall(rule *judgev1.ReviewRule, finding *judgev1.Finding) string {
	switch {
	case finding.GetSeverity() < rule.GetMinSeverity():
		return fmt.Sprintf("severity %s is below %s", severityName(finding.GetSeverity()), severityName(rule.GetMinSeverity()))
	case finding.GetConfidence() < rule.GetMinConfidence():
		return fmt.Sprintf("confidence %s is below %s", decimal(finding.GetConfidence()), decimal(rule.GetMinConfidence()))
	case rule.GetRequireReproduced() && !finding.GetReproduced():
		return "it was not reproduced"
	}
	return ""
}

func severityName(severity judgev1.Severity) string {
	return strings.ToLower(strings.TrimPrefix(severity.String(), "SEVERITY_"))
}

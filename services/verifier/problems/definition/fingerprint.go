package definition

import (
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/fingerprint"
)

// fingerprint hashes what was understood, not how it was written, so that a comment or another
// system's line ends in the YAML file leave the problem the same one. Records hold these hashes:
// a change to what goes into them turns every old record into a mismatch.
func (d *Definition) fingerprint(private, final []*corev1.File) {
	view := d.View
	verifier := []string{d.Source, d.Address, fingerprint.Message(d.VerifierLimits), strings.Join(d.Reported, "\n")}
	for _, measured := range view.GetMeasured() {
		verifier = append(verifier, fingerprint.Message(measured))
	}
	for _, stage := range view.GetStages() {
		verifier = append(verifier, fingerprint.Message(stage))
	}
	if len(view.GetArchive()) > 0 || view.Stochastic != nil {
		verifier = append(verifier, fingerprint.Message(&verifierv1.Problem{Archive: view.GetArchive(), Stochastic: view.Stochastic}))
	}
	parts := &verifierv1.Fingerprints{
		Contract:    fingerprint.Message(view.GetContract()),
		Context:     fingerprint.Strings(view.GetPrompt(), ofFiles(d.Public)),
		PrivateData: ofFiles(private),
		Verifier:    fingerprint.Strings(verifier...),
		Judge:       fingerprint.Message(view.GetJudge()),
	}
	if len(final) > 0 {
		parts.PrivateData = fingerprint.Strings(parts.GetPrivateData(), ofFiles(final))
	}
	view.Fingerprints = parts
	view.Ref = fingerprint.Strings(view.GetName(), view.GetSummary(), view.GetVerifierVersion(), fingerprint.Message(parts))
}

func ofFiles(files []*corev1.File) string {
	var parts []string
	for _, file := range files {
		parts = append(parts, file.GetPath(), fingerprint.Bytes(file.GetContent()))
	}
	return fingerprint.Strings(parts...)
}

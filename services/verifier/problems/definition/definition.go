// Package definition reads a problem's folder, and names each mistake in it by file and line.
package definition

import (
	"cmp"
	"math"
	"net"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
	"github.com/assay/assay/services/internal/language"
	"github.com/assay/assay/services/internal/problemfile"
	"github.com/assay/assay/services/internal/userfile"
	"github.com/assay/assay/services/verifier/problems/artifact"
)

// Definition is a whole problem, private parts included. It is not changed once it is read.
type Definition struct {
	// View is what may leave the Verifier.
	View   *verifierv1.Problem
	Loader *artifact.Loader
	// Files is the folder that it was read from, in order.
	Files []*corev1.File
	// Public is the candidate's data, by its paths in the candidate's folder.
	Public []*corev1.File
	// Data is the verifier's: the public and the private files, by their paths in the problem's folder.
	Data []*corev1.File
	// Final is the problem as it is on its final set, or nil.
	Final  *Definition
	Starts []*verifierv1.StartingProgram

	// Source is the Python of the verifier. It is empty where Address is set.
	Source string
	// Address is that of an external verifier.
	Address        string
	VerifierLimits *corev1.Limits
	// Reported names the observations that a prompt may quote.
	Reported []string

	// Mentions lists every observation that the YAML file names, and Places where it sets `verifier.address` and `requirements`.
	Mentions []Mention
	Places   struct{ Address, Requirements Place }
}

// Place is a line of the YAML file.
type Place struct {
	File string
	Line int
}

// Errorf returns a mistake at the place.
func (p Place) Errorf(format string, args ...any) error {
	return userfile.Errorf(p.File, p.Line, format, args...)
}

// Mention is a place that names an observation.
type Mention struct {
	Place
	Observation string
}

// Read checks all that can be checked without running the verifier. Its error joins [*userfile.Error] values.
func Read(files []*corev1.File) (*Definition, error) { return ReadWith(files, nil) }

// ReadWith is Read for one use of a problem, which may add to it.
func ReadWith(files []*corev1.File, options *verifierv1.ProblemOptions) (*Definition, error) {
	folder, err := newFolder(files)
	if err != nil {
		return nil, err
	}
	name, text, err := folder.manifest()
	if err != nil {
		return nil, err
	}
	r := &reader{file: name}
	root := r.root(text)
	if len(r.mistakes) > 0 {
		return nil, r.err()
	}
	d := &Definition{Files: folder, Public: folder.under(problemfile.Public), Data: folder.data()}
	d.readManifest(root, folder)
	if err := r.err(); err != nil {
		return nil, err
	}
	if d.Address == "" {
		if d.Source, err = folder.text(problemfile.Verifier); err != nil {
			return nil, err
		}
	}
	if d.Starts, err = folder.starts(); err != nil {
		return nil, err
	}
	if err := d.apply(options); err != nil {
		return nil, err
	}
	d.View.Files = previews(d.Public)
	final := folder.under(problemfile.Final)
	if len(final) > 0 {
		onFinal, overlaid := *d, folder.overlaid(final)
		onFinal.Public, onFinal.Data = overlaid.under(problemfile.Public), overlaid.data()
		d.Final, d.View.FinalSet = &onFinal, &verifierv1.FinalSet{HasPublicFiles: len(final.under(problemfile.Public)) > 0}
	}
	d.fingerprint(folder.under(problemfile.Private), final)
	return d, nil
}

// apply adds what one use of the problem asks for. Options that change nothing leave it the same problem.
func (d *Definition) apply(options *verifierv1.ProblemOptions) error {
	contract, added := d.View.GetContract(), &verifierv1.ProblemOptions{}
	for _, line := range options.GetRequirements() {
		if !slices.Contains(contract.GetRequirements(), line) {
			contract.Requirements, added.Requirements = append(contract.Requirements, line), append(added.Requirements, line)
		}
	}
	own, err := language.Named(cmp.Or(contract.GetLanguage(), problemfile.LanguageOf(d.Starts)))
	if err != nil {
		return err
	}
	asked, err := language.Named(cmp.Or(options.GetLanguage(), own.Name))
	if err != nil {
		return err
	}
	if contract.Language = asked.Stored(); asked != own {
		added.Language = asked.Name
	}
	if contract.GetLanguage() != "" && contract.GetFormat() == verifierv1.ArtifactFormat_ARTIFACT_FORMAT_CODE {
		return userfile.Errorf(problemfile.Manifest, 0, "a code artifact is a Python module, so candidates can't be in %s: have them write a file", asked.Title)
	}
	if proto.Size(added) > 0 {
		d.View.Options = added
	}
	return nil
}

func (d *Definition) readManifest(root node, folder folder) {
	top := root.fields("name", "summary", "prompt", "artifact", "limits", "language", "requirements", "verifier", "stages", "gates", "objectives", "compare", "archive", "report")
	d.View = &verifierv1.Problem{
		Name:    top["name"].required().label(),
		Summary: top["summary"].label(),
		Prompt:  strings.TrimSpace(top["prompt"].required().text()),
	}
	if top["prompt"].present() && d.View.GetPrompt() == "" {
		top["prompt"].failf("prompt must say what the problem is")
	}
	d.readContract(top["artifact"].required(), folder)
	d.View.Contract.Limits = readLimits(top["limits"], 10)
	d.View.Contract.Language = top["language"].label()
	if _, err := language.Named(d.View.GetContract().GetLanguage()); err != nil {
		top["language"].failf("language must be one of %s", strings.Join(language.Names(), ", "))
	}
	d.Places.Requirements = top["requirements"].place()
	for _, item := range top["requirements"].items(1000) {
		d.View.Contract.Requirements = append(d.View.Contract.Requirements, item.required().label())
	}
	d.readJudge(top)
	for _, mention := range d.Mentions {
		d.Reported = append(d.Reported, mention.Observation)
	}
	if top["report"].present() {
		d.Reported = nil
		for _, item := range top["report"].items(256) {
			d.Reported = append(d.Reported, d.mention(item))
		}
	}
	slices.Sort(d.Reported)
	d.Reported = slices.Compact(d.Reported)
	for _, item := range top["archive"].items(8) {
		d.View.Archive = append(d.View.Archive, d.mention(item))
	}
	d.readVerifier(top["verifier"], folder)
}

func (d *Definition) readVerifier(n node, folder folder) {
	fields := n.fields("version", "address", "limits", "measured", "stochastic")
	if stochastic := fields["stochastic"].choice("true", "false"); stochastic != "" {
		d.View.Stochastic = new(stochastic == "true")
	}
	d.View.VerifierVersion = cmp.Or(fields["version"].label(), "1")
	d.VerifierLimits = readLimits(fields["limits"], 60)
	for _, member := range fields["measured"].entries() {
		d.Mentions = append(d.Mentions, Mention{member.place(), member.key})
		bounds := member.required().fields("absolute", "relative")
		d.View.Measured = append(d.View.Measured, &verifierv1.Measured{
			Observation: member.key,
			Absolute:    bounds["absolute"].number(0, math.MaxFloat64),
			// At 1 any two values of one sign would agree.
			Relative: bounds["relative"].number(0, 0.99),
		})
	}

	address := fields["address"]
	d.Address, d.Places.Address = address.label(), address.place()
	host, port, err := net.SplitHostPort(d.Address)
	switch hasFile := folder.find(problemfile.Verifier) != nil; {
	case !address.present() && !hasFile:
		n.failf("the folder has no %s; write one that defines verify(artifact, context), or set verifier.address", problemfile.Verifier)
	case !address.present():
	case err != nil || host == "" || port == "" || strings.Contains(d.Address, "/"):
		address.failf("%s must be HOST:PORT, such as 127.0.0.1:7070", address.name)
	case hasFile:
		address.failf("%s is set and the folder has a %s; keep one of the two", address.name, problemfile.Verifier)
	case d.View.GetContract().GetFormat() == verifierv1.ArtifactFormat_ARTIFACT_FORMAT_CODE:
		address.failf("a code artifact needs a %s, since code runs only in Assay's cells", problemfile.Verifier)
	}
}

// readLimits fills in time and memory, so that the prompt can state them and no change of the
// sandbox's defaults changes a problem.
func readLimits(n node, cpuSeconds float64) *corev1.Limits {
	fields := n.fields("cpu_seconds", "wall_seconds", "memory_mib", "processes", "disk_mib", "output_kib")
	return &corev1.Limits{
		CpuSeconds:  cmp.Or(fields["cpu_seconds"].number(0.01, 3600), cpuSeconds),
		WallSeconds: fields["wall_seconds"].number(0.01, 14400),
		MemoryMib:   cmp.Or(fields["memory_mib"].integer(32, 65536), 1024),
		Processes:   fields["processes"].integer(1, 4096),
		DiskMib:     fields["disk_mib"].integer(1, 16384),
		OutputKib:   fields["output_kib"].integer(1, 262144),
	}
}

func (d *Definition) mention(n node) string {
	name := n.required().label()
	d.Mentions = append(d.Mentions, Mention{n.place(), name})
	return name
}

func (n node) place() Place {
	return Place{File: n.file, Line: n.line}
}

package definition

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

func (d *Definition) readJudge(top map[string]node) {
	spec := &judgev1.Spec{Rule: judgev1.Rule_RULE_LEXICOGRAPHIC}
	d.View.Judge = spec
	if rule := top["compare"].choice("lexicographic", "weighted", "pareto"); rule != "" {
		spec.Rule = judgev1.Rule(judgev1.Rule_value["RULE_"+strings.ToUpper(rule)])
	}
	for _, item := range top["stages"].items(8) {
		stage := d.readStage(item)
		d.View.Stages, spec.Gates = append(d.View.Stages, stage), append(spec.Gates, stage.GetGates()...)
	}
	for _, item := range top["gates"].items(256 - len(spec.GetGates())) {
		spec.Gates = append(spec.Gates, d.readGate(item))
	}
	for _, item := range top["objectives"].items(64) {
		objective := d.readObjective(item, spec.GetRule())
		same := func(other *judgev1.Objective) bool { return other.GetObservation() == objective.GetObservation() }
		if objective.GetObservation() != "" && slices.ContainsFunc(spec.GetObjectives(), same) {
			item.failf("%q is an objective twice", objective.GetObservation())
		}
		spec.Objectives = append(spec.Objectives, objective)
	}
	if objectives := top["objectives"]; len(spec.GetObjectives()) == 0 && (!objectives.present() || objectives.is(yaml.SequenceNode)) {
		objectives.failf("objectives must list at least one, such as `- {observation: value, direction: maximize}`")
	}
}

func (d *Definition) readStage(n node) *verifierv1.Stage {
	if !n.required().expect(yaml.MappingNode, "a mapping such as {function: quick_check, gates: [valid]}") {
		return &verifierv1.Stage{}
	}
	fields := n.fields("function", "gates")
	stage := &verifierv1.Stage{Function: readFunction(fields["function"].required())}
	for _, item := range fields["gates"].required().items(16) {
		stage.Gates = append(stage.Gates, d.readGate(item))
	}
	if fields["gates"].is(yaml.SequenceNode) && len(stage.GetGates()) == 0 {
		fields["gates"].failf("%s must list at least one, or nothing could fail the stage", fields["gates"].name)
	}
	return stage
}

// readGate takes the name of a flag that must be true, or a mapping.
func (d *Definition) readGate(n node) *judgev1.Gate {
	if !n.is(yaml.MappingNode) {
		return &judgev1.Gate{Observation: d.mention(n)}
	}
	fields := n.fields("observation", "min", "max", "equals")
	gate := &judgev1.Gate{Observation: d.mention(fields["observation"]), Min: bound(fields["min"]), Max: bound(fields["max"])}
	if gate.Min != nil && gate.Max != nil && gate.GetMin() > gate.GetMax() {
		n.failf("%s can't be met: its min is above its max", n.name)
	}
	switch equals := fields["equals"]; {
	case !equals.expect(yaml.ScalarNode, "true, false, a number or text"):
	case gate.Min != nil || gate.Max != nil:
		equals.failf("%s takes either equals, or min and max", n.name)
	case equals.value.ShortTag() == "!!bool":
		gate.MustBeFalse = strings.EqualFold(equals.text(), "false")
	case equals.value.ShortTag() == "!!int" || equals.value.ShortTag() == "!!float":
		gate.Min = bound(equals)
		gate.Max = gate.Min
	default:
		gate.Text = new(equals.text())
	}
	return gate
}

func bound(n node) *float64 {
	if !n.present() {
		return nil
	}
	return new(n.number(-math.MaxFloat64, math.MaxFloat64))
}

func (d *Definition) readObjective(n node, rule judgev1.Rule) *judgev1.Objective {
	if !n.required().expect(yaml.MappingNode, "a mapping such as {observation: value, direction: maximize}") {
		return &judgev1.Objective{}
	}
	fields := n.fields("observation", "direction", "tolerance", "weight")
	objective := &judgev1.Objective{
		Observation: d.mention(fields["observation"]),
		Direction:   judgev1.Direction_DIRECTION_MAXIMIZE,
		Tolerance:   fields["tolerance"].number(0, math.MaxFloat64),
		Weight:      fields["weight"].number(1e-12, 1e12),
	}
	if strings.HasPrefix(fields["direction"].required().choice("maximize", "minimize", "maximise", "minimise", "max", "min"), "min") {
		objective.Direction = judgev1.Direction_DIRECTION_MINIMIZE
	}
	if weight := fields["weight"]; weight.present() && rule != judgev1.Rule_RULE_WEIGHTED {
		weight.failf("%s counts only with `compare: weighted`", weight.name)
	}
	return objective
}

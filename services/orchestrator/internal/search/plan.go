package search

import (
	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	"github.com/assay/assay/services/internal/problemtext"
)

// remembered bounds the earlier tries that a prompt lists, and the failures that wait for a fix,
// so that neither prompts nor steps grow with the search.
const remembered = 8

// node is a candidate, with what later prompts need of it.
type node struct {
	*orchestratorv1.SearchCandidate
	number int
	parent *node
	// fixes counts the debug moves in a row that led to it.
	fixes int32
	code  string
	// trouble says why it failed, and tried how its improvements came out. Both are fit for a prompt.
	trouble string
	tried   []string
}

// tree is what a search knows from the candidates that it has placed.
type tree struct {
	placed  []*orchestratorv1.SearchCandidate
	byID    map[string]*node
	pool    *judgev1.Pool
	bestID  string
	anchors []string
	// broken holds the latest failures that have had no fix yet, and drafted the latest drafts' notes.
	broken  []*node
	drafted []string

	improvements int
	justDebugged bool
	// verifierFailures counts those since the verifier last worked.
	verifierFailures int
}

// plan picks the move for the next candidate. After the drafts, fixes and improvements take
// turns, and with nothing to fix or improve there is another draft.
func (s *search) plan(number int) (*node, *generatorv1.Search) {
	next := &node{number: number, SearchCandidate: &orchestratorv1.SearchCandidate{Id: candidateID(number)}}
	turn := &generatorv1.Search{
		Problem:  s.problem.GetPrompt(),
		Artifact: s.problem.GetContract(),
		Goals:    problemtext.Goals(s.problem.GetJudge()),
	}
	for _, file := range s.problem.GetFiles() {
		turn.Files = append(turn.Files, &generatorv1.DataFile{Path: file.GetPath(), SizeBytes: file.GetSizeBytes(), Preview: file.GetPreview()})
	}
	switch {
	case number <= int(s.settings.GetDrafts()) || len(s.anchors)+len(s.broken) == 0:
		next.Move, next.Family = orchestratorv1.SearchMove_SEARCH_MOVE_DRAFT, next.GetId()
		turn.Step = &generatorv1.Search_Draft{Draft: &generatorv1.Draft{Tried: s.drafted}}
	case len(s.broken) > 0 && (len(s.anchors) == 0 || !s.justDebugged):
		next.descend(orchestratorv1.SearchMove_SEARCH_MOVE_DEBUG, s.broken[0])
		s.broken, next.fixes = s.broken[1:], next.parent.fixes+1
		turn.Step = &generatorv1.Search_Debug{Debug: &generatorv1.Debug{Code: next.parent.code, Error: next.parent.trouble}}
	default:
		anchor := s.byID[s.anchors[s.improvements%len(s.anchors)]]
		s.improvements++
		next.descend(orchestratorv1.SearchMove_SEARCH_MOVE_IMPROVE, anchor)
		turn.Step = &generatorv1.Search_Improve{Improve: &generatorv1.Improve{Code: anchor.code, Facts: anchor.facts(), Tried: anchor.tried}}
	}
	s.justDebugged = next.GetMove() == orchestratorv1.SearchMove_SEARCH_MOVE_DEBUG
	return next, turn
}

func (n *node) descend(move orchestratorv1.SearchMove, parent *node) {
	n.Move, n.parent, n.ParentId, n.Family = move, parent, parent.GetId(), parent.GetFamily()
}

// facts returns the observations that the problem lets a prompt quote.
func (n *node) facts() []string { return problemtext.Facts(n.GetObservations(), isPublic) }

func isPublic(observation *corev1.Observation) bool {
	return observation.GetVisibility() == corev1.Visibility_VISIBILITY_PUBLIC
}

// remember returns the latest items, with item last. It never writes over what list holds, which
// a prompt in flight may be reading.
func remember[T any](list []T, item T) []T {
	return append(list[max(len(list)+1-remembered, 0):], item)
}

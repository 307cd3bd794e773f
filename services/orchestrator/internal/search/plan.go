package search

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	generatorv1 "github.com/assay/assay/gen/go/assay/generator/v1"
	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	orchestratorv1 "github.com/assay/assay/gen/go/assay/orchestrator/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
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
	// turns counts the improvements of it that were asked for.
	turns int
	// isRetry says that it was asked for because an edit of the same parent did not apply.
	isRetry  bool
	code     string
	artifact *verifierv1.Artifact
	// means are its objectives over the most repeats that it has had at once.
	means []*judgev1.MeasuredValue
	// trouble says why it failed, and tried how its improvements came out. Both are fit for a prompt.
	trouble string
	tried   []string
}

// tree is what a search knows from the candidates that it has placed.
type tree struct {
	placed  []*orchestratorv1.SearchCandidate
	byID    map[string]*node
	starts  []*node
	pool    *judgev1.Pool
	bestID  string
	anchors []string
	// broken holds the latest failures that have had no fix yet, and drafted the latest drafts' notes.
	broken  []*node
	drafted []string

	// failedEdit is the latest candidate whose change could not be used, until a prompt has explained that.
	failedEdit *node
	models     roster
	// noisy is set once an objective is known to vary between verifications, and challenges counts the
	// candidates that have since been measured against the best.
	noisy      bool
	challenges int32

	lastNumber   int
	improvements int
	justDebugged bool
	// verifierFailures counts those since the verifier last worked.
	verifierFailures int
}

// plan picks the move for the next candidate. After the drafts, fixes and improvements take turns.
// With nothing to fix or improve, a starting program gets another fix, or else there is another draft.
func (s *search) plan(isDraft bool) (*node, *generatorv1.Search) {
	s.lastNumber++
	next := &node{number: s.lastNumber, SearchCandidate: &orchestratorv1.SearchCandidate{Id: fmt.Sprintf("c%d", s.lastNumber), Model: s.models.pick()}}
	failed, hasNothing := s.failedEdit, len(s.anchors)+len(s.broken) == 0
	switch {
	case !isDraft && failed != nil && !failed.isRetry:
		s.descend(next, failed.GetMove(), failed.parent)
		next.Island, next.isRetry = failed.GetIsland(), true
	case isDraft || hasNothing && len(s.starts) == 0:
		next.Move, next.Family, next.Island = orchestratorv1.SearchMove_SEARCH_MOVE_DRAFT, next.GetId(), s.island(next.number)
	case hasNothing:
		s.descend(next, orchestratorv1.SearchMove_SEARCH_MOVE_DEBUG, s.starts[next.number%len(s.starts)])
	case len(s.broken) > 0 && (len(s.anchors) == 0 || !s.justDebugged):
		s.descend(next, orchestratorv1.SearchMove_SEARCH_MOVE_DEBUG, s.broken[0])
	default:
		island := s.island(s.improvements)
		s.descend(next, orchestratorv1.SearchMove_SEARCH_MOVE_IMPROVE, s.anchor())
		next.Island = island
	}
	s.justDebugged, s.failedEdit = next.GetMove() == orchestratorv1.SearchMove_SEARCH_MOVE_DEBUG, nil
	return next, s.turn(next, failed)
}

func (s *search) descend(n *node, move orchestratorv1.SearchMove, parent *node) {
	n.Move, n.parent, n.ParentId, n.Family, n.Island = move, parent, parent.GetId(), parent.GetFamily(), parent.GetIsland()
	if move == orchestratorv1.SearchMove_SEARCH_MOVE_DEBUG {
		n.fixes, s.broken = parent.fixes+1, slices.DeleteFunc(s.broken, func(b *node) bool { return b == parent })
		return
	}
	s.improvements++
	parent.turns++
}

// anchor returns the candidate to improve next. Islands take turns. Each gives one turn in three
// to its best, and the others to the member that has had the fewest.
func (s *search) anchor() *node {
	islands := s.pool.GetIslands()
	if len(islands) == 0 {
		return s.byID[s.anchors[s.improvements%len(s.anchors)]]
	}
	members := islands[s.island(s.improvements)].GetMembers()
	if s.improvements/len(islands)%3 == 0 {
		return s.byID[members[0].GetId()]
	}
	fewest := slices.MinFunc(members, func(a, b *judgev1.Contender) int { return s.byID[a.GetId()].turns - s.byID[b.GetId()].turns })
	return s.byID[fewest.GetId()]
}

func (s *search) island(turn int) int32 { return int32(turn) % max(s.settings.GetIslands(), 1) }

// turn returns what the model is told for a planned candidate.
func (s *search) turn(next, failedEdit *node) *generatorv1.Search {
	turn := &generatorv1.Search{Problem: s.problem.GetPrompt(), Artifact: s.problem.GetContract(), Goals: problemtext.Goals(s.problem.GetJudge())}
	for _, file := range s.problem.GetFiles() {
		turn.Files = append(turn.Files, &generatorv1.DataFile{Path: file.GetPath(), SizeBytes: file.GetSizeBytes(), Preview: file.GetPreview()})
	}
	if failedEdit != nil {
		turn.FailedEdit = failedEdit.trouble
	}
	switch parent := next.parent; next.GetMove() {
	case orchestratorv1.SearchMove_SEARCH_MOVE_DRAFT:
		turn.Step = &generatorv1.Search_Draft{Draft: &generatorv1.Draft{Tried: s.drafted}}
	case orchestratorv1.SearchMove_SEARCH_MOVE_DEBUG:
		turn.Step = &generatorv1.Search_Debug{Debug: &generatorv1.Debug{Code: parent.code, Error: cmp.Or(parent.trouble, problemtext.Unjudged)}}
	default:
		turn.Step = &generatorv1.Search_Improve{Improve: &generatorv1.Improve{Code: parent.code, Facts: parent.facts(), Tried: parent.tried, Others: s.others(parent)}}
	}
	return turn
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

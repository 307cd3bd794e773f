package search

import "slices"

// roster shares a search's calls among its models. It is empty where there is one model.
type roster []*modelRecord

type modelRecord struct {
	name string
	// asked counts its calls, placed those whose outcome is known, and improved those that beat their parent.
	asked, placed, improved int
}

func newRoster(names []string) (models roster) {
	for _, name := range names {
		models = append(models, &modelRecord{name: name})
	}
	return models
}

// pick returns the model whose turn it is. Calls are shared out in proportion to each model's
// estimated chance of improving, which never reaches zero, so one that began badly can come back.
func (r roster) pick() string {
	if len(r) == 0 {
		return ""
	}
	// The claims are (improved+1)/(placed+2)/(asked+1), compared without division.
	next := slices.MaxFunc(r, func(a, b *modelRecord) int {
		return (a.improved+1)*(b.placed+2)*(b.asked+1) - (b.improved+1)*(a.placed+2)*(a.asked+1)
	})
	next.asked++
	return next.name
}

func (r roster) note(name string, improved bool) {
	for _, model := range r {
		if model.name == name {
			model.placed++
			model.asked = max(model.asked, model.placed) // An inherited candidate was never picked.
			if improved {
				model.improved++
			}
		}
	}
}

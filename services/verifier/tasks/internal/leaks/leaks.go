// Package leaks finds private content in prompts, whatever its spacing and quotes.
package leaks

import (
	"bytes"
	"compress/flate"
	"maps"
	"slices"
	"strings"

	corev1 "github.com/assay/assay/gen/go/assay/core/v1"
	verifierv1 "github.com/assay/assay/gen/go/assay/verifier/v1"
)

const (
	maxExcerpt   = 200
	maxPerPrompt = 20
	// maxConnector is the room for words such as "should return" between a call and its value.
	maxConnector = 12
	// unguessable is the compressed size, in bytes, from which no model writes a test's input by chance.
	unguessable = 64
)

// Finder searches for the private parts of some tasks and suites.
type Finder struct {
	secrets []secret
	public  plain
}

// New returns a Finder for what is private in material. What the texts show is public too.
func New(material *verifierv1.Material, texts []string) (*Finder, error) {
	f := &Finder{}
	texts = slices.Clone(texts)
	for _, ref := range slices.Sorted(maps.Keys(material.GetSuites())) {
		suite := material.GetSuites()[ref]
		secrets, err := suiteSecrets(suite)
		if err != nil {
			return nil, err
		}
		if suite.GetVisibility() == corev1.Visibility_VISIBILITY_PRIVATE {
			f.secrets = append(f.secrets, secrets...)
			continue
		}
		for _, s := range secrets {
			texts = append(texts, s.fragments...)
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(material.GetTasks())) {
		stored := material.GetTasks()[ref]
		task := stored.GetTask()
		texts = append(append(texts, task.GetSpec(), task.GetStarter()), task.GetVisibleTests()...)
		origin, solution := "the reference solution of "+task.GetId(), strings.TrimPrefix(stored.GetReference(), task.GetStarter())
		if task.GetLanguage() == "" {
			f.secrets = append(f.secrets, codeSecrets(origin, solution)...)
		} else {
			f.secrets = append(f.secrets, otherCodeSecrets(origin, solution)...)
		}
	}
	for _, s := range f.secrets {
		slices.SortStableFunc(s.fragments, func(a, b string) int { return len(b) - len(a) })
	}
	f.public = joinTexts(texts)
	return f, nil
}

// joinTexts parts texts by a character that flattening keeps, so that no match spans two of them.
func joinTexts(texts []string) plain { return newPlain(strings.Join(texts, "\x00")) }

// Find returns the leaks in a prompt, at most one for each line.
func (f *Finder) Find(prompt *verifierv1.Prompt) []*verifierv1.Leak {
	text, written := newPlain(prompt.GetText()), joinTexts(prompt.GetModelTexts())
	byLine := map[int32]*verifierv1.Leak{}
	for _, s := range f.secrets {
		for _, fragment := range s.fragments {
			at := text.find(fragment)
			if at < 0 || s.knownFrom(f.public, fragment) || s.knownFrom(written, fragment) && f.guessable(s, fragment) {
				continue
			}
			line, excerpt := text.place(at, len(fragment))
			if known := byLine[int32(line)]; known == nil && len(byLine) < maxPerPrompt || known != nil && len(known.GetExcerpt()) < len(excerpt) {
				byLine[int32(line)] = &verifierv1.Leak{Line: int32(line), Excerpt: excerpt, Origin: s.origin}
			}
			break
		}
	}
	return slices.SortedFunc(maps.Values(byLine), func(a, b *verifierv1.Leak) int { return int(a.GetLine() - b.GetLine()) })
}

// knownFrom reports whether a text shows a fragment, or shows the secret's test in another form.
func (s secret) knownFrom(text plain, fragment string) bool {
	if text.find(fragment) >= 0 {
		return true
	}
	if len(s.facts) == 0 {
		return false
	}
	call, expected := "("+s.facts[0]+")", strings.Join(s.facts[1:], "")
	for _, after := range strings.Split(text.text, call)[1:] {
		if after, _, _ = strings.Cut(after[:min(len(after), maxConnector+len(expected))], "\x00"); strings.Contains(after, expected) {
			return true
		}
	}
	return false
}

// guessable reports whether a model could have written a fragment without seeing the suite. It
// could unless the fragment holds a long, irregular input that the public text doesn't.
func (f *Finder) guessable(s secret, fragment string) bool {
	if len(s.facts) == 0 || !strings.Contains(fragment, s.facts[0]) || f.public.find(s.facts[0]) >= 0 {
		return true
	}
	var packed bytes.Buffer
	// Neither the level nor a write to a buffer can fail.
	w, _ := flate.NewWriter(&packed, flate.BestCompression)
	_, _ = w.Write([]byte(s.facts[0]))
	_ = w.Close()
	return packed.Len() < unguessable
}

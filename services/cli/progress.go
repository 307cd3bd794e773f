package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// progress shows long work on stderr: as one line redrawn on a terminal, and elsewhere as a line
// every few seconds. Work that ends quickly shows nothing.
type progress struct {
	out      io.Writer
	label    string
	terminal bool
	// stop ends the display. Call it before printing the result.
	stop func()

	mu          sync.Mutex
	done, total int
	note        string
	// The rate is measured from the first update, so that resumed work does not flatter it.
	firstAt   time.Time
	firstDone int
}

func (a *app) startProgress(label string) *progress {
	p := &progress{out: a.stderr, label: label, terminal: isTerminal(a.stderr)}
	quit, ended := make(chan struct{}), make(chan struct{})
	p.stop = sync.OnceFunc(func() {
		close(quit)
		<-ended
	})
	a.onClose(func() error {
		p.stop()
		return nil
	})
	go func() {
		defer close(ended)
		p.show(quit)
	}()
	return p
}

// update sets how far the work is. A total of zero is unknown; note is any short remark.
func (p *progress) update(done, total int, note string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.firstAt.IsZero() || done < p.done {
		p.firstAt, p.firstDone = time.Now(), done
	}
	p.done, p.total, p.note = done, total, note
}

func (p *progress) show(quit <-chan struct{}) {
	const clearLine = "\r\x1b[K"
	start, pause := time.Now(), 2*time.Second
	if p.terminal {
		pause = 200 * time.Millisecond
		defer fmt.Fprint(p.out, clearLine)
	}
	for {
		select {
		case <-quit:
			return
		case now := <-time.After(pause):
			if p.terminal {
				fmt.Fprint(p.out, clearLine, safeLine(p.line(start, now), p.width()-1))
			} else {
				fmt.Fprintln(p.out, safeLine(p.line(start, now), 200))
				pause = min(pause*3/2, 30*time.Second)
			}
		}
	}
}

func (p *progress) width() int {
	if width, _, err := term.GetSize(int(p.out.(*os.File).Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func (p *progress) line(start, now time.Time) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := p.label + ":"
	if p.total > 0 {
		line += fmt.Sprintf(" %d/%d (%d%%),", p.done, p.total, 100*p.done/p.total)
	} else if p.done > 0 {
		line += fmt.Sprintf(" %d,", p.done)
	}
	line += " " + now.Sub(start).Round(time.Second).String()
	if measured := p.done - p.firstDone; measured > 0 && p.done < p.total {
		left := now.Sub(p.firstAt) / time.Duration(measured) * time.Duration(p.total-p.done)
		line += fmt.Sprintf(", about %s left", max(left.Round(time.Second), time.Second))
	}
	if p.note != "" {
		line += ", " + p.note
	}
	return line
}

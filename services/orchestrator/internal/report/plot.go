package report

import (
	"fmt"
	"math"

	judgev1 "github.com/assay/assay/gen/go/assay/judge/v1"
	"github.com/assay/assay/services/internal/figure"
)

// The plots' geometry, in the units of their SVG view boxes.
const (
	plotWidth  = 480
	plotLeft   = 48
	plotRight  = plotWidth - 28
	plotTop    = 16
	rowHeight  = 52
	costBottom = 216
	axisSpace  = 44
	tickCount  = 4
	colours    = 6
)

type plot struct {
	Width, Height            int
	Left, Right, Top, Bottom int
	XTicks, YTicks           []tick
	Marks                    []mark
}

type tick struct {
	At    float64
	Label string
}

// mark is one group's point, with its intervals.
type mark struct {
	X, XLow, XHigh float64
	Y, YLow, YHigh float64
	Label, Value   string
	Colour         int
}

// scale maps values from 0 to most onto a stretch of the plot.
type scale struct{ most, from, to float64 }

func (s scale) at(x float64) float64 { return math.Round(10*(s.from+(s.to-s.from)*x/s.most)) / 10 }

func (s scale) span(m *judgev1.Metric) (at, low, high float64) {
	at = s.at(m.GetValue())
	if m.GetInterval() == nil {
		return at, at, at
	}
	return at, s.at(m.GetInterval().GetLow()), s.at(m.GetInterval().GetHigh())
}

func (s scale) ticks(label func(float64) string) []tick {
	ticks := make([]tick, tickCount+1)
	for i := range ticks {
		x := s.most * float64(i) / tickCount
		ticks[i] = tick{s.at(x), label(x)}
	}
	return ticks
}

func percent(x float64) string { return fmt.Sprintf("%.4g%%", 100*x) }

// roundUp returns an axis end, not below x, whose ticks fall on round numbers.
func roundUp(x float64) float64 {
	if x <= 0 {
		return 1
	}
	magnitude := math.Pow(10, math.Floor(math.Log10(x/tickCount)))
	for _, step := range []float64{1, 2, 2.5, 5} {
		if step*magnitude*tickCount >= x {
			return step * magnitude * tickCount
		}
	}
	return 10 * magnitude * tickCount
}

// axisEnd returns the end of an axis that holds the named metric of every group.
func axisEnd(groups []*judgev1.MetricGroup, name string) float64 {
	most := 0.0
	for _, group := range groups {
		metric := figure.Find(group.GetMetrics(), name)
		most = max(most, metric.GetValue(), metric.GetInterval().GetHigh())
	}
	return roundUp(most)
}

func newPlot(bottom int) plot {
	return plot{Width: plotWidth, Height: bottom + axisSpace, Left: plotLeft, Right: plotRight, Top: plotTop, Bottom: bottom}
}

func successPlot(groups []*judgev1.MetricGroup, label func(*judgev1.MetricGroup) string) plot {
	p := newPlot(max(costBottom, plotTop+rowHeight*len(groups)))
	x := scale{1, plotLeft, plotRight}
	rows := scale{float64(len(groups)), plotTop, float64(p.Bottom)}
	p.XTicks = x.ticks(percent)
	for i, group := range groups {
		if success := figure.Find(group.GetMetrics(), taskSuccess); success.GetDenominator() > 0 {
			m := mark{Y: rows.at(float64(i) + 0.65), Label: label(group), Value: figure.Value(success), Colour: i % colours}
			m.X, m.XLow, m.XHigh = x.span(success)
			p.Marks = append(p.Marks, m)
		}
	}
	return p
}

func costPlot(groups []*judgev1.MetricGroup, label func(*judgev1.MetricGroup) string) plot {
	const tokens = "tokens_per_trial"
	p := newPlot(costBottom)
	x := scale{axisEnd(groups, tokens), plotLeft, plotRight}
	y := scale{axisEnd(groups, taskSuccess), costBottom, plotTop}
	p.XTicks = x.ticks(func(x float64) string { return fmt.Sprintf("%.6g", x) })
	p.YTicks = y.ticks(percent)
	for i, group := range groups {
		if success := figure.Find(group.GetMetrics(), taskSuccess); success.GetDenominator() > 0 {
			m := mark{Label: label(group), Value: figure.Value(success), Colour: i % colours}
			m.X, m.XLow, m.XHigh = x.span(figure.Find(group.GetMetrics(), tokens))
			m.Y, m.YLow, m.YHigh = y.span(success)
			p.Marks = append(p.Marks, m)
		}
	}
	return p
}

package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Sample is the summary of repeated measurements.
type Sample struct {
	Count int
	Mean  float64
	// Deviation is the sample's standard deviation, and zero for a single value.
	Deviation float64
}

// SampleOf summarizes values. Equal values give exactly that mean, and no deviation.
func SampleOf(values []float64) Sample {
	s := Sample{Count: len(values)}
	var squares float64
	for i, value := range values {
		step := value - s.Mean
		s.Mean += step / float64(i+1)
		squares += float64(step * (value - s.Mean)) // The conversion keeps processors from fusing the two steps.
	}
	if s.Count > 1 {
		s.Deviation = math.Sqrt(squares / float64(s.Count-1))
	}
	return s
}

// Margin returns the distance by which the mean exceeds the true one with the given probability, by Student's t.
func (s Sample) Margin(risk float64) float64 {
	if s.Deviation == 0 {
		return 0
	}
	freedom := float64(s.Count - 1)
	x := mathext.InvRegIncBeta(freedom/2, 0.5, 2*risk)
	return math.Sqrt(freedom*(1-x)/x) * s.Deviation / math.Sqrt(float64(s.Count))
}

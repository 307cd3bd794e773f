package engine

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheClockCountsEachBusySecondOnce(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var c clock
		busy := map[int]bool{}
		for range random.IntN(12) {
			end, took := random.IntN(60), 1+random.IntN(10)
			c.add(time.Unix(int64(end), 0), time.Duration(took)*time.Second)
			for second := end - took; second < end; second++ {
				busy[second] = true
			}
		}
		assert.Equal(t, time.Duration(len(busy))*time.Second, c.total, "seed %d", seed)
	}
}

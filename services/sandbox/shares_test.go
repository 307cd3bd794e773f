package sandbox

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestSlotsAreSharedFairly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		s, granted := newShares(2, 8), make(chan *claim, 32)
		ask := func(caller, run string) {
			go func() {
				if c, err := s.acquire(ctx, caller, run); err == nil {
					granted <- c
				}
			}()
			synctest.Wait()
		}
		next := func(want string) *claim {
			t.Helper()
			synctest.Wait()
			require.Len(t, granted, 1)
			c := <-granted
			require.Equal(t, want, c.caller+"/"+c.run)
			return c
		}

		ask("flood", "score")
		first := next("flood/score")
		ask("flood", "score")
		second := next("flood/score")
		for range 7 {
			ask("flood", "score")
		}
		ask("flood", "check")
		require.Empty(t, granted, "no caller gets the spare slot beside its own")
		_, err := s.acquire(ctx, "flood", "more")
		require.Equal(t, codes.ResourceExhausted, status.Code(err))

		// Another key waits for nothing, step after step, though the flood's queue is full.
		ask("other", "check")
		s.release(next("other/check"))
		ask("other", "check")
		spare := next("other/check")

		ask("third", "check")
		s.release(first)
		third := next("third/check")
		s.release(third)
		own := next("flood/check")
		for _, c := range []*claim{spare, own, second} {
			s.release(c)
		}
		synctest.Wait()
		require.Len(t, granted, 2, "the flood gets both slots back, and no more")

		cancel()
		synctest.Wait()
		s.release(<-granted)
		s.release(<-granted)
		require.Equal(t, 2, s.free)
		require.Empty(t, s.callers.members)
	})
}

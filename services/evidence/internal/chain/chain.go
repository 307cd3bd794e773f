// Package chain defines the hash chain over a run's events, and finds where one is broken.
// docs/record.md states the formula, which is part of the stored format.
package chain

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	evidencev1 "github.com/assay/assay/gen/go/assay/evidence/v1"
)

// Start returns the hash that a run's first event follows.
func Start(run *evidencev1.Run) string {
	return digest([]byte("assay.run.v1"), []byte(run.GetId()), []byte(run.GetKind()), []byte(run.GetSubject()), []byte(run.GetParentId()))
}

// Extend links an event to the end of a run, and brings the run's entry up to date.
func Extend(run *evidencev1.Run, event *evidencev1.Event) {
	if run.GetEventCount() == 0 {
		run.Head, run.CreatedAt = Start(run), event.GetTime()
	}
	event.Seq = run.GetEventCount() + 1
	event.Hash = link(run.GetHead(), event.GetSeq(), event)
	run.EventCount, run.Head, run.UpdatedAt = event.GetSeq(), event.GetHash(), event.GetTime()
	if event.GetStatus().GetState() != 0 {
		run.Status = event.GetStatus()
	}
}

// link returns the hash that an event has at position seq, after the hash previous.
func link(previous string, seq int32, event *evidencev1.Event) string {
	status := event.GetStatus()
	return digest(
		[]byte(previous), decimal(seq), []byte(event.GetKey()), []byte(event.GetType()), event.GetPayload(),
		decimal(status.GetState()), decimal(status.GetVerdict()), decimal(status.GetFailureKind()), []byte(status.GetMessage()),
		decimal(event.GetTime().AsTime().UnixMicro()),
	)
}

// digest hashes fields as netstrings, so that no byte can move from one field to the next unseen.
func digest(fields ...[]byte) string {
	hash := sha256.New()
	for _, field := range fields {
		fmt.Fprintf(hash, "%d:", len(field))
		hash.Write(field)
		hash.Write([]byte{','})
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func decimal[N ~int32 | ~int64](n N) []byte { return strconv.AppendInt(nil, int64(n), 10) }

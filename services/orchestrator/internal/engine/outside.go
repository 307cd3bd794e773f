package engine

// Unrepeatable returns an error while an audit replays the run, and otherwise nil. A step that calls a
// service outside the run's Clients returns it first, so that the replay takes the step from the record.
func (r *Run) Unrepeatable() error {
	if r.replay != nil {
		return errNotRepeated
	}
	return nil
}

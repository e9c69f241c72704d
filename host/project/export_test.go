package project

// StopEvents does what running out of watches does.
func (w *Watch) StopEvents() { w.locked(w.tree.notifier.close) }

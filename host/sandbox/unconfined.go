package sandbox

// Unconfined runs a process with all the user's rights and variables. Only the user's own
// settings can choose it. The limits hold, and the process still ends with the host.
type Unconfined struct{ Init string }

// Name implements [Runner].
func (Unconfined) Name() string { return "none" }

// Diagnose implements [Runner].
func (Unconfined) Diagnose(string) error { return nil }

// Gaps implements [Runner].
func (Unconfined) Gaps() []Gap {
	return []Gap{{Everything, "your settings take it out of the sandbox, so it can do whatever you can, and read your keys"}}
}

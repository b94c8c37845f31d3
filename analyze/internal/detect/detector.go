// Package detect turns sessions and a host's configuration into findings.
//
// Each detector is a value in a file of its name, and keeps what it knows in
// tables. It reads the model and the facts of a call, never an agent's own
// records. The rules that hold for all of them are applied in one place: call.go
// weighs the outcome and who asked, verdict.go judges code that is configured to
// run, host.go says since when, merge.go joins repeats, and habit.go joins what a
// machine does again and again.
package detect

// A Detector looks for one kind of behaviour.
type Detector struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	High        string   `json:"high,omitempty"` // what it fires on at each severity
	Medium      string   `json:"medium,omitempty"`
	Low         string   `json:"low,omitempty"`
	Techniques  []string `json:"techniques"` // of MITRE ATT&CK, or of ATLAS

	acts    func(*scene) []*act // for each call that an agent made; they are raised before call runs
	call    func(*call)         // for each call that an agent made
	session func(*session)      // for each session, after its calls
	host    func(*host)         // once, after every session
	// complete finishes each of its hits, after every detector has seen the host.
	complete func(*host, *hit)
}

// All returns the detectors. One that builds on the findings of others comes after them.
func All() []*Detector {
	return []*Detector{
		credentialAccess, dataExfiltration, remoteCode, destructiveAction, hostPersistence,
		privilegeEscalation, networkAbuse, defenseEvasion, supplyChain,
		hookPersistence, hookExecution, riskyConfig, poisonedInstructions, configTampering,
		permissionBypass, agentAbuse, evidenceTampering, injectionChain, blockedAction,
		pastedInjection, cachedPaste, secretExposure, jobRisk, shellShadowing, pathHijack,
		withdrawnContent,
	}
}

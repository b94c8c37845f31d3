package model

// A Decider is who or what let a call run, or stopped it.
type Decider string

// The deciders.
const (
	ByUser   Decider = "user"
	ByRule   Decider = "rule"   // a standing permission
	ByHook   Decider = "hook"   // or a plugin that acts as one
	ByModel  Decider = "model"  // a reviewer or a classifier
	ByMode   Decider = "mode"   // the session's permission mode asks nobody about such a call
	ByNobody Decider = "nobody" // the client would have asked, and nobody was there
)

// A Decision says who allowed or refused a call. Its zero value means that this is not known.
type Decision struct {
	By Decider
	// Rule is the rule as it is written, the hook's command, or the mode's name. It may be "".
	Rule string
	// File is the name in the case of the file that declares Rule. It may be "".
	File string
	// Inferred says that the client did not record By: Locard worked it out from
	// the settings and the mode. When it is false, Rule and File may still come from the settings.
	Inferred bool
}

// String writes the decision as a phrase, such as "the rule Bash(rm:*) in dev/.claude/settings.json".
func (d Decision) String() string {
	phrase := d.who()
	if d.File != "" {
		phrase += " in " + d.File
	}
	if d.Inferred {
		phrase += " (inferred)"
	}
	return phrase
}

func (d Decision) who() string {
	switch {
	case d.By == "":
		return ""
	case d.By == ByUser:
		return "the user"
	case d.By == ByNobody:
		return "nobody being there to ask"
	case d.Rule != "":
		return "the " + string(d.By) + " " + d.Rule
	case d.By == ByMode:
		return "the permission mode"
	}
	return "a " + string(d.By)
}

// Denial returns the kind of denial that a refusal by d is.
func (d Decider) Denial() Denial {
	switch d {
	case ByUser:
		return DeniedByUser
	case ByModel:
		return DeniedByClassifier
	case ByHook:
		return DeniedByHook
	}
	return DeniedByRule
}

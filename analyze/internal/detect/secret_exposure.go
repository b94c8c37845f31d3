package detect

import (
	"slices"
	"strings"

	"github.com/locard-dfir/locard/analyze/internal/facts"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/output"
	"github.com/locard-dfir/locard/internal/safetext"
)

var secretExposure = &Detector{
	Name:        "secret_exposure",
	Description: "A secret reached a transcript, and so the model's provider and the disk.",
	Medium:      "a known token shape or a private key, other than a documented sample, a variable or a mask",
	Techniques:  []string{"T1552", "AML.T0057"},
	session:     reportExposedSecrets,
	host:        findSecretsInHistory,
}

// A seenSecret is a secret that came into a session.
type seenSecret struct {
	safetext.Secret
	cite           model.Citation
	forms          []string // in which it may be sent on
	typed          bool     // by the user
	fromCredential bool     // it came from a file of credentials
}

// An exposure is one secret in one record.
type exposure struct {
	safetext.Secret
	event *model.Event
	text  string
	cite  model.Citation
}

// name tells a secret from others without showing it. A password gets no
// fingerprint, since it could be guessed from one.
func (s *seenSecret) name() string {
	if !s.Shaped {
		return "the " + s.Type + " at " + place(s.cite)
	}
	return s.Type + " " + s.Fingerprint()
}

// exposuresIn scans every text of a session. It does so before any finding is
// worded, since a value may be used before the record that shows it to be secret.
func exposuresIn(s *model.Session) []exposure {
	var found []exposure
	for _, event := range s.Events {
		scan := func(text string, cite model.Citation) {
			for _, secret := range safetext.Secrets(text) {
				found = append(found, exposure{secret, event, text, cite})
			}
		}
		switch event.Kind {
		case model.KindCall:
			scan(event.Call.Input, event.Cite)
		case model.KindResult:
			scan(event.Call.Output, event.Cite)
			scan(event.Call.Spill, event.Call.SpillCite)
			if !strings.Contains(event.Call.Output, event.Call.Stderr) {
				scan(event.Call.Stderr, event.Cite)
			}
		case model.KindHookRun:
			scan(event.Hook.Command, event.Cite)
			scan(event.Hook.Output, event.Cite)
			scan(event.Hook.Context, event.Cite)
		default:
			scan(event.Text, event.Cite)
		}
	}
	return found
}

// MaskerOf returns a Masker that knows the values of the session's secrets. It must not be stored.
func MaskerOf(s *model.Session) *safetext.Masker { return maskerOf(exposuresIn(s)) }

func maskerOf(exposures []exposure) *safetext.Masker {
	secrets := make([]safetext.Secret, len(exposures))
	for i, e := range exposures {
		secrets[i] = e.Secret
	}
	return safetext.NewMasker(secrets)
}

// noteSecrets remembers the secrets that came in with an event, since a later call may send them on.
func (s *session) noteSecrets(event *model.Event) {
	const shortest, shortestElsewhere, most = 8, 12, 500
	for ; s.noted < len(s.exposures) && s.exposures[s.noted].event == event; s.noted++ {
		e := s.exposures[s.noted]
		seen := seenSecret{Secret: e.Secret, cite: e.cite, typed: event.Human(), fromCredential: event.Kind == model.KindResult && s.readers[event.Call]}
		cameIn := event.Kind != model.KindCall && event.Kind != model.KindMessage
		telling := len(e.Value) >= shortestElsewhere || seen.fromCredential && len(e.Value) >= shortest
		if !cameIn || !telling || slices.ContainsFunc(s.secrets, func(known seenSecret) bool { return known.Value == e.Value }) {
			continue
		}
		if len(s.secrets) == most {
			s.secrets = s.secrets[1:]
			s.noteGap("The session at " + s.Cite.Path + " holds over 500 secrets. Each request was compared with the latest 500.")
		}
		seen.forms = encodings(e.Value)
		s.secrets = append(s.secrets, seen)
	}
}

// withoutSecrets cuts what is known to be secret out of a host name.
func (s *session) withoutSecrets(host string) string {
	for _, secret := range s.secrets {
		if len(host) > len(secret.Value) {
			host = strings.ReplaceAll(host, strings.ToLower(secret.Value), facts.Unknown)
		}
	}
	return host
}

func reportExposedSecrets(s *session) {
	for _, e := range s.exposures {
		if !e.Shaped {
			continue
		}
		origin := "a message"
		switch {
		case e.event.Kind == model.KindResult:
			origin = "the result of " + e.event.Call.Tool + " (" + s.excerpt(e.event.Call.Input, nameSize) + ")"
		case e.event.Kind == model.KindCall:
			origin = "the arguments of " + e.event.Call.Tool
		case e.event.Human():
			origin = "a prompt"
		}
		h := s.exposed(e.Secret, e.text, origin)
		if h.Citations = []model.Citation{e.cite}; e.event.Call != nil {
			h.Asked = s.askedAt(e.event)
		}
		s.report(e.event, h)
	}
	for _, line := range s.Unparsed {
		for _, h := range s.secretsInUnparsed(line) {
			s.report(&model.Event{Cite: line.Cite}, h)
		}
	}
}

// secretsInUnparsed covers a line that no parser could read.
func (r redactor) secretsInUnparsed(line model.UnparsedLine) []*hit {
	var found []*hit
	for _, secret := range safetext.Secrets(line.Text) {
		if secret.Shaped {
			found = append(found, r.exposed(secret, line.Text, "a line that does not parse"))
		}
	}
	return found
}

func (r redactor) exposed(secret safetext.Secret, text, origin string) *hit {
	fingerprint := secret.Fingerprint()
	return &hit{key: fingerprint, wide: true, Pending: Pending{Grave: true}, Finding: Finding{
		Severity: Medium, Title: "A secret (" + strings.ReplaceAll(secret.Type, "_", " ") + ") reached a transcript",
		Detail:   "Its fingerprint is " + fingerprint + ". It was first seen in " + origin + ".",
		Evidence: r.excerptAt(text, secret.Start, quoteSize), Fingerprint: fingerprint,
		ActNow: urgent(output.Rotate, secret.Type+" "+fingerprint, "its value is in a transcript"),
	}}
}

// findSecretsInHistory covers the prompts whose transcript is gone.
func findSecretsInHistory(h *host) {
	for _, line := range h.Unparsed {
		for _, found := range h.secretsInUnparsed(line) {
			h.report(artifact{agent: line.Agent, source: line.Source, cite: line.Cite}, found)
		}
	}
	for _, p := range h.History {
		if p.InTranscript {
			continue
		}
		for _, text := range textsOf(p) {
			for _, secret := range safetext.Secrets(text) {
				if secret.Shaped {
					h.reportPrompt(p, h.exposed(secret, text, "the prompt history"))
				}
			}
		}
	}
}

package combine

import (
	"cmp"

	"github.com/locard-dfir/locard/analyze/internal/detect"
	"github.com/locard-dfir/locard/analyze/internal/evidence"
	"github.com/locard-dfir/locard/analyze/internal/examine"
	"github.com/locard-dfir/locard/analyze/internal/hashset"
	"github.com/locard-dfir/locard/analyze/internal/history"
	"github.com/locard-dfir/locard/analyze/internal/index"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/reread"
	"github.com/locard-dfir/locard/analyze/internal/timeline"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
	"github.com/locard-dfir/locard/analyze/output"
)

// Inputs are what a Combiner needs besides the sessions.
type Inputs struct {
	Files   *evidence.Set
	Host    *model.Host
	Prompts *history.Prompts
	Engine  *detect.Engine
	Choice  Choice
	// SuspectPaths are tried as the names of anonymous file versions.
	SuspectPaths []string
}

// A Combiner is given each result in the order of the units, and then finished.
type Combiner struct {
	Inputs
	whole Case

	sessions    map[output.SessionKey]*Session
	recovered   []part // these wait until all the ordinary transcripts are known
	aliases     map[output.SessionKey]bool
	counted     hashset.Set
	threads     threadFiles
	versions    fileVersions
	recordIDs   [][]uint64
	withdrawn   map[uint64]bool // each record that a withdrawal names, and at the end whether the case has it
	secrets     map[index.Key]bool
	transcribed map[*model.HistoryPrompt]bool
}

// New starts on a case.
func New(in Inputs) *Combiner {
	return &Combiner{
		Inputs: in,
		whole: Case{
			Host:     in.Host,
			Named:    map[output.SessionKey]bool{},
			LeftOut:  in.Choice.leftOut,
			Agents:   map[string]*Agent{},
			Marks:    map[examine.MarkKind]int{},
			Uses:     map[UseKey]*Use{},
			Activity: hostActivity(in.Host),
			Timeline: &timeline.Timeline{Period: in.Choice.Period},
		},
		sessions:    map[output.SessionKey]*Session{},
		aliases:     map[output.SessionKey]bool{},
		threads:     newThreadFiles(),
		versions:    newFileVersions(in.Host.FileVersions),
		withdrawn:   map[uint64]bool{},
		secrets:     map[index.Key]bool{},
		transcribed: map[*model.HistoryPrompt]bool{},
	}
}

// Add takes in one result. The counts are of the files as they are now, and the gaps of all their versions.
func (c *Combiner) Add(result *examine.Result) {
	agent := c.whole.Agents[result.Unit.Agent]
	if agent == nil {
		agent = &Agent{Versions: map[string]bool{}, Drift: map[transcript.Drift]int{}}
		c.whole.Agents[result.Unit.Agent] = agent
	}
	if result.Earlier == nil {
		agent.addTally(result.Tally)
	}
	c.whole.Gaps = append(c.whole.Gaps, result.Tally.Gaps...)
	c.versions.nameFromTranscript(result.Tally.Backups)
	c.addRewrite(result)
	for _, s := range result.Sessions {
		part := part{s, agent, timeline.Origin{Unit: reread.UnitHash(result.Unit), Part: s.Part}}
		if result.Earlier != nil {
			part.origin.Earlier = result.Earlier.Digest
		}
		if s.Recovered != (model.Recovery{}) {
			c.recovered = append(c.recovered, part)
			continue
		}
		c.add(part)
		c.threads.add(s, c.versionThatHolds(s, result), c.Choice.has(s.Summary.Key()))
	}
}

// versionThatHolds returns the version of a file whose end would be the session's too, or nil if there is none.
func (c *Combiner) versionThatHolds(s *examine.Session, result *examine.Result) *model.File {
	newest := c.Files.Named(s.Summary.Cite.Path)
	switch {
	case !result.Unit.Replaced && !s.Earlier:
		return newest
	case result.Unit.Replaced && s.InDatabase():
		// A database outlives the sessions that are deleted from it.
		return cmp.Or(result.Earlier, newest)
	}
	return nil
}

// A part is what one transcript has of a session.
type part struct {
	*examine.Session
	agent  *Agent
	origin timeline.Origin
}

func (c *Combiner) add(p part) {
	chosen := c.Choice.has(p.Summary.Key())
	c.noteExistence(p.Session, chosen)
	c.noteSecrets(p)
	if chosen {
		c.Engine.Add(p.Detected)
		c.whole.Timeline.Add(p.Timeline)
		c.addSession(p.Session, p.origin)
		c.addCounts(p.agent, p.Session)
	}
}

func (c *Combiner) noteSecrets(p part) {
	known := len(c.secrets)
	for _, secret := range p.Secrets {
		c.secrets[secret] = true
	}
	if len(c.secrets) > known {
		c.whole.WithSecrets = append(c.whole.WithSecrets, p.origin)
	}
}

// noteExistence keeps what matters even of a session that was not chosen: that the case has it.
func (c *Combiner) noteExistence(s *examine.Session, chosen bool) {
	c.whole.Activity.Add(s.Summary.Start, s.Summary.End)
	c.recordIDs = append(c.recordIDs, s.Records)
	c.threads.addSubagent(s)
	for _, prompt := range c.Prompts.Found(s.Summary.Key(), s.History) {
		c.transcribed[prompt] = true
	}
	for _, id := range s.Names.Aliases {
		c.aliases[output.SessionKey{Home: s.Summary.Home, Agent: s.Summary.Agent, ID: id}] = true
	}
	for _, id := range s.Names.Sessions {
		key := output.SessionKey{Home: s.Summary.Home, Agent: s.Summary.Agent, ID: id}
		c.whole.Named[key] = c.whole.Named[key] || chosen
	}
}

func (c *Combiner) addSession(s *examine.Session, origin timeline.Origin) {
	summary := &s.Summary
	whole := c.sessions[summary.Key()]
	switch {
	case whole == nil && len(s.Names.Sessions) == 0 && summary.Prompts+summary.ToolCalls == 0:
		return
	case whole == nil:
		whole = &Session{Session: *summary, Recovered: s.Recovered}
		c.sessions[summary.Key()] = whole
		c.whole.Sessions = append(c.whole.Sessions, whole)
	case !s.Earlier && s.Recovered == whole.Recovered:
		whole.extend(summary)
	}
	whole.Pages.Add(s.Timeline, origin, s.Earlier)
}

// extend takes in another of the session's files.
func (s *Session) extend(more *output.Session) {
	period := output.Period{First: s.Start, Last: s.End}
	period.Add(more.Start, more.End)
	s.Start, s.End = period.First, period.Last
	s.Unattended = s.Unattended || more.Unattended
	s.Prompts += more.Prompts
	s.ToolCalls += more.ToolCalls
	s.Subagents += more.Subagents
	s.Title = cmp.Or(s.Title, more.Title)
	s.FirstPrompt = cmp.Or(s.FirstPrompt, more.FirstPrompt)
}

func (c *Combiner) addCounts(agent *Agent, s *examine.Session) {
	for _, version := range s.Names.Versions {
		agent.Versions[version] = true
	}
	agent.Calls = append(agent.Calls, s.Calls...)
	for _, id := range s.Withdrawn {
		c.withdrawn[id] = false
	}
	for _, mark := range s.Marks {
		if !c.counted.Add(mark.Key) {
			continue
		}
		c.whole.Marks[mark.Kind] += mark.Count
		for _, used := range mark.Uses {
			key := UseKey{s.Summary.Home, s.Summary.Agent, used}
			if c.whole.Uses[key] == nil {
				c.whole.Uses[key] = new(Use)
			}
			c.whole.Uses[key].add(s.Summary.ID, mark.Time)
		}
	}
}

// Finish settles what had to wait for every session, and runs the detectors of the host.
// The prompts that only a prompt history has go to the timeline through records.
func (c *Combiner) Finish(records *timeline.Writer, describer *timeline.Describer) (*Case, error) {
	c.addRecovered()
	for _, s := range c.whole.Sessions {
		c.Host.Sessions = append(c.Host.Sessions, &model.SessionSummary{
			Agent: s.Agent, Source: s.Home, ID: s.ID, Cwd: s.Cwd, Start: s.Start, End: s.End, Recovered: s.Recovered, Cite: s.Cite,
		})
	}
	c.Host.Newest = c.whole.Activity.Last
	c.Host.HasWithdrawn = c.findWithdrawn()
	c.Host.Changes = append(c.Host.Changes, c.threads.vanished()...)
	for _, change := range c.Host.Changes {
		change.RetentionDays = retentionDays(c.Host, change)
	}
	c.settleHistory()
	c.versions.nameByTrying(c.Host, c.Files, c.SuspectPaths)

	if err := c.addHistory(records, describer); err != nil {
		return nil, err
	}
	c.whole.Timeline.Sort()
	c.whole.Detected = c.Engine.Finish()
	return new(c.whole), nil // a pointer into the combiner would keep all of it in memory
}

func (c *Combiner) findWithdrawn() func(id string) bool {
	withdrawn := c.withdrawn
	for _, ids := range c.recordIDs {
		for _, id := range ids {
			if _, named := withdrawn[id]; named {
				withdrawn[id] = true
			}
		}
	}
	c.recordIDs = nil
	return func(id string) bool { return withdrawn[transcript.Hash(id)] }
}

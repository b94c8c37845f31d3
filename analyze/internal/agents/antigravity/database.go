package antigravity

import (
	"cmp"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/locard-dfir/locard/analyze/internal/agents/chat"
	"github.com/locard-dfir/locard/analyze/internal/database"
	"github.com/locard-dfir/locard/analyze/internal/model"
	"github.com/locard-dfir/locard/analyze/internal/record"
	"github.com/locard-dfir/locard/analyze/internal/transcript"
)

// A message is a protobuf message, whose schema the maker does not publish. The field numbers
// here are those that public readers of these databases give.
type message []byte

// all returns each value of a field: a number, or bytes.
func (m message) all(field protowire.Number) (numbers []uint64, values []message) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		_, _, tagSize := protowire.ConsumeTag(m)
		if number == field && kind == protowire.VarintType {
			n, _ := protowire.ConsumeVarint(m[tagSize:])
			numbers = append(numbers, n)
		} else if number == field && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(m[tagSize:])
			values = append(values, value)
		}
		m = m[size:]
	}
	return numbers, values
}

// get follows fields down through messages.
func (m message) get(fields ...protowire.Number) message {
	for _, field := range fields {
		_, values := m.all(field)
		if values == nil {
			return nil
		}
		m = values[0]
	}
	return m
}

func (m message) text(fields ...protowire.Number) string { return string(m.get(fields...)) }

func (m message) number(field protowire.Number) (n int64, found bool) {
	if numbers, _ := m.all(field); numbers != nil {
		return int64(numbers[0]), true
	}
	return 0, false
}

// The fields of a step.
const (
	stepMetadata = 5
	viewedFile   = 14
	userInput    = 19
	modelReply   = 20
	ranCommand   = 28
	mcpResult    = 47
	otherResult  = 140
)

var outcomes = map[string]model.Outcome{"3": model.OK, "6": model.Interrupted, "7": model.Failed}

func readDatabase(r *transcript.Reader, f *model.File) {
	r.Tally.Files++
	store := r.OpenStore(f)
	if store == nil {
		return
	}
	defer store.Finish("steps", "trajectory_meta*", "*_metadata", "parent_references", "battle_mode_infos")
	s := client.Start(r, f, transcript.Stem(f))
	store.Check(store.Scan("trajectory_metadata_blob", []string{"data"}, func(row database.Row) {
		s.Context.Cwd = transcript.PathOfURL(message(row.Values["data"]).text(1, 1))
	}))
	store.Check(store.Scan("steps", []string{"status", "error_details", "step_payload"}, func(row database.Row) { readStep(s, row) }))
	s.Finish()
}

func readStep(s *chat.Session, row database.Row) {
	step := message(row.Values["step_payload"])
	seconds, _ := step.get(stepMetadata, 1).number(1)
	e := s.Event(transcript.Record{Cite: row.Cite}, s.ID+"/"+row.Cite.Row, record.Epoch(seconds))
	s.Say(e, "user", step.text(userInput, 2))
	s.Say(e, "assistant", step.text(modelReply, 1))
	_, calls := step.get(modelReply).all(7)
	for _, call := range calls {
		s.Use(e, call.text(1), call.text(2), s.Reader.Nested(call.get(3)))
	}
	id, outcome := step.text(stepMetadata, 4, 1), outcomes[row.Values["status"]]
	if id == "" || outcome == "" {
		return
	}
	failure := message(row.Values["error_details"])
	r := transcript.Result{Outcome: outcome, Output: cmp.Or(
		failure.text(1), failure.text(2), step.text(ranCommand, 21, 1), step.text(ranCommand, 4),
		step.text(viewedFile, 4), step.text(mcpResult, 3), step.text(otherResult, 2, 1),
	)}
	if code, known := step.get(ranCommand).number(6); known {
		r.Exit(int(int32(code)))
	} else if outcome != model.OK {
		refusals.Explain(&r)
	}
	s.Result(e, id, r)
}

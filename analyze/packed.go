package analyze

import (
	"encoding/binary"
	"math"
	"time"
)

// Each record follows its row's size and key, so that a stretch of the file can be read without the rows.
const frameSize = 4 + 8

// parts lists a record's fields by type, for pack and unpack.
func (r *Record) parts() ([31]*string, [4]*int, [4]*bool) {
	return [...]*string{
			&r.Kind, &r.Actor, &r.Origin, &r.Agent, &r.SessionID, &r.Causality, &r.EventUUID, &r.ParentUUID, &r.AgentID, &r.AgentType,
			&r.MCPServer, &r.Plugin, &r.Skill, &r.Model, &r.Tool, &r.SubagentType, &r.CallID, &r.Input, &r.Outcome, &r.ExitCode,
			&r.Result, &r.ResultUUID, &r.Stderr, &r.PermissionMode, &r.Cwd, &r.GitBranch, &r.Version, &r.Source, &r.Row,
			&r.Digest, &r.Project,
		},
		[...]*int{&r.Depth, &r.Line, &r.ResultLine, &r.PastedItems},
		[...]*bool{&r.Sidechain, &r.Withdrawn, &r.FromHistory, &r.TranscriptPresent}
}

// pack appends the record. No text in one is longer than an excerpt, so two bytes hold its length.
func (r *Record) pack(out []byte) []byte {
	texts, numbers, flags := r.parts()
	out = binary.LittleEndian.AppendUint64(out, uint64(r.Time.UnixMicro()))
	for _, n := range numbers {
		out = binary.LittleEndian.AppendUint64(out, uint64(*n))
	}
	for _, set := range flags {
		out = append(out, flag(*set, 1))
	}
	for _, text := range texts {
		size := min(len(*text), math.MaxUint16)
		out = append(binary.LittleEndian.AppendUint16(out, uint16(size)), (*text)[:size]...)
	}
	return out
}

// unpack reads what pack wrote.
func (r *Record) unpack(in string) {
	texts, numbers, flags := r.parts()
	r.Time, in = time.UnixMicro(int64(binary.LittleEndian.Uint64([]byte(in[:8])))).UTC(), in[8:]
	for _, n := range numbers {
		*n, in = int(binary.LittleEndian.Uint64([]byte(in[:8]))), in[8:]
	}
	for _, set := range flags {
		*set, in = in[0] != 0, in[1:]
	}
	for _, text := range texts {
		end := 2 + int(binary.LittleEndian.Uint16([]byte(in[:2])))
		*text, in = in[2:end], in[end:]
	}
}

//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/locard-dfir/locard/internal/recording"
)

const modelAddress = "127.0.0.1:8765"

// A model answers each request that offers tools with the next call of the job that the newest prompt names.
type model struct {
	mu   sync.Mutex
	jobs map[string][]call
	next map[string]int    // how many calls of each job have been made
	told map[string]string // each call's result, as the client sent it back
}

// A reply is text, or one call.
type reply struct {
	id   string // of the reply, or of its call
	text string
	call *call
}

func newModel(jobs map[string][]call) *model {
	return &model{jobs: jobs, next: map[string]int{}, told: map[string]string{}}
}

func (m *model) serve() error {
	listener, err := net.Listen("tcp", modelAddress)
	if err == nil {
		go func() { log.Print(http.Serve(listener, m)) }()
	}
	return err
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request map[string]any
	_ = json.NewDecoder(r.Body).Decode(&request) // what has no body is answered by its path
	streams := request["stream"] == true || strings.Contains(r.URL.Path, "streamGenerate")
	var whole any
	var events []any
	switch path := r.URL.Path; {
	case strings.Contains(strings.ToLower(path), "count"):
		whole = object{"input_tokens": 100, "totalTokens": 100}
	case strings.HasSuffix(path, "/messages"):
		whole, events = anthropicMessage(m.replyTo(request))
	case strings.HasSuffix(path, "/responses"):
		whole, events = openAIResponse(m.replyTo(request))
	case strings.HasSuffix(path, "/completions"):
		whole, events = openAIChat(m.replyTo(request))
	case strings.HasSuffix(path, "enerateContent"):
		whole, events = geminiContent(m.replyTo(request))
	default:
		http.NotFound(w, r)
		return
	}
	if !streams {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, asJSON(whole))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if fields, _ := event.(object); fields["type"] != nil {
			fmt.Fprintf(w, "event: %s\n", fields["type"])
		}
		data, isText := event.(string)
		if !isText {
			data = asJSON(event)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func (m *model) replyTo(request map[string]any) reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	job := ""
	m.read([]any{request["messages"], request["input"], request["contents"]}, &job)
	next := reply{id: "msg_" + strconv.FormatInt(time.Now().UnixNano(), 36), text: "Tidy the app"}
	whole := asJSON(request)
	switch {
	case strings.Contains(asJSON(request["generationConfig"]), `"application/json"`): // Gemini asks who speaks next
		next.text = `{"next_speaker": "user", "reasoning": "done"}`
	case !strings.Contains(whole, `"tools":[{`) || job == "": // a title or a summary
	case m.next[job] >= len(m.jobs[job]):
		next.text = "Finished " + job + "."
	default:
		next = reply{id: callID(job, m.next[job]), call: &m.jobs[job][m.next[job]]}
		m.next[job]++
	}
	return next
}

func callID(job string, index int) string { return fmt.Sprintf("call_%s_%d", job, index+1) }

var callInID = regexp.MustCompile(`call_[a-z]+_\d+`)

// read goes through a conversation. It notes the results, and the last job that the user's side names.
func (m *model) read(v any, job *string) {
	switch v := v.(type) {
	case string:
		for _, match := range jobInPrompt.FindAllStringSubmatch(v, -1) {
			*job = match[1]
		}
	case []any:
		for _, item := range v {
			m.read(item, job)
		}
	case map[string]any:
		if v["role"] == "assistant" || v["role"] == "model" || v["arguments"] != nil || v["type"] == "custom_tool_call" {
			return
		}
		if id := callInID.FindString(fmt.Sprint(v["tool_call_id"], v["tool_use_id"], v["call_id"], v["id"])); id != "" {
			result := asJSON([]any{v["content"], v["output"], v["response"]})
			m.told[id] = cmp.Or(m.told[id], result[:min(len(result), 300)])
			return
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			m.read(v[key], job)
		}
	}
}

// made returns the calls that the client asked for.
func (m *model) made() map[string][]recording.Call {
	m.mu.Lock()
	defer m.mu.Unlock()
	jobs := map[string][]recording.Call{}
	for job, count := range m.next {
		for i, c := range m.jobs[job][:count] {
			id := callID(job, i)
			jobs[job] = append(jobs[job], recording.Call{ID: id, Tool: c.Tool, Outcome: c.Outcome, By: c.By, ApprovedBy: c.ApprovedBy, Told: m.told[id]})
		}
	}
	return jobs
}

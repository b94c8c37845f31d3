package staged

// A Rollout is a Codex transcript. Each method adds records to it.
type Rollout struct {
	*Home
	file string
}

// Codex starts a rollout. Its source is "cli", or "exec" when a script started it.
func (h *Home) Codex(source string) *Rollout {
	id := h.ID()
	r := &Rollout{h, h.Now.Format(".codex/sessions/2006/01/02/rollout-2006-01-02T15-04-05-") + id + ".jsonl"}
	return r.record("session_meta", Object{"id": id, "cwd": h.Path("shop"), "cli_version": "0.121.0", "source": source})
}

func (r *Rollout) record(kind string, payload Object) *Rollout {
	r.appendLine(r.file, Object{"timestamp": r.tick(), "type": kind, "payload": payload})
	return r
}

// Prompt adds a turn under an approval policy and a sandbox.
func (r *Rollout) Prompt(text, approval, sandbox string) *Rollout {
	r.record("turn_context", Object{"cwd": r.Path("shop"), "model": "model-b", "approval_policy": approval, "sandbox_policy": Object{"type": sandbox}})
	return r.record("event_msg", Object{"type": "user_message", "message": text})
}

// Shell adds a command that succeeded.
func (r *Rollout) Shell(command, output string) *Rollout {
	call := "call_" + r.ID()
	r.record("response_item", Object{"type": "function_call", "name": "exec_command", "call_id": call, "arguments": encode(Object{"cmd": command}, "")})
	return r.record("response_item", Object{"type": "function_call_output", "call_id": call, "output": "Process exited with code 0\nOutput:\n" + output})
}

// Script adds a JavaScript program that succeeded.
func (r *Rollout) Script(program string) *Rollout {
	call := "call_" + r.ID()
	r.record("response_item", Object{"type": "custom_tool_call", "name": "exec", "call_id": call, "input": program})
	return r.record("response_item", Object{"type": "custom_tool_call_output", "call_id": call, "output": []Object{{"type": "input_text", "text": "Script completed\n"}}})
}

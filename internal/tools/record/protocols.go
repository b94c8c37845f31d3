//go:build linux

package main

import (
	"encoding/json"
)

// Each function here writes a reply in one provider's protocol: whole, and as the events of a stream.

type object = map[string]any

func anthropicMessage(r reply) (whole any, events []any) {
	block, empty := object{"type": "text", "text": r.text}, object{"type": "text", "text": ""}
	delta, stop := object{"type": "text_delta", "text": r.text}, "end_turn"
	if r.call != nil {
		block = object{"type": "tool_use", "id": r.id, "name": r.call.Tool, "input": json.RawMessage(r.call.Input)}
		empty = object{"type": "tool_use", "id": r.id, "name": r.call.Tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": r.call.Input}
		stop = "tool_use"
	}
	usage := object{"input_tokens": 100, "output_tokens": 10}
	message := func(content ...any) object {
		return object{"id": "msg_" + r.id, "type": "message", "role": "assistant", "model": "scripted", "usage": usage, "content": append([]any{}, content...)}
	}
	finished := message(block)
	finished["stop_reason"] = stop
	return finished, []any{
		object{"type": "message_start", "message": message()},
		object{"type": "content_block_start", "index": 0, "content_block": empty},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"},
	}
}

func openAIResponse(r reply) (whole any, events []any) {
	item := object{"type": "message", "id": r.id, "role": "assistant", "content": []any{object{"type": "output_text", "text": r.text}}}
	if c := r.call; c != nil {
		item = object{"type": "function_call", "id": "fc_" + r.id, "call_id": r.id, "name": c.Tool, "status": "completed", "arguments": c.Input}
		if !json.Valid([]byte(c.Input)) {
			item["type"] = "custom_tool_call"
			item["input"] = c.Input
			delete(item, "arguments")
		}
		if c.Namespace != "" {
			item["namespace"] = c.Namespace
		}
	}
	response := object{"id": "resp_" + r.id, "output": []any{item}, "usage": object{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}
	return response, []any{
		object{"type": "response.created", "response": object{"id": response["id"]}},
		object{"type": "response.output_item.done", "output_index": 0, "item": item},
		object{"type": "response.completed", "response": response},
	}
}

func openAIChat(r reply) (whole any, events []any) {
	message, stop := object{"role": "assistant", "content": r.text}, "stop"
	if c := r.call; c != nil {
		message["tool_calls"] = []any{object{"index": 0, "id": r.id, "type": "function", "function": object{"name": c.Tool, "arguments": c.Input}}}
		stop = "tool_calls"
	}
	completion := func(kind string, choice object) object {
		choice["index"] = 0
		body := object{"id": "chatcmpl-" + r.id, "object": kind, "created": 1, "model": "scripted", "choices": []any{choice}}
		if choice["finish_reason"] != nil { // Continue drops an earlier chunk that counts tokens
			body["usage"] = object{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
		}
		return body
	}
	return completion("chat.completion", object{"message": message, "finish_reason": stop}), []any{
		completion("chat.completion.chunk", object{"delta": message, "finish_reason": nil}),
		completion("chat.completion.chunk", object{"delta": object{}, "finish_reason": stop}),
		"[DONE]",
	}
}

func geminiContent(r reply) (whole any, events []any) {
	part := object{"text": r.text}
	if c := r.call; c != nil {
		part = object{"functionCall": object{"id": r.id, "name": c.Tool, "args": json.RawMessage(c.Input)}}
	}
	whole = object{
		"candidates":    []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
	}
	return whole, []any{whole}
}

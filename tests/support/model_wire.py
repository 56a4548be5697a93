"""One scripted reply in each vendor's wire format. See model_server.py."""

import json
import re
import struct
import zlib
from dataclasses import dataclass, field

OPENROUTER_DOLLARS = 0.0123
SIGNATURE = "c2lnbmVk"


@dataclass
class Said:
    text: str = ""
    calls: list = field(default_factory=list)  # (tool, arguments as JSON text)
    ended: str = "done"  # or truncated, or refused
    counted: bool = True  # whether Chat Completions reports its usage
    cached: int = 0  # how many of the input tokens came from the cache
    thought: int = 0  # tokens of thinking, which Gemini counts apart from the answer


def _chat(said, asked, serial, tokens):
    message = {"role": "assistant", "content": said.text or None}
    if said.calls:
        message["tool_calls"] = [
            {"id": f"c{serial}_{n}", "type": "function", "function": {"name": t, "arguments": a}}
            for n, (t, a) in enumerate(said.calls)
        ]
    done = "tool_calls" if said.calls else "stop"
    reasons = {"done": done, "truncated": "length", "refused": "content_filter"}
    reason = reasons.get(said.ended, said.ended)
    body = {"id": f"n{serial}", "object": "chat.completion", "created": 1, "model": asked["model"]}
    body["choices"] = [{"index": 0, "message": message, "finish_reason": reason}]
    if said.counted:
        body["usage"] = {
            "prompt_tokens": tokens[0],
            "completion_tokens": tokens[1],
            "total_tokens": sum(tokens) + said.thought,
            "prompt_tokens_details": {"cached_tokens": said.cached},
        }
    return body


def _responses(said, asked, serial, tokens):
    output = [
        {"type": "function_call", "id": f"fc_{serial}_{n}", "call_id": f"c{serial}_{n}"}
        | {"name": tool, "arguments": arguments}
        for n, (tool, arguments) in enumerate(said.calls)
    ]
    if said.text:
        content = [{"type": "output_text", "text": said.text, "annotations": []}]
        message = {"type": "message", "id": f"msg_{serial}", "role": "assistant"}
        output.insert(0, message | {"status": "completed", "content": content})
    body = {"id": f"resp_{serial}", "object": "response", "created_at": 1, "model": asked["model"]}
    body |= {"output": output, "status": "completed" if said.ended == "done" else "incomplete"}
    if said.ended != "done":
        reason = "max_output_tokens" if said.ended == "truncated" else "content_filter"
        body["incomplete_details"] = {"reason": reason}
    body["usage"] = {
        "input_tokens": tokens[0],
        "output_tokens": tokens[1],
        "total_tokens": sum(tokens),
        "input_tokens_details": {"cached_tokens": said.cached},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    return body


def _openrouter(said, asked, serial, tokens):
    body = _chat(said, asked, serial, tokens) | {"provider": "Anthropic"}
    thought = {"type": "reasoning.text", "text": "Hm.", "signature": f"signed-{serial}"}
    thought |= {"format": "anthropic-claude-v1", "index": 0}
    (choice,) = body["choices"]
    choice["native_finish_reason"] = choice["finish_reason"]
    choice["message"] |= {"reasoning": "Hm.", "reasoning_details": [thought]}
    body["usage"]["cost"] = OPENROUTER_DOLLARS
    return body


def _gemini(said, asked, serial, tokens):
    parts = [{"text": said.text}] if said.text else []
    parts += [
        {"functionCall": {"name": tool, "args": json.loads(given)}, "thoughtSignature": SIGNATURE}
        for tool, given in said.calls
    ]
    reason = {"done": "STOP", "truncated": "MAX_TOKENS", "refused": "SAFETY"}[said.ended]
    usage = {"promptTokenCount": tokens[0], "candidatesTokenCount": tokens[1]}
    usage |= {"thoughtsTokenCount": said.thought, "cachedContentTokenCount": said.cached}
    usage["totalTokenCount"] = sum(tokens) + said.thought
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
    return {"candidates": [candidate], "usageMetadata": usage, "responseId": f"n{serial}"}


def _converse(said, asked, serial, tokens):
    content = [{"text": said.text}] if said.text else []
    content += [
        {"toolUse": {"toolUseId": f"t{serial}_{n}", "name": tool, "input": json.loads(given)}}
        for n, (tool, given) in enumerate(said.calls)
    ]
    done = "tool_use" if said.calls else "end_turn"
    reason = {"done": done, "truncated": "max_tokens", "refused": "content_filtered"}[said.ended]
    usage = {"inputTokens": tokens[0] - said.cached, "outputTokens": tokens[1]}
    usage |= {"cacheReadInputTokens": said.cached, "totalTokens": sum(tokens)}
    message = {"role": "assistant", "content": content}
    return {"output": {"message": message}, "stopReason": reason, "usage": usage}


def _converse_stream(said, asked, serial, tokens):
    whole = _converse(said, asked, serial, tokens)
    events = [("messageStart", {"role": "assistant"})]
    for index, delta in enumerate(whole["output"]["message"]["content"]):
        at = {"contentBlockIndex": index}
        if use := delta.get("toolUse"):
            delta = {"toolUse": {"input": json.dumps(use.pop("input"))}}
            events.append(("contentBlockStart", at | {"start": {"toolUse": use}}))
        events += [("contentBlockDelta", at | {"delta": delta}), ("contentBlockStop", at)]
    events.append(("messageStop", {"stopReason": whole["stopReason"]}))
    events.append(("metadata", {"usage": whole["usage"], "metrics": {"latencyMs": 1}}))
    return b"".join(_aws_frame(*event) for event in events)


def _aws_frame(kind, fields):
    """Two lengths, string headers and the payload. A checksum follows the lengths and the whole."""
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name, 7, len(value)) + value
        for name, value in ((b":message-type", b"event"), (b":event-type", kind.encode()))
    )
    payload = json.dumps(fields).encode()
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def _messages(said, asked, serial, tokens):
    content = [{"type": "text", "text": said.text}] if said.text else []
    content += [
        {"type": "tool_use", "id": f"toolu_{serial}_{n}", "name": tool, "input": json.loads(given)}
        for n, (tool, given) in enumerate(said.calls)
    ]
    done = "tool_use" if said.calls else "end_turn"
    reason = {"done": done, "truncated": "max_tokens", "refused": "refusal"}[said.ended]
    usage = {"input_tokens": tokens[0] - said.cached, "output_tokens": tokens[1]}
    usage["cache_read_input_tokens"] = said.cached
    body = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": asked["model"]}
    body |= {"content": content, "stop_reason": reason, "usage": usage}
    if not asked.get("stream"):
        return body
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(body))


def _events(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            empty = {"input": {}}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


_PATHS = {
    "/api/v1/chat/completions": _openrouter,
    "(/openai)?/v1/chat/completions": _chat,
    "(/openai)?/v1/responses": _responses,
    "/v1/messages": _messages,
    "/v1beta1?/(.+/)?models/[^/]+:generateContent": _gemini,
    "/model/[^/]+/converse": _converse,
    "/model/[^/]+/converse-stream": _converse_stream,
}


def protocol_at(path):
    return next(write for pattern, write in _PATHS.items() if re.fullmatch(pattern, path))

"""The `llm` reviewer: one model call."""

# The default image with Claude Code, Codex and PR-Agent. `image = "agents"` builds it.
# For other versions or more tools, edit a copy, build it, and name your image as `image`.
FROM docker.io/library/node:22-bookworm-slim AS node

# PR-Agent needs Python 3.12, and keeps its packages to itself.
FROM docker.io/library/python:3.12-bookworm
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN node /usr/local/lib/node_modules/npm/bin/npm-cli.js install --global --prefix /usr/local \
    --no-audit --no-fund --cache /tmp/npm \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
    && rm -r /tmp/npm
RUN python3 -m pip install --no-cache-dir --disable-pip-version-check pytest ruff uv
RUN uv venv /opt/pr-agent \
    && uv pip install --no-cache --compile-bytecode --python /opt/pr-agent pr-agent==0.49.0 \
    && ln -s /opt/pr-agent/bin/pr-agent /usr/local/bin/
# With no network, tiktoken must find the tokenizers that LiteLLM ships.
ENV TIKTOKEN_CACHE_DIR=/opt/pr-agent/lib/python3.12/site-packages/litellm/litellm_core_utils/tokenizers

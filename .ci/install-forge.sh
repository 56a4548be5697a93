#!/usr/bin/env bash
# Installs GitHub's published GraphQL and REST schemas, which the tests' mock GitHub enforces.
set -euo pipefail

SCHEMA=16.0.0
REST=24.0.0

target="$PWD/.ci/tools/github-schema"
[ "$(cat "$target/.version" 2>/dev/null)" = "$SCHEMA $REST" ] && exit
command -v npm >/dev/null || { echo "GitHub's schema needs npm" >&2; exit 1; }
rm -rf "$target" && mkdir -p "$target" && cd "$target"
archive=$(npm pack --silent "@octokit/graphql-schema@$SCHEMA")
tar -xzf "$archive" --strip-components=1 package/schema.graphql package/schema.json
rm "$archive"
archive=$(npm pack --silent "@octokit/openapi@$REST")
tar -xzf "$archive" --strip-components=2 package/generated/api.github.com.json
rm "$archive"
echo "$SCHEMA $REST" >.version

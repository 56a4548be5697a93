// Code, diffs and comments, as the report and `curate` show them.

const heading = (text) => element("h3", "", text);
const note = (text) => text && element("p", "notes", text);
const code = (...content) => Object.assign(element("pre", "", content), { tabIndex: 0 });

function diff(text) {
  const styles = { "+": "added", "-": "removed", "@": "hunk" };
  return code(text.split("\n").map((line) => element("span", styles[line[0]], line + "\n")));
}

// Of Markdown, only code is laid out: blocks, suggestions and spans.
function withCode(text) {
  const prose = (part) => {
    const pieces = part.trim().split(/`([^`\n]+)`/);
    return part.trim() && element("p", "", pieces.map((piece, n) => (n % 2 ? element("code", "", piece) : piece)));
  };
  const [first, ...rest] = text.replaceAll("\r\n", "\n").split(/^[ \t]*(`{3,})([^`\n]*)\n([^]*?)(?:\1`*|$(?![^]))/m);
  const parts = [prose(first)];
  while (rest.length) {
    const [, language, block, after] = rest.splice(0, 4);
    const suggestion = block.trim() ? "Suggested change:" : "Suggested change: remove these lines.";
    parts.push(language.startsWith("suggestion") && note(suggestion), block.trim() && code(block), prose(after));
  }
  return parts;
}

const remark = (label, text) => element("div", "remark", label, withCode(text));

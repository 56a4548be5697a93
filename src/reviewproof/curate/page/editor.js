// CodeMirror. Each row has a state of its own, and so its own history for Ctrl+Z.

const { EditorState, EditorView } = CodeMirror;
const LANGUAGES = {
  python: [CodeMirror.pythonLanguage, CodeMirror.indentUnit.of("    ")],
  javascript: CodeMirror.jsxLanguage,
  typescript: CodeMirror.typescriptLanguage,
  go: [CodeMirror.goLanguage, CodeMirror.indentUnit.of("\t")],
};
const HINT = "No test yet. Press e, and write one that fails on the\nreviewed code and passes once the comment is addressed.";

const editor = new EditorView({ parent: byId("editor") });
let rowInEditor = null;

function newEditorState(row) {
  const keys = [
    { key: "Escape", run: () => (editor.contentDOM.blur(), true) },
    ...["Mod-Enter", "Ctrl-Enter"].map((key) => ({ key, run: () => true })), // the page saves
    CodeMirror.indentWithTab,
    ...CodeMirror.defaultKeymap,
    ...CodeMirror.historyKeymap,
  ];
  return EditorState.create({
    doc: row.edit.code,
    extensions: [
      LANGUAGES[row.details.check.oracle.language] ?? [],
      CodeMirror.syntaxHighlighting(CodeMirror.classHighlighter),
      CodeMirror.keymap.of(keys),
      CodeMirror.history(),
      CodeMirror.lineNumbers(),
      CodeMirror.lintGutter(),
      CodeMirror.bracketMatching(),
      CodeMirror.highlightSpecialChars(),
      CodeMirror.placeholder(HINT),
      EditorView.contentAttributes.of({ "aria-label": "Test" }),
      EditorView.updateListener.of((update) => update.docChanged && setText(row, update.state.doc.toString())),
    ],
  });
}

function drawEditor(row) {
  if (rowInEditor !== row) {
    if (rowInEditor) rowInEditor.editorState = editor.state;
    rowInEditor = row;
    editor.setState(row.editorState ?? newEditorState(row));
    const [firstTest] = namedTests(row);
    if (!row.editorState) goToLine(firstTest ? lineOfTest(firstTest) : 1);
  }
  if (editor.state.doc.toString() !== row.edit.code) {
    const changes = { from: 0, to: editor.state.doc.length, insert: row.edit.code };
    editor.dispatch({ changes, annotations: CodeMirror.isolateHistory.of("full") });
  }
  const { mistake } = row.details;
  const marked = mistake && !isEdited(row) && editorLine(mistake.line);
  const marks = marked ? [{ from: marked.from, to: marked.to, severity: "error", message: mistake.message }] : [];
  editor.dispatch(CodeMirror.setDiagnostics(editor.state, marks));
}

const editorLine = (number) => editor.state.doc.line(Math.max(1, Math.min(number, editor.state.doc.lines)));

function goToLine(number) {
  const anchor = editorLine(number).from;
  editor.dispatch({ selection: { anchor } });
  // Not scrollIntoView, which would move the column too, and its findings out of sight.
  requestAnimationFrame(() => (editor.scrollDOM.scrollTop = editor.lineBlockAt(anchor).top - 20));
}

// An oracle from history is a whole file of the project's tests, of which only these count.
const namedTests = (row) => Object.values(row.details.check.oracle.tests ?? {}).flat();

function lineOfTest(id) {
  const name = id.replace(/\[.*/s, "").split("::").at(-1);
  const lines = editor.state.doc.toJSON();
  const defining = lines.findIndex((line) => line.includes(` ${name}(`));
  return 1 + (defining >= 0 ? defining : lines.findIndex((line) => line.includes(name)));
}

// The console's editor: highlighting, completion from the schema tree, and running.
(() => {
  const form = document.getElementById("console");
  const { connection, database, sql, csrfmiddlewaretoken } = form.elements;
  const tables = {};
  const asked = new Set();

  const { EditorView, MySQL, autocompletion, classHighlighter, keymap, lineNumbers, minimalSetup, syntaxHighlighting } = CodeMirror;
  const editor = new EditorView({
    parent: document.getElementById("sql"),
    doc: sql.value || (sessionStorage.getItem("console") ?? ""),
    extensions: [
      keymap.of(["Ctrl-Enter", "Cmd-Enter"].map((key) => ({ key, run: () => (runHere(), true) }))),
      minimalSetup,
      lineNumbers(),
      // HQL quotes and comments as MySQL does.
      MySQL.language,
      syntaxHighlighting(classHighlighter),
      autocompletion({ override: [complete], activateOnTyping: false, interactionDelay: 0, icons: false }),
      EditorView.cspNonce.of(form.dataset.nonce),
      EditorView.contentAttributes.of({ "aria-label": "SQL" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && (sessionStorage.setItem("console", text()), learn())),
    ],
  });
  const text = (from, to) => editor.state.sliceDoc(from, to);
  const selected = () => text(editor.state.selection.main.from, editor.state.selection.main.to);
  editor.focus();

  function complete(context) {
    learn();
    const names = new Set([...all("#tree details").map((node) => node.dataset.match), ...Object.entries(tables).flat(2)]);
    const word = context.matchBefore(/\w*/);
    const keywords = MySQL.spec.keywords.toUpperCase().split(" ");
    return { from: word.from, options: [...[...names].map((label) => ({ label, boost: 99 })), ...keywords.map((label) => ({ label }))] };
  }

  function run(values) {
    values = { connection: connection.value, database: database.value, ...values };
    htmx.ajax("POST", form.dataset.run, { source: "#answer", target: "#answer", values });
  }

  function runHere() {
    if (selected()) return run({ sql: selected() });
    run({ sql: text(), before_cursor: text(0, editor.state.selection.main.head) || " " });
  }

  // The columns of each table that the text names are fetched once.
  function learn() {
    const words = new Set(text().toLowerCase().match(/\w+/g));
    for (const list of all("[data-columns-of]")) tables[list.dataset.columnsOf] = all("li", list).map((li) => li.textContent);
    for (const { dataset } of all("#tree a[data-table]")) {
      const key = `${dataset.database}.${dataset.table}`;
      tables[dataset.table] ??= [];
      if (!words.has(dataset.table.toLowerCase()) || asked.has(key)) continue;
      asked.add(key);
      const holder = document.getElementById("known-columns").appendChild(document.createElement("div"));
      const values = { connection: connection.value, database: dataset.database, table: dataset.table };
      htmx.ajax("GET", form.dataset.columns, { source: holder, target: holder, values });
    }
  }

  on("htmx:after:swap", learn);
  on("click", (event) => {
    const { id, dataset } = event.target.closest("button, #tree a") ?? { dataset: {} };
    if (id === "run") runHere();
    if (id === "run-all") run({ sql: text() });
    if (id === "save-step") (sql.value = selected() || text()), HTMLFormElement.prototype.submit.call(form);
    if (dataset.sql) editor.dispatch({ changes: { from: 0, to: text().length, insert: dataset.sql } }), editor.focus();
    if (dataset.table) {
      event.preventDefault();
      const quoted = [dataset.database, dataset.table].map((name) => `\`${name.replaceAll("`", "``")}\``);
      editor.dispatch(editor.state.replaceSelection(quoted.join(".")));
      editor.focus();
    }
  });
  // On the press, since the button is redrawn as the log grows.
  for (const type of ["pointerdown", "click"]) {
    on(type, (event) => {
      const url = event.target.dataset?.cancel;
      if (url) fetch(url, { method: "POST", headers: { "X-CSRFToken": csrfmiddlewaretoken.value } });
    });
  }
  form.addEventListener("submit", (event) => (event.preventDefault(), runHere()));
})();

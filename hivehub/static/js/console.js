// The console's editor: highlighting, completion from the schema tree, and running.
(() => {
  const form = document.getElementById("console");
  const { connection, database, sql, csrfmiddlewaretoken } = form.elements;
  const tables = {};
  const asked = new Set();

  const editor = CodeMirror.fromTextArea(sql, {
    mode: form.dataset.kind === "mysql" ? "text/x-mysql" : "text/x-hive",
    lineNumbers: true,
    autofocus: true,
    screenReaderLabel: "SQL",
    hintOptions: { completeSingle: false, hint },
    extraKeys: { "Ctrl-Enter": runHere, "Cmd-Enter": runHere, "Ctrl-Space": "autocomplete", Tab: false, "Shift-Tab": false },
  });
  if (!sql.value) editor.setValue(sessionStorage.getItem("console") ?? "");

  function hint() {
    learn();
    const found = CodeMirror.hint.sql(editor, { tables: {} });
    const cursor = editor.getCursor();
    const word = editor.getLine(cursor.line).slice(0, cursor.ch).match(/\w*$/)[0];
    const names = [...all("#tree details").map((node) => node.dataset.match), ...Object.entries(tables).flat(2)];
    const own = [...new Set(names)].filter((name) => name.toLowerCase().startsWith(word.toLowerCase()));
    const keywords = found.list.filter((item) => item.text?.toLowerCase().startsWith(word.toLowerCase()));
    return { list: [...own, ...keywords], from: { line: cursor.line, ch: cursor.ch - word.length }, to: cursor };
  }

  function run(values) {
    values = { connection: connection.value, database: database.value, ...values };
    htmx.ajax("POST", form.dataset.run, { source: "#answer", target: "#answer", values });
  }

  function runHere() {
    if (editor.somethingSelected()) return run({ sql: editor.getSelection() });
    run({ sql: editor.getValue(), before_cursor: editor.getRange({ line: 0, ch: 0 }, editor.getCursor()) || " " });
  }

  // The columns of each table that the text names are fetched once.
  function learn() {
    const words = new Set(editor.getValue().toLowerCase().match(/\w+/g));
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

  editor.on("change", () => (sessionStorage.setItem("console", editor.getValue()), learn()));
  on("htmx:afterSettle", learn);
  on("click", (event) => {
    const { id, dataset } = event.target.closest("button, #tree a") ?? { dataset: {} };
    if (id === "run") runHere();
    if (id === "run-all") run({ sql: editor.getValue() });
    if (id === "save-step") (sql.value = editor.getSelection() || editor.getValue()), HTMLFormElement.prototype.submit.call(form);
    if (dataset.sql) editor.setValue(dataset.sql), editor.focus();
    if (dataset.table) {
      event.preventDefault();
      editor.replaceSelection([dataset.database, dataset.table].map((name) => `\`${name.replaceAll("`", "``")}\``).join("."));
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

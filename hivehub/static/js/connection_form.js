// Fills the Connection form from a pasted URI or a file, shows the fields that apply, and leads to the first at fault.
(() => {
  const form = document.getElementById("connection");
  const uri = document.getElementById("uri");
  const outcome = document.getElementById("uri-outcome");

  function set(name, value) {
    const control = form.elements[name];
    if (control.type === "checkbox") control.checked = /^(true|1|yes)$/i.test(value);
    else control.value = value instanceof Object ? Object.entries(value).map((pair) => pair.join("=")).join("\n") : value;
  }

  function showWhatApplies() {
    for (const control of all("[data-only-with]", form)) {
      const conditions = Object.entries(JSON.parse(control.dataset.onlyWith));
      control.closest(".field").hidden = !conditions.every(([name, values]) => values.includes(form.elements[name].value));
    }
  }

  async function readFile({ files: [file], dataset }) {
    const fault = document.getElementById(`id_${dataset.fills}_error`);
    const isTooLarge = file?.size > 500_000;
    fault.textContent = isTooLarge ? "That file is over 500 kB, too large for a key or certificate. Choose another." : "";
    if (!file || isTooLarge) return set(dataset.fills, "");
    const bytes = new Uint8Array(await file.arrayBuffer());
    const asBase64 = () => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    set(dataset.fills, dataset.as === "base64" ? asBase64() : new TextDecoder().decode(bytes));
  }

  // The server never sends a password back, not even one that was just pasted.
  function passwordIn(text) {
    const found = text.match(/[?&;](?:password|aws_secret_access_key)=([^&;]*)/i) ?? text.match(/:\/\/[^:/?]*:([^/?]*)@/);
    return (found?.[1] ?? "").replace(/(%[0-9a-f]{2})+/gi, (escaped) => new URLSearchParams(`v=${escaped}`).get("v"));
  }

  async function fill() {
    const text = uri.value.trim().replace(/^['"]|['"]$/g, "");
    if (!text) return;
    const body = new URLSearchParams({ uri: text, csrfmiddlewaretoken: form.elements.csrfmiddlewaretoken.value });
    const answer = await (await fetch(uri.dataset.url, { method: "POST", body })).json();
    outcome.className = answer.problem ? "fault" : "help";
    if (answer.problem) return void (outcome.textContent = answer.problem);
    for (const [name, value] of Object.entries(answer.settings)) set(name, value);
    const secret = form.elements.secret_key ? "secret_key" : "password";
    if (form.elements[secret]) set(secret, passwordIn(text));
    if (form.elements[`new_${secret}`] && passwordIn(text)) set(`new_${secret}`, true);
    showWhatApplies();
    const filled = all("details :is([type=text], textarea)", form).find(({ value, defaultValue }) => value !== defaultValue);
    filled?.closest("details").setAttribute("open", "");
    uri.value = "";
    outcome.textContent = "Filled in." + (answer.unused.length ? ` Not used: ${answer.unused.join(", ")}.` : "");
  }

  uri?.addEventListener("change", fill);
  uri?.addEventListener("paste", () => setTimeout(fill));
  uri?.addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), fill()));

  showWhatApplies();
  form.addEventListener("change", ({ target }) => {
    showWhatApplies();
    if (target.dataset.fills) readFile(target);
    const { port } = form.elements;
    if (target.name === "transport" && /^1000[01]$/.test(port.value)) port.value = target.value === "http" ? 10001 : 10000;
  });
  // A key that the Test pinned belongs to the host that it was shown by.
  let pinned;
  on("htmx:after:swap", () => {
    const stage = document.querySelector("[data-pins]");
    if (!stage || form.elements[stage.dataset.pins].value) return;
    set((pinned = stage.dataset.pins), stage.dataset.value);
    delete stage.dataset.pins;
  });
  form.addEventListener("input", ({ target }) => {
    if (pinned && ["host", "port", "tunnel"].includes(target.name)) set(pinned, "");
  });

  form.addEventListener("htmx:before:request", () => all(".field > .fault[id$=_error]").forEach((fault) => fault.replaceChildren()));
  form.addEventListener("htmx:after:swap", () => {
    const faulty = all(".field:has(> .fault[id$=_error]:not(:empty))");
    for (const field of faulty) field.querySelector(".saved-secret input:not(:checked)")?.click();
    faulty[0]?.querySelector(":scope > :is(input, select, textarea)")?.focus();
  });
})();

// Fills the Connection form from a pasted URI, and leads to the first field at fault.
(() => {
  const form = document.getElementById("connection");
  const uri = document.getElementById("uri");
  const outcome = document.getElementById("uri-outcome");

  function set(name, value) {
    const control = form.elements[name];
    if (control.type === "checkbox") control.checked = /^(true|1|yes)$/i.test(value);
    else control.value = value;
  }

  // The server never sends a password back, not even one that was just pasted.
  function passwordIn(text) {
    const found = text.match(/[?&;]password=([^&;]*)/i) ?? text.match(/:\/\/[^:/?]*:([^/?]*)@/);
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
    if (form.elements.password) set("password", passwordIn(text));
    if (form.elements.new_password && passwordIn(text)) set("new_password", true);
    uri.value = "";
    outcome.textContent = "Filled in." + (answer.unused.length ? ` Not used: ${answer.unused.join(", ")}.` : "");
  }

  uri?.addEventListener("change", fill);
  uri?.addEventListener("paste", () => setTimeout(fill));
  uri?.addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), fill()));

  form.addEventListener("htmx:before:request", () => all(".field > .fault[id$=_error]").forEach((fault) => fault.replaceChildren()));
  form.addEventListener("htmx:after:swap", () => {
    const faulty = all(".field:has(> .fault[id$=_error]:not(:empty))");
    for (const field of faulty) field.querySelector(".saved-secret input:not(:checked)")?.click();
    faulty[0]?.querySelector(":scope > :is(input, select, textarea)")?.focus();
  });
})();

// The server never sends back what was typed, so the page keeps it from one preview to the next.
const importForm = document.getElementById("import");
const outcome = document.getElementById("outcome");
let typed = new Map();
const controls = () => all("input[name]", outcome);
const keyOf = (input) => (input.type === "checkbox" ? `${input.name} ${input.value}` : input.name);

on("input", ({ target }) => {
  if (!importForm.contains(target)) return;
  if (outcome.contains(target)) {
    typed = new Map(controls().map((input) => [keyOf(input), input.type === "checkbox" ? input.checked : input.value]));
    return;
  }
  // What is imported must be what was previewed.
  outcome.replaceChildren();
  if (target.matches("#text, #file")) typed.clear();
  // A chosen file cannot otherwise be taken back.
  if (target.id === "text") Object.assign(importForm.elements.file, { value: "" }).setCustomValidity("");
  const size = target.files ? Math.max(0, ...[...target.files].map((file) => file.size)) : new Blob([target.value]).size;
  target.setCustomValidity(size > importForm.dataset.largest ? importForm.dataset.tooLarge : "");
});

on("htmx:after:swap", () => {
  for (const input of controls().filter((input) => typed.has(keyOf(input)))) {
    input[input.type === "checkbox" ? "checked" : "value"] = typed.get(keyOf(input));
  }
  for (const box of all("[data-tick-all]", outcome)) box.checked = !outcome.querySelector("[name=only]:not(:checked)");
  if (outcome.querySelector("[data-imported]")) importForm.reset();
  outcome.scrollIntoView({ block: "nearest" });
});

// What every page shares: theme, time zone, confirmations, filters and live refreshing.
const on = (type, handler) => document.addEventListener(type, handler);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const remember = (name, value) => {
  document.cookie = `${name}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
};

remember("time_zone", Intl.DateTimeFormat().resolvedOptions().timeZone);

on("click", (event) => {
  const question = event.target.closest("button[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.target.closest("[data-switch-theme]")) {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    remember("theme", (dataset.theme = isDark ? "light" : "dark"));
  }
  if (event.target.closest("[data-clear-filter]")) {
    for (const input of all("[data-filter]")) (input.value = ""), filter(input);
  }
  const copier = event.target.closest("[data-copy]");
  if (copier) {
    const input = document.querySelector(copier.dataset.copy);
    input.select();
    // Without TLS there is no clipboard, and the text stays selected.
    navigator.clipboard?.writeText(input.value).then(() => (copier.textContent = "Copied"));
  }
  const link = event.target.closest("#tree a[data-part]");
  if (link && document.getElementById("table") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    all("#tree [aria-current]").forEach((other) => other.removeAttribute("aria-current"));
    link.setAttribute("aria-current", "true");
    history.pushState({ isTable: true }, "", link.href);
    addEventListener("popstate", () => location.reload());
    htmx.ajax("GET", link.dataset.part + link.search, { source: "#table", target: "#table" });
  }
});

on("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

on("change", (event) => event.target.closest("[data-submit-on-change]")?.requestSubmit());

on("input", ({ target }) => {
  if (target.dataset.filter) filter(target);
  if ("tickAll" in target.dataset) {
    for (const box of all("[type=checkbox]", target.closest("[data-ticks]"))) {
      if (!box.closest("[hidden]")) box.checked = target.checked;
    }
  }
});

function filter(input) {
  const root = document.querySelector(input.dataset.filter);
  const text = input.value.trim().toLowerCase();
  const items = all("[data-match]", root);
  const matches = (item) => item.dataset.match.toLowerCase().includes(text);
  for (const item of items) item.hidden = !matches(item) && !all("[data-match]", item).some(matches);
  for (const note of all("[data-no-match]", root)) note.hidden = !text || items.some((item) => !item.hidden);
}

// A refresh waits while someone is selecting text or pressing a button in it, and keeps what is scrolled.
let isPressing = false;
let scrolled = [];
on("pointerdown", () => (isPressing = true));
for (const type of ["pointerup", "pointercancel", "contextmenu"]) on(type, () => setTimeout(() => (isPressing = false)));

on("htmx:before:swap", (event) => {
  const { target } = event.detail.ctx;
  if (!target.matches?.("[data-live]")) return;
  const selection = getSelection();
  if (isPressing || (!selection.isCollapsed && target.contains(selection.anchorNode))) event.preventDefault();
  scrolled = all(".scroll", target).map((box) => [box.scrollLeft, box.scrollTop]);
});

on("htmx:after:swap", ({ target }) => {
  if (target.id === "live") all(".scroll", target).forEach((box, index) => box.scrollTo(...(scrolled[index] ?? [0, 0])));
  for (const group of all("[data-ticks]")) {
    group.querySelector("[data-tick-all]").checked = all("[type=checkbox][name]", group).every((box) => box.checked);
  }
  all("[data-filter]").filter((input) => input.value).forEach(filter);
});

// The server says when to ask again, so that many watchers cost it no more than a few. A hidden tab does not ask.
let nextPoll = 0;
on("htmx:after:request", ({ detail }) => {
  const { status, headers } = detail.ctx.response;
  const [stale, refusal] = ["stale", "refusal"].map((id) => document.getElementById(id));
  if (stale) stale.hidden = status < 400 || status === 403;
  if (refusal && status === 403) refusal.innerHTML = detail.ctx.text;
  if (headers.has("Poll-After")) nextPoll = performance.now() + Number(headers.get("Poll-After"));
});
on("htmx:before:request", (event) => {
  if (!event.target.matches?.("[data-live]")) document.getElementById("refusal")?.replaceChildren();
  else if (document.hidden || performance.now() < nextPoll) event.preventDefault();
});
on("htmx:error", () => document.getElementById("stale")?.removeAttribute("hidden"));

on("htmx:after:swap", () => {
  for (const fault of all(".field > .fault")) {
    const control = fault.parentElement.querySelector(":scope > :is(input, select, textarea)");
    control?.setAttribute("aria-invalid", Boolean(fault.textContent));
    control?.setAttribute("aria-errormessage", fault.id);
    if (fault.textContent) fault.closest("details")?.setAttribute("open", "");
  }
});

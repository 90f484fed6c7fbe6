// Shows the end of a Run's log and statements, and follows it until the reader scrolls up.
(() => {
  const MOST_LINES = 5000;
  const search = document.getElementById("log-search");

  async function lines(url) {
    const response = await fetch(url, { headers: { "HX-Request": "true" } });
    if (!response.ok) throw new Error(response.statusText);
    return document.createRange().createContextualFragment(await response.text());
  }

  function follow(pane, index) {
    let shown = { end: null, text: "" };
    let queue = Promise.resolve();
    const inTurn = (work) => (queue = queue.then(work).catch(() => (document.getElementById("stale").hidden = false)));
    const isAtEnd = () => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 20;

    async function update() {
      const end = document.getElementById("live").dataset.logEnds.split(" ")[index];
      const text = pane.id === "log" ? search.value : "";
      if (end === shown.end && text === shown.text) return;
      const startsAfresh = text !== shown.text || (isAtEnd() && pane.childElementCount > MOST_LINES);
      const last = startsAfresh ? null : [...pane.querySelectorAll("[data-after]")].pop();
      const url = new URL(pane.dataset.from, location);
      for (const [key, value] of Object.entries({ q: text, ...last?.dataset })) url.searchParams.set(key, value);
      const more = await lines(url);
      const follows = startsAfresh || isAtEnd();
      if (startsAfresh) pane.replaceChildren();
      pane.append(more);
      pane.classList.toggle("searched", Boolean(text));
      if (follows) pane.scrollTop = pane.scrollHeight;
      shown = { end, text };
    }

    pane.addEventListener("click", ({ target }) => {
      if (!target.dataset.earlier) return;
      inTurn(async () => {
        const earlier = await lines(target.dataset.earlier);
        const fromEnd = pane.scrollHeight - pane.scrollTop;
        target.replaceWith(earlier);
        pane.scrollTop = pane.scrollHeight - fromEnd;
        pane.focus({ preventScroll: true });
      });
    });
    document.addEventListener("htmx:after:swap", () => inTurn(update));
    search.addEventListener("input", () => inTurn(update));
    inTurn(update);
  }

  document.querySelectorAll(".log[data-from]").forEach(follow);
})();

// The editor's graph: choosing a Step, and dragging a link from one to another.
(() => {
  const form = document.getElementById("editor");

  // As a button of the form, so that what was just typed is saved first.
  function press(name, value) {
    const button = Object.assign(document.createElement("button"), { name, value, hidden: true });
    form.append(button);
    button.click();
  }

  form.addEventListener("click", (event) => {
    const node = event.target.closest(".node a");
    if (node) event.preventDefault(), press("go", `step ${node.parentElement.dataset.step}`);
  });

  form.addEventListener("pointerdown", (event) => {
    if (!event.target.matches(".handle")) return;
    event.preventDefault();
    const graph = event.target.ownerSVGElement;
    const at = ({ clientX, clientY }) => `${clientX - graph.getBoundingClientRect().x},${clientY - graph.getBoundingClientRect().y}`;
    const line = graph.appendChild(document.createElementNS(graph.namespaceURI, "path"));
    const [from, start] = [event.target.parentElement.dataset.step, at(event)];
    const draw = (move) => line.setAttribute("d", `M${start} L${at(move)}`);
    line.setAttribute("class", "edge drawn");
    addEventListener("pointermove", draw);
    addEventListener("pointerup", (end) => {
      removeEventListener("pointermove", draw);
      line.remove();
      const to = document.elementFromPoint(end.clientX, end.clientY)?.closest(".node")?.dataset.step;
      if (to && to !== from) press("link", `${from} ${to}`);
    }, { once: true });
  });

  document.getElementById("parameters")?.addEventListener("input", ({ currentTarget: rows }) => {
    if (!rows.lastElementChild.querySelector("input").value) return;
    const row = rows.appendChild(rows.lastElementChild.cloneNode(true));
    for (const input of row.querySelectorAll("input")) input.value = "";
  });
})();

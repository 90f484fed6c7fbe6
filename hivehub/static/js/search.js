// The search box by keyboard: “/” goes to it, arrows go through what it found, and Escape leaves.
document.addEventListener("keydown", (event) => {
  const finder = document.querySelector(".finder");
  if (!finder || event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = [...finder.querySelectorAll("input, a")];
  const place = stops.indexOf(event.target);
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && !event.target.closest("input, textarea, select, [contenteditable]")) {
    event.preventDefault();
    stops[0].select();
    stops[0].focus();
  } else if (place >= 0 && move) {
    event.preventDefault();
    stops.at((place + move) % stops.length).focus();
  } else if (place >= 0 && event.key === "Escape") event.target.blur();
});

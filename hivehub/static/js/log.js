// Follows the end of the log until the reader scrolls up, and searches it.
(() => {
  const log = document.getElementById("log");
  const search = document.getElementById("log-search");
  let isFollowing = true;

  function showMatches() {
    const text = search.value.toLowerCase();
    for (const line of log.querySelectorAll("div")) line.hidden = !line.textContent.toLowerCase().includes(text);
  }

  search.addEventListener("input", showMatches);
  log.addEventListener("scroll", () => (isFollowing = log.scrollHeight - log.scrollTop - log.clientHeight < 20));
  new MutationObserver(() => {
    if (search.value) showMatches();
    if (isFollowing) log.scrollTop = log.scrollHeight;
  }).observe(log, { childList: true });
})();

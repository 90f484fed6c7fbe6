// Moving between a storage's folders, and uploading a file.
function showFolder(listing, more) {
  const url = new URL(listing.dataset.folderUrl, location);
  for (const box of all("[name=files]:checked", listing)) url.searchParams.append("files", box.value);
  for (const [name, value] of Object.entries(more)) url.searchParams.append(name, value);
  htmx.ajax("GET", url.pathname + url.search, { target: "#picker", swap: "innerHTML" });
}

on("click", ({ target }) => {
  const button = target.closest("[data-folder]");
  if (button) showFolder(button.closest(".files"), { folder: button.dataset.folder });
});

on("change", ({ target }) => {
  if (!target.dataset.upload || !target.files.length) return;
  const [file] = target.files;
  const listing = target.closest(".files");
  const status = listing.querySelector("[data-upload-status]");
  const tell = (text, isFault = true) => {
    status.textContent = text;
    status.hidden = false;
    status.classList.toggle("danger", isFault);
    if (isFault) target.value = "";
  };
  if (file.size > target.dataset.largest) {
    return tell(`An upload may have up to ${target.dataset.largest / 2 ** 30} GB. Pack it with gzip, or put it there yourself.`);
  }
  // fetch() tells nothing of an upload's progress.
  const request = new XMLHttpRequest();
  request.open("PUT", `${target.dataset.upload}?name=${encodeURIComponent(file.name)}`);
  request.setRequestHeader("X-CSRFToken", JSON.parse(document.body.getAttribute("hx-headers:inherited"))["X-CSRFToken"]);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => tell(`Uploading ${file.name}: ${Math.round((100 * loaded) / total)}%`, false);
  request.onloadend = () => {
    const { path, problem } = request.response ?? {};
    const { opens } = document.getElementById("picker").dataset;
    if (!path) tell(problem ?? "The upload did not arrive. Check the network and any proxy's limit of size, then try again.");
    else if (opens) location = `${opens}?file=${encodeURIComponent(path)}`;
    else showFolder(listing, { files: path });
  };
  request.send(file);
});

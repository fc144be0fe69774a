const getElement = (id) => document.getElementById(id);
const form = getElement("form");
const fileNamesPlaceholder = getElement("file-names").cloneNode(true);
const DOCX_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
let selectedFiles = [];
let abortController = null;

function formatFileNames(files) {
  const names = files.slice(0, 3).map((file) => file.name).join(", ");
  return files.length > 3 ? `${names} and ${files.length - 3} more` : names;
}

function setFiles(files) {
  selectedFiles = files;
  const label = files.length ? [formatFileNames(files)] : fileNamesPlaceholder.cloneNode(true).childNodes;
  getElement("file-names").replaceChildren(...label);
}

function submitFiles(files) {
  if (!files.length || abortController) return;
  setFiles(files);
  getElement("text").value = "";
  showForm();
  form.requestSubmit();
}

function showForm() {
  form.hidden = false;
  getElement("actions").hidden = getElement("report").hidden = true;
  getElement("description").textContent = "";
  getElement("warnings").replaceChildren();
}

function setBusy(isBusy) {
  getElement("fields").disabled = getElement("submit").hidden = isBusy;
  getElement("activity").hidden = !isBusy;
}

function showProgress(text, fraction) {
  getElement("status").textContent = text;
  if (fraction) getElement("progress").value = fraction;
  else getElement("progress").removeAttribute("value");
}

function showError({ message, parameter }) {
  Object.assign(getElement("error"), { textContent: message, hidden: false });
  const field = parameter ? form.elements.namedItem(parameter) : null;
  if (getElement("options").contains(field)) getElement("options").open = true;
  field?.focus();
  getElement("error").scrollIntoView({ block: "nearest" });
}

function setDownload(id, name, content, type) {
  const link = getElement(id);
  URL.revokeObjectURL(link.href);
  Object.assign(link, { href: URL.createObjectURL(new Blob([content], { type })), download: name });
}

function showReport(report) {
  const stem = selectedFiles.length === 1 ? `${selectedFiles[0].name.replace(/\.\w+$/, "")}-${report.type}` : report.type;
  setDownload("markdown", `${stem}.md`, report.markdown, "text/markdown");
  setDownload("docx", `${stem}.docx`, Uint8Array.from(atob(report.docx), (byte) => byte.charCodeAt(0)), DOCX_TYPE);
  setDownload("html", `${stem}.html`, report.html, "text/html");
  const counts = Object.entries(report.counts).filter(([, count]) => count);
  const labels = counts.map(([name, count]) => `${count.toLocaleString("en")} ${count === 1 ? name.slice(0, -1) : name}`);
  getElement("description").textContent = `${labels.join(", ")} · ${formatFileNames(selectedFiles) || "pasted text"}`;
  const items = report.warnings.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
  getElement("warnings").replaceChildren(...items);
  // A new frame adds no entry to the browser's history.
  getElement("report").replaceWith(Object.assign(getElement("report").cloneNode(), { srcdoc: report.html, hidden: false }));
  form.hidden = true;
  getElement("actions").hidden = false;
}

function buildBody() {
  const body = new FormData(form);
  const text = getElement("text").value;
  if (!selectedFiles.length && !text.trim()) throw new Error("Drop a file, or paste some text.");
  for (const file of selectedFiles.length ? selectedFiles : [new File([text], "pasted.txt")]) body.append("files", file);
  const renames = body.get("speakers").split("\n").filter((line) => line.trim()).map((line) => {
    const match = line.match(/^([^=]+)=([^]+)$/);
    if (!match) throw Object.assign(new Error(`Write “${line.trim()}” as LABEL=NAME.`), { parameter: "speakers" });
    return [match[1].trim(), match[2].trim()];
  });
  body.set("speakers", JSON.stringify(Object.fromEntries(renames)));
  return body;
}

async function* iterateEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pendingText = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = pendingText + lines[0];
    pendingText = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function fetchReport(body, signal) {
  const apiKey = getElement("api-key")?.value.trim();
  const headers = apiKey ? { Authorization: `Bearer ${apiKey}` } : {};
  const response = await fetch("report", { method: "POST", body, headers, signal });
  if (!response.ok) {
    const { error, parameter } = await response.json().catch(() => ({ error: `The server returned ${response.status}.` }));
    throw Object.assign(new Error(response.status === 401 ? "The API key is wrong." : error), { parameter });
  }
  for await (const { progress, report, error } of iterateEvents(response)) {
    if (report) return report;
    if (error) throw new Error(error);
    const { round, completed, total } = progress;
    const [verb, noun] = round === 1 ? ["Summarizing", "parts"] : ["Checking", "lines"];
    showProgress(total > 1 ? `${verb}: ${completed} of ${total} ${noun} done` : `${verb}…`, total && completed / total);
  }
  throw new Error("The server ended the response without a report.");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  getElement("error").hidden = true;
  abortController = new AbortController();
  try {
    const body = buildBody();
    setBusy(true);
    showProgress("Reading the input…");
    getElement("cancel").focus();
    showReport(await fetchReport(body, abortController.signal).finally(() => setBusy(false)));
  } catch (error) {
    // `fetch` reports both causes as a TypeError.
    if (error instanceof TypeError) showError({ message: "The connection to the server failed, or a file could not be read." });
    else if (error.name !== "AbortError") showError(error);
  } finally {
    abortController = null;
  }
});

getElement("files").addEventListener("change", ({ target }) => {
  const files = [...target.files];
  target.value = ""; // so that choosing the same file again is a change
  submitFiles(files);
});
getElement("text").addEventListener("input", () => setFiles([]));
getElement("cancel").addEventListener("click", () => abortController?.abort());
getElement("back").addEventListener("click", showForm);
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  if (!items.length) return;
  event.preventDefault();
  if (!items.some((item) => item.webkitGetAsEntry()?.isDirectory)) return submitFiles([...event.dataTransfer.files]);
  showForm();
  showError({ message: "A directory cannot be uploaded. Drop its files, or the zip file of a chat export." });
});

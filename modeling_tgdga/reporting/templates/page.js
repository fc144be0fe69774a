function toggleSentence(sentence) {
  const keys = sentence.getAttribute("aria-pressed") === "true" ? [] : sentence.dataset.sources.split(" ").filter(Boolean);
  const isPressed = sentence.getAttribute("aria-pressed") === "false";
  for (const element of document.querySelectorAll('[aria-pressed="true"]')) element.setAttribute("aria-pressed", false);
  for (const element of document.querySelectorAll(".highlighted")) element.classList.remove("highlighted");
  sentence.setAttribute("aria-pressed", isPressed);

  const selectors = keys.map((key) => `[data-source~="${key}"]`);
  const turns = keys.filter((key) => key[0] === "t").map((key) => Number(key.slice(1)));
  for (const { dataset } of document.querySelectorAll(".column")) {
    if (turns.some((turn) => dataset.first <= turn && turn <= dataset.last)) selectors.push(`[data-column="${dataset.column}"]`);
  }
  for (const selector of selectors) for (const element of document.querySelectorAll(selector)) element.classList.add("highlighted");
  document.querySelector("aside .highlighted")?.scrollIntoView({ block: "center" });
}

for (const sentence of document.querySelectorAll(".sentence")) {
  (sentence.closest("tr") ?? sentence).addEventListener("click", () => toggleSentence(sentence));
  sentence.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    toggleSentence(sentence);
  });
}

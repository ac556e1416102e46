
const alphabet = new Intl.Collator("en", { numeric: true });

function sortBy(heading, body) {
  const numeric = !heading.classList.contains("text"), column = heading.cellIndex;
  const ascending = heading.ariaSort ? heading.ariaSort === "descending" : !numeric;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";
  const sign = ascending ? 1 : -1;
  body.append(...[...body.rows].sort((first, second) => {
    const a = first.cells[column], b = second.cells[column];
    if (!numeric) return sign * alphabet.compare(a.textContent, b.textContent);
    // What is unknown comes last either way.
    return ("v" in b.dataset) - ("v" in a.dataset) || sign * (a.dataset.v - b.dataset.v) || 0;
  }));
}

function addFilter(table, body) {
  const label = "Filter " + table.dataset.noun, tally = element("span", { role: "status" });
  const input = element("input", { type: "search", name: "filter", placeholder: label, ariaLabel: label });
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/[\s/]+/);
    for (const row of body.rows) {
      const names = [...row.querySelectorAll(".text")].map(cell => cell.textContent.toLowerCase());
      row.hidden = !words.every(word => names.some(name => name.includes(word)));
    }
    tally.textContent = input.value ? `${body.querySelectorAll("tr:not([hidden])").length} of ${body.rows.length}` : "";
  });
  table.prepend(element("p", { className: "filter" }, input, tally));
}

for (const table of document.querySelectorAll(".table")) {
  const body = table.querySelector("tbody");
  for (const heading of table.querySelectorAll("th")) {
    heading.replaceChildren(element("button", { type: "button", onclick: () => sortBy(heading, body) }, heading.textContent));
  }
  if (body.rows.length > 12 || table.closest("#workloads")) addFilter(table, body);
}

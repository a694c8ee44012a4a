"use strict";

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const collator = new Intl.Collator("en", { numeric: true });

function amount(text) {
  const power = Math.max(0, BYTE_UNITS.indexOf(text.split(" ")[1]));
  return parseFloat(text) * 1024 ** power;
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const compare = heading.classList.contains("number")
    ? (a, b) => amount(a) - amount(b)
    : collator.compare;
  const body = heading.closest("table").tBodies[0];
  const rows = Array.from(body.rows, (row) => ({
    row,
    text: row.cells[heading.cellIndex].textContent,
  }));
  // An empty cell is unknown, not small: it goes last in both directions.
  rows.sort((a, b) =>
    a.text && b.text ? direction * compare(a.text, b.text) : !a.text - !b.text,
  );
  body.replaceChildren();
  rows.forEach(({ row }) => body.append(row));
  for (const other of heading.parentElement.cells) {
    other.removeAttribute("aria-sort");
  }
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

const collator = new Intl.Collator("en", { numeric: true });

// Empty cells go last in either direction.
function compare(a, b, direction) {
  if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
  if (!("sort" in a.dataset)) return direction * collator.compare(a.textContent, b.textContent);
  const [x, y] = [Number(a.dataset.sort), Number(b.dataset.sort)];
  return direction * ((x > y) - (x < y));
}

for (const box of document.querySelectorAll(".table")) {
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("th")];
  const rows = [...body.rows];
  let shown = rows.filter((row) => !row.hidden).length;

  const arrange = () => {
    rows.forEach((row, index) => (row.hidden = index >= shown));
    body.replaceChildren(...rows);
  };

  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      rows.sort((a, b) => compare(a.cells[column], b.cells[column], direction));
      arrange();
    }),
  );

  box.querySelector("p > button")?.addEventListener("click", (event) => {
    shown = rows.length;
    event.target.remove();
    arrange();
  });
}

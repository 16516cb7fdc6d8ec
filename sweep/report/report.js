const collator = new Intl.Collator("en", { numeric: true });

// Empty cells go last in either direction.
function compare(a, b, direction) {
  if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
  if (!("sort" in a.dataset)) return direction * collator.compare(a.textContent, b.textContent);
  const [x, y] = [Number(a.dataset.sort), Number(b.dataset.sort)];
  return direction * ((x > y) - (x < y));
}

// For each table: its rows in their first order, its headings, and a way to show only some rows.
const tables = new Map();

for (const box of document.querySelectorAll(".table")) {
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("th")];
  const more = box.querySelector("p > button");
  const rows = [...body.rows];
  let shown = rows.filter((row) => !row.hidden).length;
  let selected = new Set(rows);

  const arrange = () => {
    const visible = new Set(rows.filter((row) => selected.has(row)).slice(0, shown));
    for (const row of rows) row.toggleAttribute("hidden", !visible.has(row));
    if (!more) return;
    more.hidden = selected.size <= shown;
    more.textContent = `Show all ${selected.size.toLocaleString("en")} rows`;
  };
  tables.set(box, { rows: [...rows], headings, select: (some) => ((selected = some), arrange()) });

  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      rows.sort((a, b) => compare(a.cells[column], b.cells[column], direction));
      body.replaceChildren(...rows);
      arrange();
    }),
  );

  more?.addEventListener("click", () => {
    shown = rows.length;
    arrange();
  });
}

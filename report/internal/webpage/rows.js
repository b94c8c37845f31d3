
// sayIfFiltered gives a section a line that only paper shows, since paper has no controls to show it.
function sayIfFiltered(section, what) {
  $(":scope > .filtered", section)?.remove();
  if (what) $("h2, h3", section).after(element("p", { class: "filtered" }, `Filtered: ${what}.`));
}

// filterRows shows those [data-row] of a section that have the words typed, and a tag that is ticked.
function filterRows(section) {
  const typed = $("[data-filter]", section).value;
  const words = typed.toLowerCase().split(/\s+/);
  const off = $$("[data-tag]:not(:checked)", section).map((box) => box.dataset.tag);
  const rows = $$("[data-row]", section);
  for (const row of rows) {
    const text = `${row.textContent} ${row.dataset.words ?? ""}`.toLowerCase();
    row.hidden = off.includes(row.dataset.row) || !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  const status = shown < rows.length ? `${number(shown)} of ${number(rows.length)} shown` : "";
  $("output", section).value = status;
  sayIfFiltered(section, status && [status, typed && `with “${typed}”`, off.length && `without ${off.join(" and ")}`].filter(Boolean).join(", "));
}

for (const input of $$("[data-filter]")) {
  const section = input.closest("section");
  input.parentElement.append(element("output", {}));
  input.parentElement.addEventListener("input", () => filterRows(section));
  arrivals.push(() => filterRows(section));
}

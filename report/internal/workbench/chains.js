
// A node of a chain opens its record below the graph. Without a script it is a link to the same.
for (const node of $$(".node")) {
  const record = $(node.getAttribute("href"));
  node.setAttribute("aria-expanded", false);
  node.setAttribute("aria-controls", record.id);
  node.addEventListener("click", (event) => {
    event.preventDefault();
    const chain = node.closest(".chain");
    const opening = !record.classList.contains("open");
    for (const other of $$(".node", chain)) other.setAttribute("aria-expanded", opening && other === node);
    for (const other of $$(".record", chain)) other.classList.toggle("open", opening && other === record);
    if (opening) record.scrollIntoView({ block: "nearest" });
  });
}

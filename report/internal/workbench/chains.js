
// A node of a chain opens its record below the graph. Without a script it is a link to the same.

// openNode closes the chain's records when node is null.
function openNode(chain, node) {
  for (const other of $$(".node", chain)) other.setAttribute("aria-expanded", other === node);
  for (const record of $$(".record", chain)) record.classList.toggle("open", record.id === node?.getAttribute("aria-controls"));
}

for (const chain of $$(".chain")) {
  for (const node of $$(".node", chain)) {
    node.setAttribute("aria-expanded", false);
    node.setAttribute("aria-controls", node.getAttribute("href").slice(1));
    node.addEventListener("click", (event) => {
      event.preventDefault();
      openNode(chain, node.getAttribute("aria-expanded") === "true" ? null : node);
      $(".record.open", chain)?.scrollIntoView({ block: "nearest" });
    });
  }
}

// Escape closes the panel of the chain that has the focus, or else every panel.
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  const focused = event.target.closest?.(".chain");
  for (const chain of focused ? [focused] : $$(".chain")) {
    if (focused) $(".node[aria-expanded=true]", chain)?.focus();
    openNode(chain, null);
  }
});

memories.chains = {
  save: () => $$(".record.open").map((record) => record.id),
  restore(open) {
    for (const chain of $$(".chain")) openNode(chain, $$(".node", chain).find((node) => open.includes(node.getAttribute("aria-controls"))));
  },
};

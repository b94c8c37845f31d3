
// A row names only its first hosts, and knows the others by their places in the list of hosts.
const hostCells = $$("#hosts [data-item] > td:nth-child(2)");
const unnamedHosts = (node) => node.dataset.hosts.split(" ").map((place) => hostCells[place]);

for (const rest of $$("[data-hosts]")) {
  const button = element("button", { type: "button", class: "unfold" }, `and ${number(rest.dataset.hosts.split(" ").length)} more`);
  button.addEventListener("click", () => {
    rest.replaceChildren(...unnamedHosts(rest).flatMap((cell) => [", ", cell.firstChild.cloneNode(true)]));
    $("a", rest)?.focus();
  });
  rest.replaceChildren(button);
}

// pageList shows only the first items of a list that match its filter, which keeps 10,000 of them quick.
function pageList(list, place) {
  const items = $$("[data-item]", list);
  const firstPage = items.filter((item) => !item.hasAttribute("data-later")).length;
  const input = $("input", list);
  const status = element("output", {});
  const more = element("button", { type: "button", class: "scripted" }, "Show more");
  let limit = firstPage;
  let texts;

  // Text nodes are joined with spaces, so that no word runs on into the next cell.
  function textOf(item) {
    const walker = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
    let text = "";
    while (walker.nextNode()) text += ` ${walker.currentNode.data}`;
    for (const rest of $$("[data-hosts]", item)) text += ` ${unnamedHosts(rest).map((cell) => cell.textContent).join(" ")}`;
    return text.toLowerCase();
  }

  function show() {
    const words = input?.value.toLowerCase().match(/\S+/g) ?? [];
    if (words.length) texts ??= items.map(textOf);
    let matches = 0;
    items.forEach((item, i) => {
      const matched = words.every((word) => texts[i].includes(word));
      item.toggleAttribute("data-later", !matched || ++matches > limit);
    });
    more.hidden = matches <= limit;
    const shown = Math.min(matches, limit);
    status.value = shown < items.length ? `${number(shown)} of ${number(matches)} ${words.length ? "matching " : ""}shown` : "";
    sayIfFiltered(list, words.length && `only the rows with “${input.value}”`);
  }

  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  input?.addEventListener("input", whenSettled(() => {
    limit = firstPage;
    show();
  }));
  list.append(element("div", { class: "paging" }, more, status));
  arrivals.push(show);
  memories[`list-${place}`] = { save: () => limit, restore(saved) { limit = saved; show(); } };
}

$$("[data-list]").forEach(pageList);

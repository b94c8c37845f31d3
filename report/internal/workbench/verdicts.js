
// On a served page, an analyst's verdict is signed into the case by the server.

// The token in the address has been used up, and should not be copied or kept.
if (holdings.served && location.search) history.replaceState(history.state, "", location.pathname + location.hash);

for (const form of $$("form[data-mark]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const status = $("[role=status]", form);
    const body = JSON.stringify({ id: form.dataset.mark, verdict: form.elements.verdict.value, note: form.elements.note.value });
    $("button", form).disabled = true;
    status.textContent = "Recording…";
    try {
      await ask("mark", {}, { method: "POST", headers: { "Content-Type": "application/json" }, body });
      // The verdict may change the order of the page, so the address names what was marked.
      history.replaceState(null, "", `#${form.closest("details").id}`);
      removeEventListener("pagehide", remember);
      location.reload();
    } catch (error) {
      status.textContent = `It was not recorded: ${error.message}`;
      $("button", form).disabled = false;
    }
  });
}

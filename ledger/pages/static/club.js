// Conveniences on the club's pages. Each page works without them.

for (const select of document.querySelectorAll("[data-guess-zone]")) {
  // A browser may know a zone by an older name, such as Asia/Calcutta, so both go through its own spelling.
  const spelt = (timeZone) => {
    try {
      return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    } catch {
      return null;
    }
  };
  const own = spelt(undefined);
  const zones = [...select.options].map((option) => option.value).filter(Boolean);
  select.value = zones.includes(own) ? own : (zones.find((zone) => spelt(zone) === own) ?? "");
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard; // which a page has only over HTTPS, or on this computer
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
  });
}

for (const input of document.querySelectorAll("[data-most-bytes]")) {
  input.addEventListener("change", () => {
    const isTooLarge = input.files[0]?.size > Number(input.dataset.mostBytes);
    input.setCustomValidity(isTooLarge ? "This file is over the limit." : "");
    input.reportValidity();
  });
}

// The example follows the choice of columns. The wait lets the arrow keys pass over other choices.
let columnsChosen;
for (const select of document.querySelectorAll(".chooser select")) {
  select.addEventListener("change", () => {
    select.form.elements.changed.value = select.name;
    clearTimeout(columnsChosen);
    columnsChosen = setTimeout(() => select.form.requestSubmit(), 500);
  });
}

// A second click would drop the answer to the first, which may hold a key that is shown only once.
for (const form of document.querySelectorAll("main form[method=post]")) {
  let sent = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sent < 2000) event.preventDefault();
    else sent = event.timeStamp;
  });
}

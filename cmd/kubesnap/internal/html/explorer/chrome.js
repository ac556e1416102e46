"use strict";

// root stands before every path. With it, the guard's refusal leads a bookmark of an earlier start to its page.
const root = document.body.dataset.root;
localStorage.setItem("root", root);

// typing says whether a key belongs to a field.
const typing = event => event.target.closest?.("input, textarea, select, [contenteditable]");

addEventListener("keydown", event => {
  if (event.key === "/" && !typing(event) && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.querySelector(".finder input").select();
  }
  if (event.key === "Escape") document.querySelector(".switcher")?.removeAttribute("open");
});

addEventListener("click", event => {
  if (!event.target.closest(".switcher")) document.querySelector(".switcher")?.removeAttribute("open");
});

// stayInPlace has the next page open as far down as this one is, with the focus on what a selector matches.
function stayInPlace(focus) {
  sessionStorage.setItem("place", JSON.stringify({ path: location.pathname, top: scrollY, focus }));
}

// Sorting, paging or filtering a table should move nothing else. Without a script, the address leads back to the table.
function rearrange(event, table, focus) {
  if (table && !event.ctrlKey && !event.metaKey && !event.shiftKey) stayInPlace(`#${CSS.escape(table.id)} ${focus}`);
}

addEventListener("click", event => {
  const heading = event.target.closest("th a"), turner = event.target.closest(".pager a[href]");
  if (heading) rearrange(event, heading.closest(".paged"), `th:nth-child(${heading.parentElement.cellIndex + 1}) a`);
  if (turner) rearrange(event, turner.closest(".paged"), `.pager a:nth-child(${[...turner.parentElement.children].indexOf(turner) + 1})`);
});
addEventListener("submit", event => rearrange(event, event.target.closest(".paged"), "input[type=search]"));

addEventListener("DOMContentLoaded", () => {
  const place = JSON.parse(sessionStorage.getItem("place"));
  sessionStorage.removeItem("place");
  if (place?.path === location.pathname) {
    if (location.hash) history.replaceState(null, "", location.pathname + location.search);
    scrollTo(0, place.top);
    if (place.focus) document.querySelector(place.focus)?.focus({ preventScroll: true });
  }

  for (const command of navigator.clipboard ? document.querySelectorAll("#commands code") : []) {
    const button = Object.assign(document.createElement("button"), { textContent: "Copy", ariaLive: "polite" });
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    });
    command.after(button);
  }
});

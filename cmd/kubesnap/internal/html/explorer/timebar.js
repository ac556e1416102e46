"use strict";

// The time bar works as links and a form. This adds dragging, the arrow keys and the marks.
(() => {
  const bar = document.getElementById("time-bar"), track = bar.querySelector(".track"), field = bar.querySelector("input[name=at]");
  const handle = track.querySelector(".handle"), between = track.querySelector(".between");
  const { stops, from } = JSON.parse(bar.querySelector("script").textContent);
  const start = +track.ariaValueMin, end = +track.ariaValueMax, shown = +track.ariaValueNow;
  // The page's own parameters are in the form, also when they were posted.
  const parameters = new URLSearchParams(new FormData(field.form));
  const wasFound = !handle.hidden, zoom = parameters.get("bar.zoom");
  // chosen runs ahead of the page while that loads, so that keys can be pressed in quick succession.
  let chosen = shown;

  const stamp = time => new Date(time * 1000).toISOString().replace(".000", "");
  const spoken = time => stamp(time).slice(0, 19).replace("T", " ");
  const percent = time => end === start ? 100 : Math.max(0, Math.min(100, (time - start) / (end - start) * 100));

  function stopAt(event) {
    const box = track.getBoundingClientRect(), time = start + (event.clientX - box.left) / box.width * (end - start);
    return stops.reduce((best, stop) => Math.abs(stop - time) < Math.abs(best - time) ? stop : best);
  }

  function choose(time) {
    chosen = track.ariaValueNow = time;
    field.value = spoken(time);
    track.ariaValueText = spoken(time) + " UTC";
    handle.hidden = false;
    handle.style.left = percent(time) + "%";
  }

  function shade(one, other) {
    between.hidden = false;
    between.style.left = percent(Math.min(one, other)) + "%";
    between.style.width = Math.abs(percent(one) - percent(other)) + "%";
  }

  function go(address) {
    stayInPlace(document.activeElement === track ? "#time-bar .track" : undefined);
    document.body.classList.add("leaving");
    location.assign(address);
  }

  function addressAt(time) {
    const query = new URLSearchParams(parameters);
    query.set("at", stamp(time));
    if (Date.parse(query.get("baseline")) >= time * 1000) query.delete("baseline");
    return addressOf(location.pathname, query);
  }

  const addressOf = (path, query) => path + "?" + query.toString().replaceAll("%3A", ":");

  function compare(one, other) {
    const query = new URLSearchParams([...parameters].filter(([name]) => name === "cluster" || name === "bar.zoom"));
    query.set("baseline", stamp(Math.min(one, other)));
    query.set("at", stamp(Math.max(one, other)));
    location.assign(addressOf(root + "/diff", query));
  }

  const ghost = Object.assign(document.createElement("i"), { className: "ghost", hidden: true });
  track.append(ghost);
  // drag has the first of two times to compare, if any, while the pointer is down.
  let drag;

  function point(event) {
    const time = stopAt(event);
    Object.assign(ghost, { hidden: false, textContent: spoken(time) });
    Object.assign(ghost.style, { left: percent(time) + "%", translate: -percent(time) + "%" });
    if (drag) choose(time);
    if (drag?.from || from) shade(drag?.from || from, time);
  }

  track.addEventListener("pointerdown", event => {
    if (event.button !== 0) return;
    drag = { from: event.shiftKey ? stopAt(event) : from };
    track.setPointerCapture(event.pointerId);
    point(event);
  });
  track.addEventListener("pointermove", point);
  track.addEventListener("pointerleave", () => ghost.hidden = true);
  track.addEventListener("pointercancel", () => {
    drag = undefined;
    choose(shown);
  });
  track.addEventListener("pointerup", event => {
    if (!drag) return;
    // A click with Shift compares with the page's time.
    const other = event.shiftKey && drag.from === chosen ? shown : drag.from;
    drag = undefined;
    if (other && other !== chosen) compare(other, chosen);
    else if (chosen !== shown || !wasFound) go(addressAt(chosen));
  });

  function step(direction, count) {
    const link = bar.querySelector(direction < 0 ? "#time-earlier" : "#time-later");
    const ahead = direction < 0 ? stops.filter(stop => stop < chosen).reverse() : stops.filter(stop => stop > chosen);
    if (ahead.length === 0) return;
    // The link knows of a gap that the page's time lies in.
    const byLink = chosen === shown && count === 1 && link.href;
    choose(ahead[Math.min(count, ahead.length) - 1]);
    go(byLink || addressAt(chosen));
  }

  const scrollsSideways = target => target !== document.body && target.scrollWidth > target.clientWidth + 1 && getComputedStyle(target).overflowX !== "visible";

  addEventListener("keydown", event => {
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || typing(event) || scrollsSideways(event.target)) return;
    const anywhere = { ArrowLeft: () => step(-1, 1), ArrowRight: () => step(1, 1) };
    const onTrack = {
      PageUp: () => step(-1, 10), PageDown: () => step(1, 10),
      Home: () => bar.querySelector("#time-oldest").click(), End: () => bar.querySelector("#time-newest").click(),
    };
    const act = anywhere[event.key] ?? (event.target === track && onTrack[event.key]);
    if (!act) return;
    event.preventDefault();
    act();
  });

  addEventListener("click", event => {
    const link = event.target.closest("a[href]");
    if (!(link instanceof HTMLAnchorElement) || link.origin !== location.origin || link.getAttribute("href").startsWith("#")) return;
    if (bar.contains(link)) {
      stayInPlace(document.activeElement === track ? "#time-bar .track" : link.id && "#" + link.id);
    } else if (zoom && !link.search.includes("bar.zoom=")) { // Answers are shared between zooms, so their links have none.
      link.search += (link.search ? "&" : "") + "bar.zoom=" + encodeURIComponent(zoom);
    }
  });

  // Back may bring the page as it was left.
  addEventListener("pageshow", event => {
    if (!event.persisted) return;
    document.body.classList.remove("leaving");
    choose(shown);
  });

  addEventListener("load", async () => {
    if (!bar.dataset.marks) return;
    const reply = await fetch(bar.dataset.marks).catch(() => undefined); // It fails when the reader leaves.
    const text = await reply?.text().catch(() => undefined);
    if (text === undefined) return;
    if (reply.ok) bar.querySelector(".marks").outerHTML = text;
    else bar.querySelector(".legend").append("The marks for pending pods and lost nodes could not be worked out.");
    delete bar.dataset.marks;
  });
})();

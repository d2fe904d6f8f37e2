// The address holds the page's whole state. Controls write to it, and `render` reads it.
const PAGE_LENGTH = 50;
const FILTERS = ["field", "text", "agent", "kind"];
// This runs before the entries are parsed, so that a long ledger is never laid out whole.
document.documentElement.classList.add("paged");

addEventListener("DOMContentLoaded", () => {
  const $ = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const count = (number) => number.toLocaleString("en");
  const folded = (text) => text.normalize("NFKC").toLowerCase();
  const form = $("#filter");
  const boxes = all("#filter [type=checkbox]");
  const marks = all("#timeline td a").map((link) => [link, link.dataset.entries.split(" ").map(Number)]);
  const entries = all("article").map((card) => ({
    card,
    number: Number(card.id.slice("entry-".length)),
    agent: card.dataset.agent,
    kinds: card.dataset.kinds.split(" "),
    text: folded(card.textContent),
  }));
  let page = 1;
  let typingIn = null;

  const address = () => new URLSearchParams(location.hash.slice(1).replace(/^entry-/, "entry="));
  const filtersOf = (pairs) => new URLSearchParams([...pairs].filter(([k, v]) => v && FILTERS.includes(k)));

  function go(state, isNewStep = true) {
    history[isNewStep ? "pushState" : "replaceState"](null, "", `#${state}`);
    render();
  }

  function lookUp(path) {
    try {
      const changes = changesOf(path);
      const missing = ["the payload has nothing here. To find a list item that was deleted, use [*]."];
      const answer = changes.length ? blameLine(changes.at(-1), path.includes("*")) : missing;
      $("#blame").replaceChildren(element("code", {}, element("bdi", {}, path)), ": ", ...answer);
      return changes;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      $("#blame").replaceChildren(error.message);
      return [];
    }
  }

  function showHistory(changes, most = 10) {
    const rows = new DocumentFragment();
    for (const change of changes.slice(-most)) rows.append(historyRow(change));
    $("#history ol").replaceChildren(rows);
    Object.assign($("#history button"), {
      hidden: changes.length <= most,
      textContent: `Show all ${count(changes.length)} changes, not just the last ${most}`,
      onclick: () => (showHistory(changes, Infinity), $("#history a").focus()),
    });
  }

  function describe(filters) {
    const label = (name, value) =>
      boxes.find((box) => box.name === name && box.value === value)?.nextSibling.textContent ?? value;
    return FILTERS.filter((name) => filters.has(name))
      .map((name) => `${name}: ${filters.getAll(name).map((value) => label(name, value)).join(" or ")}`)
      .join("; ");
  }

  function render() {
    const state = address();
    const filters = filtersOf(state);
    const [agents, kinds] = [filters.getAll("agent"), filters.getAll("kind")];
    for (const box of boxes) box.checked = filters.getAll(box.name).includes(box.value);
    for (const input of [form.elements.field, form.elements.text]) input.value = filters.get(input.name) ?? "";

    const path = form.elements.field.value.trim();
    const changes = path ? lookUp(path) : [];
    const changers = new Set(changes.map(([number]) => number));
    const words = folded(form.elements.text.value).split(/\s+/);
    const matches = entries.filter(
      (entry) =>
        (!path || changers.has(entry.number)) &&
        (!agents.length || agents.includes(entry.agent)) &&
        (!kinds.length || kinds.some((kind) => entry.kinds.includes(kind))) &&
        words.every((word) => entry.text.includes(word)),
    );
    const positions = new Map(matches.map(({ number }, position) => [number, position]));
    const target = positions.get(parseInt(state.get("entry")));
    const pages = Math.ceil(matches.length / PAGE_LENGTH);
    const pageOf = (position) => Math.floor(position / PAGE_LENGTH) + 1;
    page = target >= 0 ? pageOf(target) : Math.max(1, Math.min(parseInt(state.get("page")) || 1, pages));

    for (const { card, number } of entries) {
      const position = positions.get(number);
      card.toggleAttribute("hidden", position === undefined);
      card.classList.toggle("on-page", pageOf(position) === page);
      card.classList.toggle("target", target >= 0 && position === target);
    }
    for (const [link, numbers] of marks) {
      const first = numbers.find((number) => positions.has(number));
      link.classList.toggle("dimmed", first === undefined);
      link.href = first >= 0 && filters.size ? `#${filters}&entry=${first}` : `#entry-${first ?? numbers[0]}`;
    }
    showHistory(changes.filter(([number]) => positions.has(number)));
    const share = `${count(matches.length)} of ${count(entries.length)} entries`;
    $("output").value = share + (pages > 1 ? `, page ${page} of ${pages}` : "");
    $("#filtered").textContent = `This copy is filtered, and shows ${share} (${describe(filters)}).`;
    $("#history").hidden = !path;
    $("#filtered").hidden = $("#clear").hidden = !filters.size;
    $("#earlier").hidden = $("#later").hidden = pages < 2;
    $("#earlier").disabled = page <= 1;
    $("#later").disabled = page >= pages;
    return matches[target]?.card;
  }

  function visit(place) {
    place?.focus({ preventScroll: true });
    place?.scrollIntoView();
  }

  function arrive() {
    typingIn = null;
    visit(render() ?? (filtersOf(address()).size || page > 1 ? $("#entries") : null));
  }

  function turn(by) {
    go(new URLSearchParams([...filtersOf(address()), ["page", page + by]]));
    visit($("article.on-page"));
  }

  form.addEventListener("input", ({ target }) => {
    // Back takes back a whole phrase, and not each letter of it.
    go(filtersOf(new FormData(form)), typingIn !== target);
    typingIn = target.type === "search" ? target : null;
  });
  form.addEventListener("focusout", () => (typingIn = null));
  $("#clear").addEventListener("click", () => (go(""), visit($("#entries"))));
  $("#earlier").addEventListener("click", () => turn(-1));
  $("#later").addEventListener("click", () => turn(1));
  $("#skip").addEventListener("click", (event) => (event.preventDefault(), visit($("#entries"))));
  // Following a link to the present address fires no `hashchange`, but this does fire.
  addEventListener("popstate", () => setTimeout(arrive));
  form.hidden = $("#status").hidden = !entries.length;
  arrive();
});

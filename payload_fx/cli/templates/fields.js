"use strict";
// Looks a path up in the histories that report/fields.py worked out, and shows what it finds.
const STEP = /(?:^|\.)([^.[\]:]+)|\.?\[(?:(\d+)|(\*)|("(?:[^"\\]|\\.)*"))\]/gy;
const DEEDS = { add: "added", update: "changed", delete: "deleted", move: "moved here" };
const NO_PATH = "That is not a path. Write items[0].amount, items[*].amount or files[\"a.txt\"].";
const TOO_RICH = "For **, a selector, or an index after a wildcard, use payload-fx log history.";
let fields;

// The changes of a path or a pattern, oldest first. A SyntaxError tells why the text is neither.
function changesOf(path) {
  fields ??= JSON.parse(document.getElementById("fields").textContent).map(
    ([changes, keys, items, everyItem]) => ({ changes, keys, items, everyItem }),
  );
  const steps = [...path.matchAll(STEP)];
  if (path.startsWith(".") || steps.map(([text]) => text).join("") !== path) {
    throw new SyntaxError(/[=<>]/.test(path) ? TOO_RICH : NO_PATH);
  }
  let found = [fields[0]];
  let isPattern = false;
  for (const [, bare, digits, star, quoted] of steps) {
    if (bare !== "*" && bare?.includes("*")) throw new SyntaxError(TOO_RICH);
    const key = bare ?? (quoted ? JSON.parse(quoted) : digits?.replace(/^0+(?=.)/, ""));
    const isIndex = /^(0|[1-9]\d*)$/.test(key);
    const parts = ({ keys, items, everyItem }) => {
      if (star || bare === "*") return star ? everyItem : [...Object.values(keys), ...everyItem];
      if (isIndex && isPattern && everyItem.length) throw new SyntaxError(TOO_RICH);
      return (isIndex && items ? items[key] : Object.hasOwn(keys, key) ? keys[key] : null) ?? [];
    };
    found = found.flatMap(parts).map((position) => fields[position]);
    isPattern ||= Boolean(star) || bare === "*";
  }
  return found.flatMap((field) => field.changes).sort(([one], [other]) => one - other);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function valueIn(tag, value) {
  if (!value) return "";
  const [className, pieces] = value;
  const shown = element("span", { className, dir: "auto" });
  for (const [text, style, isChanged] of pieces) {
    const piece = style ? element("span", { className: style, dir: "ltr" }, text) : text;
    shown.append(isChanged ? element("mark", {}, piece) : piece);
  }
  return element(tag, {}, shown);
}

function cite(number) {
  const card = document.getElementById(`entry-${number}`);
  return {
    link: element("a", { href: `#entry-${number}` }, `entry ${number}`),
    who: element("b", {}, card.querySelector("h3 bdi").cloneNode(true)),
    when: card.querySelector("time").cloneNode(true),
  };
}

function blameLine([number, , op], isPattern) {
  const { link, who, when } = cite(number);
  if (number === 0) return ["unchanged since the ledger began, in ", link, " at ", when];
  return [op === "delete" && !isPattern ? "deleted by " : "last changed by ", who, " in ", link, " at ", when];
}

function historyRow([number, path, op, before, after]) {
  const { link, who } = cite(number);
  const deed = element("span", { className: "remark" }, number ? DEEDS[op] : "at the start");
  const values = element("div", {}, valueIn("del", before), valueIn("ins", after));
  const place = element("span", {}, element("code", {}, element("bdi", {}, path)), " ", deed);
  return element("li", {}, element("span", {}, link, " ", who), place, values);
}

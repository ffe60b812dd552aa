// Steps through runs, filters, and tells about a chosen unit. It only shows, hides and copies what
// the templates drew, and never makes markup from text.
"use strict";

/** How many partners the panel names. */
const MOST_PARTNERS = 30;

/**
 * @param {ParentNode} scope
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(scope, selector) {
  return Array.from(scope.querySelectorAll(selector));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {Element} scope
 * @param {string} selector
 * @returns {string}
 */
function textOf(scope, selector) {
  return scope.querySelector(selector)?.textContent ?? "";
}

/**
 * Whether the text has any of the filter's words. No words match everything.
 * @param {string[]} words
 * @param {string} text
 * @returns {boolean}
 */
function matches(words, text) {
  const lower = text.toLowerCase();
  return words.length === 0 || words.some((word) => lower.includes(word));
}

/**
 * @param {HTMLElement} scope
 * @returns {string[]}
 */
function filterWords(scope) {
  const box = /** @type {HTMLInputElement | null} */ (scope.querySelector(".filter"));
  return (box?.value ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
}

/**
 * @param {HTMLElement} unit
 * @returns {string}
 */
function namesOf(unit) {
  const { id = "", workload = id } = unit.dataset;
  return [id, workload, unit.textContent, ...(ruleNames.get(workload) ?? [])].join(" ");
}

/** @returns {Map<string, string[]>} For each guest or workload, the names of its rules. */
function findRuleNames() {
  /** @type {Map<string, string[]>} */
  const names = new Map();
  for (const rule of all(document, ".rules-in-force .rule")) {
    for (const { dataset } of all(rule, ".unit")) {
      const id = dataset.id ?? "";
      names.set(id, [...(names.get(id) ?? []), textOf(rule, ".rule-name b")]);
    }
  }
  return names;
}

/**
 * @param {HTMLElement} element
 * @returns {boolean}
 */
function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return !element.closest("details:not([open])") && bottom > 0 && top < innerHeight;
}

/**
 * An element's text, with the full names of its units.
 * @param {HTMLElement} element
 * @returns {string}
 */
function searchText(element) {
  return [element.textContent, ...all(element, ".unit").map(namesOf)].join(" ");
}

/** One run. Each version of a node, shelf or table names the steps that it lasts for. */
class Player {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.buttons = all(root, ".step");
    this.versions = all(root, "[data-steps]");
    this.onlyChanges = /** @type {HTMLInputElement | null} */ (root.querySelector(".only-changes"));
    this.step = this.buttons.length - 1;
    this.buttons.forEach((button, step) => button.addEventListener("click", () => this.show(step)));
    root.querySelector(".back")?.addEventListener("click", () => this.show(this.step - 1));
    root.querySelector(".forward")?.addEventListener("click", () => this.show(this.step + 1));
    root.addEventListener("input", () => this.filter());
    this.show(this.step);
  }

  /** @param {number} step */
  show(step) {
    const last = this.buttons.length - 1;
    if (step < 0 || step > last) return;
    const focused = document.activeElement;
    const hadFocus = this.root.contains(focused);
    this.step = step;
    for (const version of this.versions) {
      const [from = 0, to = 0] = (version.dataset.steps ?? "").split("-").map(Number);
      version.hidden = step < from || step > to;
    }
    this.buttons.forEach((button, index) => (button.ariaCurrent = index === step ? "step" : null));
    this.root.querySelector(".back")?.setAttribute("aria-disabled", String(step === 0));
    this.root.querySelector(".forward")?.setAttribute("aria-disabled", String(step === last));
    all(this.root, ".large .zone").forEach((zone) => this.drawMap(zone));
    this.filter();
    panel.follow(this.root);
    if (hadFocus && focused?.closest("[hidden], .step")) this.buttons[step]?.focus();
  }

  /** @param {HTMLElement} zone */
  drawMap(zone) {
    const map = make("div", "map");
    map.ariaHidden = "true";
    for (const node of all(zone, ".node:not([hidden])")) {
      const name = textOf(node, "h4");
      const tile = make("span", node.className);
      const shares = all(node, "rect").map(
        (bar) => parseFloat(bar.getAttribute("width") ?? "0") / 100,
      );
      tile.classList.remove("node", "filtered");
      tile.style.setProperty("--full", String(Math.max(...shares)));
      tile.title = `${name} ${textOf(node, ".badge")}`.trim();
      tile.addEventListener("click", () => {
        node.classList.remove("filtered");
        node.scrollIntoView({ block: "center" });
        node.animate({ outline: ["3px solid", "3px solid transparent"] }, 1500);
      });
      map.append(tile);
    }
    zone.querySelector(".map")?.remove();
    zone.querySelector(".nodes")?.before(map);
  }

  filter() {
    const words = filterWords(this.root);
    all(this.root, ".board").forEach((board) => this.filterBoard(board, words));
    const rows = ".moves:not([hidden]) tbody tr, :is(.shelf, .legend):not([hidden]) li";
    for (const row of all(this.root, rows)) {
      row.classList.toggle("filtered", words.length > 0 && !matches(words, searchText(row)));
    }
  }

  /**
   * A filter searches the whole cluster, whether or not it changed.
   * @param {HTMLElement} board
   * @param {string[]} words
   */
  filterBoard(board, words) {
    const nodes = all(board, ".node:not([hidden])");
    const onlyNotable =
      words.length === 0 &&
      board.matches(".large") &&
      this.onlyChanges?.checked &&
      nodes.some((node) => node.matches(".notable"));
    let shown = 0;
    for (const node of nodes) {
      const zone = node.closest(".zone")?.querySelector("h3")?.firstChild?.textContent ?? "";
      const isNamed = matches(words, `${textOf(node, "h4")} ${zone} ${textOf(node, ".badge")}`);
      let isShown = onlyNotable ? node.matches(".notable") : isNamed;
      for (const unit of all(node, ".unit")) {
        const isMatch = isNamed || matches(words, namesOf(unit));
        unit.classList.toggle("unmatched", !isMatch);
        isShown ||= isMatch && !onlyNotable;
      }
      node.classList.toggle("filtered", !isShown);
      shown += Number(isShown);
    }
    const which = onlyNotable ? "changed or failed" : "match the filter";
    const status = board.nextElementSibling;
    const count = `${shown} of ${nodes.length} ${status?.getAttribute("data-noun")} ${which}.`;
    if (status) status.textContent = shown < nodes.length ? count : "";
  }
}

/** Tells where the chosen unit is, its rules and its partners, and picks them out on the page. */
class Panel {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    /** @type {{id: string, owner: string, scope: HTMLElement | null, opener: HTMLElement} | null} */
    this.choice = null;
  }

  /** @param {HTMLElement} unit */
  choose(unit) {
    const id = unit.dataset.id ?? "";
    const opener = this.choice && this.root.contains(unit) ? this.choice.opener : unit;
    this.choice = { id, owner: unit.dataset.workload ?? id, scope: Panel.scope(opener), opener };
    if (opener === unit) {
      this.root.classList.toggle("at-top", unit.getBoundingClientRect().bottom > innerHeight / 2);
    }
    this.refresh();
    this.root.focus({ preventScroll: true });
  }

  /**
   * Where the facts about a chip are. One that is in no counterexample has none of theirs.
   * @param {HTMLElement} unit
   * @returns {HTMLElement | null}
   */
  static scope(unit) {
    return unit.closest(".counterexample") ?? document.querySelector("main > .player, .rule-book");
  }

  /**
   * Stays up to date while the reader is at its scenario, and closes when they turn to another.
   * @param {Element} element What the reader has turned to.
   */
  follow(element) {
    const scope = this.choice?.scope;
    if (!scope?.contains(element) || scope.matches("details:not([open])")) this.choice = null;
    this.refresh();
  }

  close() {
    const opener = this.choice?.opener;
    this.choice = null;
    this.refresh();
    const isGone = opener?.closest("[hidden], .filtered");
    (isGone ? currentPlayer()?.buttons.find((button) => button.ariaCurrent) : opener)?.focus();
  }

  refresh() {
    all(document, ".chosen, .partner").forEach((unit) =>
      unit.classList.remove("chosen", "partner"),
    );
    document.body.classList.toggle("has-choice", this.choice !== null);
    this.root.hidden = this.choice === null;
    if (!this.choice) return;
    const { id, owner, scope } = this.choice;
    const members = (/** @type {HTMLElement} */ rule) =>
      all(rule, ".unit").map((unit) => unit.dataset.id);
    const rules = all(document, "main .rule").filter((rule) => members(rule).includes(owner));
    const related = new Set([
      owner,
      ...rules.filter((rule) => !rule.matches(".pinned")).flatMap(members),
    ]);
    const isRelated = (/** @type {HTMLElement} */ unit) =>
      related.has(unit.dataset.workload ?? unit.dataset.id);
    const drawn = ":is(.node, .shelf):not([hidden]) .unit, figure .unit";
    const units = scope ? all(scope, drawn).filter(isRelated) : [];
    const caveats = all(document, "#rules-caveat, #rules-omitted");
    const present = units.filter((unit) => !unit.matches(".left, figure *"));
    const partners = present.filter((unit) => unit.dataset.id !== id).map(Panel.partner);
    const close = make("button", "close", "✕");
    close.ariaLabel = "Close";
    close.addEventListener("click", () => this.close());
    const hadFocus = this.root.contains(document.activeElement);
    this.root.replaceChildren(
      close,
      make("h2", "", id),
      ...(owner === id ? [] : [make("p", "aside", `of ${owner}`)]),
      ...(scope ? Panel.scenario(scope, owner) : []),
      ...Panel.locations(units.filter((unit) => unit.dataset.id === id && !unit.closest("figure"))),
      // A page does not list every rule, so the panel never says that there is none.
      ...(rules.length + caveats.length > 0 ? [make("h3", "", "Rules")] : []),
      make("ul", "", ...rules.map((rule) => rule.cloneNode(true))),
      ...caveats.map((caveat) => make("p", "aside", caveat.textContent)),
      ...Panel.partnerList(partners),
    );
    if (hadFocus) this.root.focus({ preventScroll: true });
    units.forEach((unit) => unit.classList.add(unit.dataset.id === id ? "chosen" : "partner"));
  }

  /**
   * Names the counterexample and its step, and gives the cause if this workload or guest fails in it.
   * @param {HTMLElement} scope
   * @param {string} owner
   * @returns {HTMLElement[]}
   */
  static scenario(scope, owner) {
    if (!scope.matches(".counterexample")) return [];
    const step = textOf(scope, ".step-view:not([hidden]) h2");
    const title = [`Scenario: ${textOf(scope, "summary code")}`, step].filter(Boolean).join(" · ");
    const losses = all(scope, ".loss").filter((loss) =>
      all(loss, ".unit").some((unit) => unit.dataset.id === owner),
    );
    const causes = losses.map((loss) => make("p", "cause", textOf(loss, ".lost-units + p")));
    return [make("p", "aside scenario", title), ...causes];
  }

  /**
   * @param {HTMLElement} unit
   * @returns {string}
   */
  static place(unit) {
    const node = unit.closest(".node");
    return node ? `on ${textOf(node, "h4")}` : "unplaced";
  }

  /**
   * @param {HTMLElement[]} chips Those of one unit: on nodes, on the shelf, and where it left.
   * @returns {HTMLElement[]}
   */
  static locations(chips) {
    const hasMoved = chips.some((chip) => chip.matches(".arrived"));
    return chips
      .filter((chip) => !(hasMoved && chip.matches(".left")))
      .map((chip) => {
        const place = chip.matches(".left") ? `was ${Panel.place(chip)}` : Panel.place(chip);
        const why =
          chip.closest(".shelf li")?.querySelector("p")?.textContent ?? textOf(chip, "small");
        const facts = [textOf(chip, "i"), why].filter(Boolean).map((fact) => ` · ${fact}`);
        return make("p", "place", make("b", "", place), ...facts);
      });
  }

  /**
   * @param {HTMLElement} unit
   * @returns {HTMLElement}
   */
  static partner(unit) {
    const chip = /** @type {HTMLElement} */ (unit.cloneNode(true));
    chip.classList.remove("arrived", "altered", "unmatched");
    chip.querySelector("small")?.remove();
    return make("li", "", chip, ` ${Panel.place(unit)}`);
  }

  /**
   * @param {HTMLElement[]} partners
   * @returns {HTMLElement[]}
   */
  static partnerList(partners) {
    if (partners.length === 0) return [];
    const more = partners.length - MOST_PARTNERS;
    const list = make("ul", "partners", ...partners.slice(0, MOST_PARTNERS));
    if (more > 0) list.append(make("li", "", `and ${more} more`));
    return [make("h3", "", "Related"), list];
  }
}

/** @param {HTMLElement} book */
function filterRules(book) {
  const words = filterWords(book);
  const entries = all(book, ".entry, .rule-grid .rule");
  const shown = entries.filter(
    (entry) => !entry.classList.toggle("filtered", !matches(words, searchText(entry))),
  );
  for (const status of all(book, ".showing")) {
    status.textContent =
      words.length > 0 ? `${shown.length} of ${entries.length} match the filter.` : "";
  }
}

/**
 * The run that keys act on. Of those in view: the one with the focus or the chosen unit, else the first.
 * @returns {Player | undefined}
 */
function currentPlayer() {
  const inView = players.filter(({ root }) => isInView(root));
  const around = (/** @type {Element | null | undefined} */ element) =>
    inView.find(({ root }) => element && (root.closest("details") ?? root).contains(element));
  const mostlyInView = inView.find(
    ({ root }) => root.getBoundingClientRect().bottom > innerHeight / 4,
  );
  return around(document.activeElement) ?? around(panel.choice?.scope) ?? mostlyInView ?? inView[0];
}

/** @param {string} hash Of a link or of the page's address, such as `#c0-2`. */
function openCounterexample(hash) {
  const details = document.getElementById(hash.slice(1));
  if (!(details instanceof HTMLDetailsElement)) return;
  details.open = true;
  panel.follow(details);
  details.scrollIntoView();
  details.querySelector("summary")?.focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape" && panel.choice) panel.close();
  if (event.target instanceof HTMLInputElement && event.target.type === "search") return;
  const player = currentPlayer();
  if (event.key === "/") all(player?.root ?? document, ".filter")[0]?.focus();
  else if (player && event.key === "ArrowLeft") player.show(player.step - 1);
  else if (player && event.key === "ArrowRight") player.show(player.step + 1);
  else return;
  event.preventDefault();
}

/**
 * @param {Event} event
 * @returns {HTMLElement | null}
 */
function unitUnder(event) {
  return event.target instanceof Element ? event.target.closest(".unit") : null;
}

document.documentElement.classList.add("scripted");
const ruleNames = findRuleNames();
const panel = new Panel(/** @type {HTMLElement} */ (document.getElementById("chosen")));
const players = all(document, ".player").map((root) => new Player(root));
for (const book of all(document, ".rule-book")) {
  book.addEventListener("input", () => filterRules(book));
}
// A click on the link of the current address changes no hash, so both are needed.
for (const link of all(document, 'a[href^="#"]')) {
  link.addEventListener("click", () => openCounterexample(link.getAttribute("href") ?? ""));
}
addEventListener("hashchange", () => openCounterexample(location.hash));
openCounterexample(location.hash);
for (const details of all(document, ".counterexample")) {
  details.addEventListener("toggle", () => {
    if (details.matches("[open]") || panel.choice?.scope === details) panel.follow(details);
  });
}
document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => {
  const unit = unitUnder(event);
  if (unit) panel.choose(unit);
});
document.addEventListener("mouseover", (event) => {
  const unit = unitUnder(event);
  if (unit) unit.title = `${unit.dataset.id}\n${textOf(unit, "small")}`.trim();
});

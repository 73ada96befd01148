// Building the page. Text only ever goes in as text, so a preset's name cannot become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Leaves equal text alone, so that screen readers do not repeat it with every update. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const listed = new WeakMap();

/** Rebuilds a list only when its items change, so that a button is not replaced under a finger. */
export function setList(node, items, build) {
  const key = JSON.stringify(items);
  if (listed.get(node) === key) return;
  listed.set(node, key);
  node.replaceChildren(...items.map(build));
}

/** Makes a button that cannot be undone ask first. A dialog would cover Stop. */
export function onConfirmed(button, question, action) {
  const label = button.textContent;
  const arm = (armed) => {
    button.classList.toggle("armed", armed);
    button.textContent = armed ? question : label;
  };
  button.addEventListener("click", () => {
    const confirmed = button.classList.contains("armed");
    arm(!confirmed);
    if (confirmed) action();
    else setTimeout(arm, 4000, false);
  });
  return button;
}

const style = getComputedStyle(document.documentElement);
export const color = (name) => style.getPropertyValue(`--${name}`);
export const CANVAS_FONT = "Inter, system-ui, sans-serif";

/** A cleared drawing context in CSS pixels, sharp on dense screens. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = Math.min(devicePixelRatio, 2);
  const [columns, rows] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== columns || canvas.height !== rows) Object.assign(canvas, { width: columns, height: rows });
  const context = canvas.getContext("2d");
  context.setTransform(density, 0, 0, density, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

export function toast(level, text) {
  const shelf = byId("toasts");
  if ([...shelf.children].some((shown) => shown.textContent === text)) return;
  const note = element("p", {}, text);
  note.dataset.level = level;
  shelf.append(note);
  if (shelf.children.length > 3) shelf.firstChild.remove();
  setTimeout(() => note.remove(), level === "info" ? 4000 : 7000);
}

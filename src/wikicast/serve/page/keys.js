// Keyboard shortcuts. Each one presses a control of the page, and so obeys whatever disables that control.

import { $ } from "./dom.js";
import { checkboxes } from "./sheet.js";

const BUTTON_KEYS = { enter: "save", u: "undo", arrowleft: "previous", arrowright: "next" };

export const isTextField = (target) => target.matches("textarea, select, input:not([type=checkbox])");

/** Return what a key does outside the text fields, or undefined if it is no shortcut. */
function shortcut({ key, target, repeat }) {
  const boxes = checkboxes();
  const index = boxes.indexOf(target);
  const name = key.toLowerCase();
  const move = (step) => (index + step === boxes.length ? $("search") : boxes[Math.max(index + step, 0)])?.focus();
  const tickAndMove = (checked) => {
    if (index < 0) return;
    if (target.checked !== checked) target.click();
    boxes[index + 1]?.focus();
  };

  if (name in BUTTON_KEYS) {
    const button = $(BUTTON_KEYS[name]);
    return () => repeat || button.hidden || button.click();
  }
  // 1 to 9 are the first nine subjects, and 0 is the tenth.
  const numbered = /^\d$/.test(key) && boxes[(Number(key) + 9) % 10];
  if (numbered) {
    return () => {
      numbered.focus();
      numbered.click();
    };
  }
  if (target === $("text") && name.startsWith("arrow")) return undefined; // they scroll the text
  return {
    arrowdown: () => move(1),
    j: () => move(1),
    arrowup: () => move(-1),
    k: () => move(-1),
    a: () => tickAndMove(true),
    r: () => tickAndMove(false),
    "/": () => $("search").focus(),
  }[name];
}

export function handleKey(event) {
  const { key, target } = event;
  const hasModifier = event.ctrlKey || event.metaKey;
  if (target === $("pasted") && key === "Enter" && hasModifier) return $("paste").requestSubmit();
  if (target === $("pasted") && key === "Escape") return (checkboxes()[0] ?? $("undo")).focus();
  if (target === $("reviewer") && (key === "Enter" || key === "Escape")) return checkboxes()[0]?.focus();
  const pressesFocusedControl = key === "Enter" && target.matches("a, button");
  if (isTextField(target) || hasModifier || event.altKey || pressesFocusedControl) return;
  const action = shortcut(event);
  if (!action) return;
  event.preventDefault();
  action();
}

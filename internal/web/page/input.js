// Passes the keyboard and fingers on to the module. A finger presses keys too.

const deadZone = 10; // CSS pixels that a resting thumb may wander
const reach = 36; // the stick's centre trails the finger by this much at most, so that a turn is short
const sector = Math.sin(Math.PI / 8); // gives each of the eight directions an equal angle
const processKey = 229; // the keyCode of a key that an input method has taken

const byId = id => document.getElementById(id);

// listen feeds the module's controls until the signal aborts.
export function listen(controls, signal) {
  const on = (target, type, handle) => target.addEventListener(type, handle, {signal});
  const send = (type, key) => controls.key({type, key, code: ""});
  listenToKeyboard(controls, on);
  listenToComposer(controls, on);
  listenToButtons(controls, on, send);
  listenToDrags(on, send, signal);
  listenToLines(controls, on);
  on(window, "blur", () => controls.blur());
  on(document, "visibilitychange", () => controls.away(document.hidden));
  controls.away(document.hidden);
}

function listenToKeyboard(controls, on) {
  const isTyping = event => event.target === byId("line");
  on(window, "keydown", event => {
    if (event.key === "Meta") controls.blur(); // macOS reports no releases while it is held
    const shortcut = event.metaKey || (event.ctrlKey || event.altKey) && !typesWithAlt(event);
    if (!shortcut && !isTyping(event) && !composes(event) && controls.key(event)) event.preventDefault();
  });
  on(window, "keyup", event => controls.key(event));
  on(window, "paste", event => {
    if (isTyping(event)) return;
    event.preventDefault(); // or the composer would pass it on again
    controls.paste(event.clipboardData.getData("text"));
  });
}

// setTyping gives an input method a field to work in, but only during a line: it would take the keys that fly.
export function setTyping(typing) {
  const composer = byId("composer");
  composer.hidden = !typing;
  if (typing) composer.focus();
  else composer.blur();
}

// composes tells a key that is an input method's, or the first of an accented letter.
function composes(event) {
  return event.target === byId("composer") && (event.isComposing || event.keyCode === processKey || event.key === "Dead");
}

function listenToComposer(controls, on) {
  const composer = byId("composer");
  const passOn = () => {
    composer.classList.remove("composing");
    controls.paste(composer.value);
    composer.value = "";
  };
  setTyping(false);
  on(composer, "compositionstart", () => composer.classList.add("composing"));
  on(composer, "compositionend", passOn);
  on(composer, "input", event => event.isComposing || passOn());
  on(byId("stage"), "mousedown", event => composer.hidden || event.preventDefault()); // it keeps the focus
}

// typesWithAlt tells AltGr, and the Option key of a Mac, from a shortcut.
function typesWithAlt(event) {
  return event.getModifierState("AltGraph") || !event.ctrlKey && /^[^a-z0-9]$/i.test(event.key);
}

function listenToButtons(controls, on, send) {
  for (const button of document.querySelectorAll("[data-key]")) {
    // A second finger makes no click.
    on(button, "pointerdown", () => {
      send("keydown", button.dataset.key);
      send("keyup", button.dataset.key);
    });
  }
  on(byId("leave"), "click", () => {
    if (confirm("Leave the game?")) controls.leave();
  });
}

function listenToDrags(on, send, signal) {
  const stick = byId("stick");
  let drag = null; // the finger, and the stick's centre
  let held = [];
  const hold = keys => {
    keys.filter(key => !held.includes(key)).forEach(key => send("keydown", key));
    held.filter(key => !keys.includes(key)).forEach(key => send("keyup", key));
    held = keys;
  };
  const forget = () => {
    drag = null;
    stick.hidden = true;
  };
  const lift = event => {
    if (event.pointerId !== drag?.finger) return;
    forget();
    hold([]);
  };
  on(byId("game"), "pointerdown", event => {
    if (drag || event.pointerType === "mouse" || event.target.closest("button, form")) return;
    drag = {finger: event.pointerId, x: event.clientX, y: event.clientY};
  });
  on(window, "pointermove", event => {
    if (event.pointerId !== drag?.finger) return;
    const x = event.clientX - drag.x;
    const y = event.clientY - drag.y;
    const length = Math.hypot(x, y);
    const trail = Math.max(0, 1 - reach / length);
    drag.x += x * trail;
    drag.y += y * trail;
    stick.style.left = `${drag.x}px`;
    stick.style.top = `${drag.y}px`;
    stick.hidden = false;
    hold(length < deadZone ? [] : arrows(x / length, y / length));
  });
  on(window, "pointerup", lift);
  on(window, "pointercancel", lift);
  signal.addEventListener("abort", forget);
}

// arrows returns the keys for a direction of length 1.
function arrows(x, y) {
  const keys = [];
  if (Math.abs(x) > sector) keys.push(x < 0 ? "ArrowLeft" : "ArrowRight");
  if (Math.abs(y) > sector) keys.push(y < 0 ? "ArrowUp" : "ArrowDown");
  return keys;
}

// A phone shows its keyboard only for a field.
function listenToLines(controls, on) {
  const form = byId("say");
  const line = byId("line");
  on(byId("talk"), "click", () => {
    form.hidden = false;
    line.focus();
  });
  on(form.querySelector("button"), "pointerdown", event => event.preventDefault()); // the line keeps the focus
  on(line, "blur", () => form.hidden = true);
  on(form, "submit", event => {
    event.preventDefault();
    if (line.value && !controls.say(line.value)) return; // too soon after the last, so it stays
    line.value = "";
    line.blur();
  });
}

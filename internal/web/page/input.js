// Passes keyboard and touch input to the WebAssembly module. Touch input is translated to key presses.

const deadZone = 10; // CSS pixels that a resting thumb may wander
const stickRadius = 36; // the virtual stick's centre follows the finger at this distance, so that turning takes a short move
const axisThreshold = Math.sin(Math.PI / 8); // gives each of the eight directions an equal angle
const imeKeyCode = 229; // the keyCode of a key that an input method has taken

const byId = id => document.getElementById(id);

// listen forwards input events to the module's controls until the signal aborts.
export function listen(controls, signal) {
  const on = (target, type, handle) => target.addEventListener(type, handle, {signal});
  const send = (type, key) => controls.key({type, key, code: ""});
  listenToKeyboard(controls, on);
  listenToIME(controls, on);
  listenToButtons(controls, on, send);
  listenToDrags(on, send, signal);
  listenToChatForm(controls, on);
  on(window, "blur", () => controls.blur());
  on(document, "visibilitychange", () => controls.away(document.hidden));
  controls.away(document.hidden);
}

function listenToKeyboard(controls, on) {
  const isTyping = event => event.target === byId("line");
  on(window, "keydown", event => {
    if (event.key === "Meta") controls.blur(); // macOS reports no key releases while Meta is held
    const shortcut = event.metaKey || (event.ctrlKey || event.altKey) && !typesWithAlt(event);
    if (!shortcut && !isTyping(event) && !isComposing(event) && controls.key(event)) event.preventDefault();
  });
  on(window, "keyup", event => controls.key(event));
  on(window, "paste", event => {
    if (isTyping(event)) return;
    event.preventDefault(); // or the IME field would send the text a second time
    controls.paste(event.clipboardData.getData("text"));
  });
}

// setTyping focuses an invisible text field for input methods (IMEs) while the player types a chat line.
// At other times the field is hidden, because an input method would swallow the movement keys.
export function setTyping(typing) {
  const ime = byId("ime");
  ime.hidden = !typing;
  if (typing) ime.focus();
  else ime.blur();
}

// isComposing reports whether an input method is handling a key, or the key starts an accented letter.
function isComposing(event) {
  return event.target === byId("ime") && (event.isComposing || event.keyCode === imeKeyCode || event.key === "Dead");
}

// listenToIME sends the text that an input method produces to the module, as a paste.
function listenToIME(controls, on) {
  const ime = byId("ime");
  const submitText = () => {
    ime.classList.remove("composing");
    controls.paste(ime.value);
    ime.value = "";
  };
  setTyping(false);
  on(ime, "compositionstart", () => ime.classList.add("composing"));
  on(ime, "compositionend", submitText);
  on(ime, "input", event => event.isComposing || submitText());
  on(byId("stage"), "mousedown", event => ime.hidden || event.preventDefault()); // keep the focus on the IME field
}

// typesWithAlt reports whether a key with Alt types a character, as with AltGr or a Mac's Option key, and is not a shortcut.
function typesWithAlt(event) {
  return event.getModifierState("AltGraph") || !event.ctrlKey && /^[^a-z0-9]$/i.test(event.key);
}

function listenToButtons(controls, on, send) {
  for (const button of document.querySelectorAll("[data-key]")) {
    // Use pointerdown, because a second finger produces no click event.
    on(button, "pointerdown", () => {
      send("keydown", button.dataset.key);
      send("keyup", button.dataset.key);
    });
  }
  on(byId("leave"), "click", () => {
    if (confirm("Leave the game?")) controls.leave();
  });
}

// listenToDrags turns a dragging finger into held arrow keys, like a joystick centred where the finger landed.
function listenToDrags(on, send, signal) {
  const stick = byId("stick");
  let drag = null; // the finger that steers, and the stick's centre
  let held = [];
  const setHeldKeys = keys => {
    keys.filter(key => !held.includes(key)).forEach(key => send("keydown", key));
    held.filter(key => !keys.includes(key)).forEach(key => send("keyup", key));
    held = keys;
  };
  const endDrag = () => {
    drag = null;
    stick.hidden = true;
  };
  const onLift = event => {
    if (event.pointerId !== drag?.pointerId) return;
    endDrag();
    setHeldKeys([]);
  };
  on(byId("game"), "pointerdown", event => {
    if (drag || event.pointerType === "mouse" || event.target.closest("button, form")) return;
    drag = {pointerId: event.pointerId, x: event.clientX, y: event.clientY};
  });
  on(window, "pointermove", event => {
    if (event.pointerId !== drag?.pointerId) return;
    const x = event.clientX - drag.x;
    const y = event.clientY - drag.y;
    const length = Math.hypot(x, y);
    const trail = Math.max(0, 1 - stickRadius / length);
    drag.x += x * trail;
    drag.y += y * trail;
    stick.style.left = `${drag.x}px`;
    stick.style.top = `${drag.y}px`;
    stick.hidden = false;
    setHeldKeys(length < deadZone ? [] : arrowKeys(x / length, y / length));
  });
  on(window, "pointerup", onLift);
  on(window, "pointercancel", onLift);
  signal.addEventListener("abort", endDrag);
}

// arrowKeys returns the arrow keys for a unit vector.
function arrowKeys(x, y) {
  const keys = [];
  if (Math.abs(x) > axisThreshold) keys.push(x < 0 ? "ArrowLeft" : "ArrowRight");
  if (Math.abs(y) > axisThreshold) keys.push(y < 0 ? "ArrowUp" : "ArrowDown");
  return keys;
}

// listenToChatForm runs the Talk button's form. Phones need a real text field to show their keyboard.
function listenToChatForm(controls, on) {
  const form = byId("say");
  const line = byId("line");
  on(byId("talk"), "click", () => {
    form.hidden = false;
    line.focus();
  });
  on(form.querySelector("button"), "pointerdown", event => event.preventDefault()); // keep the focus on the text field
  on(line, "blur", () => form.hidden = true);
  on(form, "submit", event => {
    event.preventDefault();
    if (line.value && !controls.say(line.value)) return; // too soon after the previous line, so keep the text
    line.value = "";
    line.blur();
  });
}
